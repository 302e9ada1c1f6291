//! The file that holds one repository's index.
//!
//! It starts with a signature and the length of the [`Head`], then has the head, then the parts of
//! each recipe, all in postcard, and last the table of setters. Each of these ends in a checksum.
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
use smol_str::SmolStr;
use spkg_host::{AtomicFile, seal, unseal};
use spkg_spec::Name;

use super::inputs::Input;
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
    /// Sorted by name.
    pub(super) rows: Vec<Row>,
    pub(super) inputs: Vec<Input>,
    pub(super) tables: Tables,
    /// Where the table of setters lies, counted from the end of the head.
    pub(super) setters: Range<u64>,
}

/// A folder among the packages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    pub(super) name: Name,
    pub(super) folder: SmolStr,
    /// Of its `package.py`.
    pub(super) stamp: Stamp,
    /// Where its parts start, counted from the end of the head.
    pub(super) start: u64,
    /// All zero if the folder has no recipe.
    pub(super) lengths: Lengths,
}

/// The length of each [`Part`].
pub(super) type Lengths = [u32; 5];

/// The pieces of a recipe that are decoded apart.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Facts,
    Dependencies,
    Recipe,
    Details,
    Source,
}

/// What a refresh needs to know of a recipe that it keeps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    /// Of its `package.py`.
    pub(crate) digest: Option<String>,
    /// The ids of its other inputs.
    pub(crate) inputs: Vec<u64>,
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
    pub(super) fn add(&mut self, name: &Name, facts: Facts) {
        let additions = [
            (&mut self.providers, facts.provides),
            (&mut self.tagged, facts.tags),
            (&mut self.patchers, facts.patches),
        ];
        for (table, keys) in additions {
            for key in keys {
                table.entry(key).or_default().push(name.clone());
            }
        }
    }
}

impl Row {
    pub(super) fn has_recipe(&self) -> bool {
        self.lengths != Lengths::default()
    }

    pub(super) fn range_of(&self, part: Part) -> Range<u64> {
        let (before, rest) = self.lengths.split_at(part as usize);
        let start = self.start + before.iter().copied().map(u64::from).sum::<u64>();
        start..start + u64::from(rest[0])
    }

    pub(super) fn whole_range(&self) -> Range<u64> {
        self.start..self.range_of(Part::Source).end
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
            file,
            body,
        })
    }

    /// Replaces the file at `path`.
    pub(super) fn write(path: &Path, head: &Head, body: &[Stretch]) -> io::Result<()> {
        let head = seal(postcard::to_stdvec(head).map_err(io::Error::other)?);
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

    /// The row of a recipe, and its position.
    pub(super) fn row(&self, name: &str) -> Option<(usize, &Row)> {
        let rows = &self.head.rows;
        let first = rows.partition_point(|row| row.name.as_str() < name);
        let mut namesakes = (first..)
            .zip(&rows[first..])
            .take_while(|(_, row)| row.name == name);
        namesakes.find(|(_, row)| row.has_recipe())
    }

    /// `None` if the part is damaged.
    pub(super) fn decode<T: DeserializeOwned>(&self, row: &Row, part: Part) -> Option<T> {
        postcard::from_bytes(&self.checked(row.range_of(part))?).ok()
    }

    /// Whether all parts of a recipe are as they were written.
    pub(super) fn is_sound(&self, row: &Row) -> bool {
        use Part::{Dependencies, Details, Facts, Recipe, Source};
        [Facts, Dependencies, Recipe, Details, Source]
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
