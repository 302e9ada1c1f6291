//! The file that holds one repository's index.
//!
//! It starts with a signature and the length of the head, which is a [`Head`] and the [`Rows`]. Then
//! come the parts of each recipe, all in postcard, and last the tables of setters and of needs. Each of these ends in a checksum.
//! The signature holds a fingerprint of the code that wrote the file, which serves as the format's
//! version. Files are read with `pread` and replaced by renaming, so a reader is never disturbed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spkg_host::{AtomicFile, seal, unseal};
use spkg_spec::{DepTypes, Name};

use super::inputs::Input;
use super::rows::{Part, Row, Rows};
use super::setters::Setting;
use super::stamp::Stamp;

const SIGNATURE: &[u8] = concat!("spkg index ", env!("SPKG_INDEX_FINGERPRINT"), "\n").as_bytes();
const WRITE_BUFFER: usize = 256 * 1024;
const PREAMBLE: usize = SIGNATURE.len() + 2 * size_of::<u64>();

/// What every command reads.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Head {
    /// Of the folder of packages: it changes when one is added or removed.
    pub(super) folder_stamp: Stamp,
    /// Of git's index, for a repository that has a [`Seal`](crate::Seal): any checkout changes it.
    pub(super) checkout_stamp: Stamp,
    /// The positions of the rows whose `package.py` is not read-only.
    pub(super) writable: Vec<usize>,
    pub(super) inputs: Vec<Input>,
    pub(super) tables: Tables,
    /// Where the table of setters lies, counted from the end of the head.
    pub(super) setters: Range<u64>,
    /// And the table of needs.
    pub(super) needs: Range<u64>,
}

/// What a refresh needs to know of a recipe that it keeps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    /// Of its `package.py`.
    pub(crate) digest: Option<String>,
    /// The ids of its other inputs.
    pub(crate) inputs: Vec<u64>,
    /// Each name that it may depend on, with all types that the edge can have, sorted.
    pub(super) dependencies: Vec<(Name, DepTypes)>,
    pub(super) provides: Vec<Name>,
    pub(super) tags: Vec<Name>,
    pub(super) patches: Vec<Name>,
    pub(super) settings: Vec<Setting>,
}

/// The recipes that mention a name, in sorted lists.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tables {
    pub(crate) providers: BTreeMap<Name, Vec<Name>>,
    pub(crate) tagged: BTreeMap<Name, Vec<Name>>,
    /// Those that patch a dependency, by the dependency's name.
    pub(crate) patchers: BTreeMap<Name, Vec<Name>>,
}

impl Tables {
    pub(super) fn add(&mut self, name: &Name, facts: &Facts) {
        let additions = [
            (&mut self.providers, &facts.provides),
            (&mut self.tagged, &facts.tags),
            (&mut self.patchers, &facts.patches),
        ];
        for (table, keys) in additions {
            for key in keys {
                table.entry(key.clone()).or_default().push(name.clone());
            }
        }
    }
}

/// A stretch of the body of a new index.
pub(super) enum Stretch<'a> {
    New(Cow<'a, [u8]>),
    /// From the body of the index before it.
    Kept(&'a IndexFile, Range<u64>),
}

impl Stretch<'_> {
    pub(super) fn len(&self) -> u64 {
        match self {
            Self::New(bytes) => bytes.len() as u64,
            Self::Kept(_, range) => range.end - range.start,
        }
    }
}

/// An open index file.
pub(super) struct IndexFile {
    pub(super) head: Head,
    pub(super) rows: Rows,
    file: std::fs::File,
    body: Range<u64>,
}

impl IndexFile {
    /// `None` if the file is missing, damaged, or from another build of spkg.
    pub(super) fn open(path: &Path) -> Option<Self> {
        let file = std::fs::File::open(path).ok()?;
        let mut preamble = [0; PREAMBLE];
        file.read_exact_at(&mut preamble, 0).ok()?;
        let (lengths, _) = preamble.strip_prefix(SIGNATURE)?.as_chunks();
        let start = u64::from_le_bytes(lengths[0]).checked_add(PREAMBLE as u64)?;
        let body = start..start.checked_add(u64::from_le_bytes(lengths[1]))?;
        if file.metadata().ok()?.len() != body.end {
            return None;
        }
        let head = unseal(read_range(&file, PREAMBLE as u64..start).ok()?)?;
        Some(Self {
            head: postcard::from_bytes(&head).ok()?,
            rows: Rows::at_end_of(head)?,
            file,
            body,
        })
    }

    /// Replaces the file at `path`.
    pub(super) fn write(
        path: &Path,
        head: &Head,
        rows: &[Row],
        body: &[Stretch],
    ) -> io::Result<()> {
        let head = postcard::to_stdvec(head).and_then(|head| Rows::encode(rows, head));
        let head = seal(head.map_err(io::Error::other)?);
        let lengths = [head.len() as u64, body.iter().map(Stretch::len).sum()];
        let mut file = BufWriter::with_capacity(WRITE_BUFFER, AtomicFile::create(path)?);
        for piece in [
            SIGNATURE,
            lengths.map(u64::to_le_bytes).as_flattened(),
            &head,
        ] {
            file.write_all(piece)?;
        }
        for stretch in body {
            match stretch {
                Stretch::New(bytes) => file.write_all(bytes)?,
                Stretch::Kept(old, range) => file.write_all(&old.read(range.clone())?)?,
            }
        }
        file.into_inner()?.rename()
    }

    /// `None` if the part is damaged.
    pub(super) fn decode<T: DeserializeOwned>(&self, row: &Row, part: Part) -> Option<T> {
        postcard::from_bytes(&self.checked(row.range_of(part))?).ok()
    }

    /// Whether all parts of a recipe are as they were written.
    pub(super) fn is_sound(&self, row: &Row) -> bool {
        use Part::{Details, Facts, Recipe, Source};
        [Facts, Recipe, Details, Source]
            .iter()
            .all(|part| self.checked(row.range_of(*part)).is_some())
    }

    /// A piece of the body without its checksum, or `None` if it is damaged.
    pub(super) fn checked(&self, range: Range<u64>) -> Option<Vec<u8>> {
        unseal(self.read(range).ok()?)
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        if range.end > self.body.end - self.body.start {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        read_range(
            &self.file,
            self.body.start + range.start..self.body.start + range.end,
        )
    }
}

fn read_range(file: &std::fs::File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.read_exact_at(&mut bytes, range.start)?;
    Ok(bytes)
}
