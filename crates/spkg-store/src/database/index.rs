//! `.spack-db/index.json`, read without decoding the specs in it.
//!
//! Most commands need a few specs of thousands, so each stays text until it is asked for, and is
//! written back as it was read.

use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt as _, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use fs_err::os::unix::fs::FileExt;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use spkg_host::tree::if_found;
use spkg_host::{AtomicFile, FileMode};
use spkg_spec::Name;

use crate::{Result, StoreError};

/// The version that Spack 1.x writes.
pub(crate) const VERSION: &str = "8";
const READABLE: [&str; 3] = ["6", "7", VERSION];
/// The folder below a store's root that holds the database and the locks.
pub(crate) const FOLDER: &str = ".spack-db";
pub(crate) const INDEX: &str = "index.json";
/// Spack reads the index again whenever the text of this file has changed.
const VERIFIER: &str = "index_verifier";
const WRITE_BUFFER: usize = 256 * 1024;
/// Follows each record, so that its facts can grow a little without moving those after it.
const ROOM: &[u8] = b"    ";
const END: &[u8] = b"}}}";

/// The records of one store, by hash.
pub(crate) type Records = IndexMap<Name, Record, FxBuildHasher>;

/// What is known of one spec besides the spec itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Facts {
    /// How many records of the same store refer to this one.
    pub(crate) ref_count: i64,
    pub(crate) path: Option<PathBuf>,
    pub(crate) installed: bool,
    pub(crate) explicit: bool,
    pub(crate) installation_time: f64,
    pub(crate) deprecated_for: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<String>,
}

/// One entry of the index.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) name: Name,
    pub(crate) facts: Facts,
    source: Arc<String>,
    range: Range<usize>,
}

impl Record {
    pub(crate) fn new(name: Name, node: String, facts: Facts) -> Self {
        Self {
            name,
            facts,
            range: 0..node.len(),
            source: Arc::new(node),
        }
    }

    /// One whose node lies at `range` in the text of an index. `None` if that text has no such range.
    pub(super) fn within(
        name: Name,
        source: &Arc<String>,
        range: Range<usize>,
        facts: Facts,
    ) -> Option<Self> {
        source.get(range.clone())?;
        Some(Self {
            name,
            facts,
            source: Arc::clone(source),
            range,
        })
    }

    /// Where the node lies in the text that it was read from.
    pub(super) fn place(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The spec's node as JSON, which names its dependencies by hash.
    pub(crate) fn node(&self) -> &str {
        &self.source[self.range.clone()]
    }
}

/// Tells one state of the index file from another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    inode: u64,
    pub(super) size: u64,
    modified: (i64, i64),
    verifier: Vec<u8>,
}

impl Stamp {
    fn new(index: &std::fs::Metadata, verifier: Vec<u8>) -> Self {
        Self {
            inode: index.ino(),
            size: index.len(),
            modified: (index.mtime(), index.mtime_nsec()),
            verifier,
        }
    }
}

/// An index file that has been opened. It is only ever replaced, so reading needs no lock.
#[derive(Debug)]
pub(crate) struct IndexFile {
    file: fs_err::File,
    pub(crate) stamp: Stamp,
}

impl IndexFile {
    pub(crate) fn open(folder: &Path) -> io::Result<Option<Self>> {
        let verifier = std::fs::read(folder.join(VERIFIER)).unwrap_or_default();
        let Some(file) = if_found(fs_err::File::open(folder.join(INDEX)))? else {
            return Ok(None);
        };
        let stamp = Stamp::new(&file.metadata()?, verifier);
        Ok(Some(Self { file, stamp }))
    }

    fn bytes(&self, range: Range<usize>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.len().min(self.stamp.size as usize)];
        self.file.read_exact_at(&mut bytes, range.start as u64)?;
        Ok(bytes)
    }

    pub(super) fn text(&self, range: Range<usize>) -> io::Result<String> {
        String::from_utf8(self.bytes(range)?).map_err(io::Error::other)
    }

    /// The bytes that turn the `old` facts at `start` into `new` ones, if there is room for them.
    pub(super) fn patch(&self, start: usize, old: &Facts, new: &Facts) -> Option<Patch> {
        let (mut old, mut bytes) = (facts_text(old).ok()?, facts_text(new).ok()?);
        let length = old.len().max(bytes.len());
        old.resize(length, b' ');
        bytes.resize(length, b' ');
        (self.bytes(start..start + length).ok()? == old).then_some(Patch { start, bytes })
    }

    /// The format's version and the records.
    pub(crate) fn read(&self) -> Result<(String, Records)> {
        let bytes = self.bytes(0..self.stamp.size as usize)?;
        let path = self.file.path();
        let damaged = |reason| StoreError::DamagedDatabase {
            path: path.to_owned(),
            reason,
        };
        let text = Arc::new(String::from_utf8(bytes).map_err(|error| damaged(error.to_string()))?);
        let parsed = parse::<IndexMap<Name, Stored, FxBuildHasher>>(&text);
        let version = match &parsed {
            Ok(database) => Some(database.version.clone()),
            Err(_) => parse::<Option<serde::de::IgnoredAny>>(&text)
                .ok()
                .map(|d| d.version),
        };
        if let Some(version) = version.filter(|version| !READABLE.contains(&version.as_str())) {
            return Err(StoreError::UnsupportedDatabase {
                path: path.to_owned(),
                version,
            });
        }
        let database = parsed.map_err(|error| damaged(error.to_string()))?;
        let records = database.installs.into_iter().map(|(hash, stored)| {
            let record = stored.into_record(&text);
            let record = record.map_err(|error| damaged(format!("in record {hash}: {error}")))?;
            Ok((hash, record))
        });
        Ok((database.version, records.collect::<Result<_>>()?))
    }
}

#[derive(Deserialize)]
struct Database<Installs> {
    version: String,
    installs: Installs,
}

/// Like Spack, reads the first value and lets more follow.
fn parse<'a, Installs: Deserialize<'a>>(text: &'a str) -> serde_json::Result<Database<Installs>> {
    #[derive(Deserialize)]
    struct Document<Installs> {
        database: Database<Installs>,
    }
    Ok(Document::deserialize(&mut serde_json::Deserializer::from_str(text))?.database)
}

/// A record in the file. It repeats [`Facts`] because flattening would copy every spec.
#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(borrow)]
    spec: &'a RawValue,
    #[serde(default)]
    ref_count: i64,
    path: Option<PathBuf>,
    #[serde(default)]
    installed: bool,
    #[serde(default)]
    explicit: bool,
    installation_time: Option<f64>,
    deprecated_for: Option<Name>,
    origin: Option<String>,
}

impl Stored<'_> {
    fn into_record(self, source: &Arc<String>) -> serde_json::Result<Record> {
        let node = self.spec.get();
        let start = node.as_ptr().addr() - source.as_ptr().addr();
        let facts = Facts {
            ref_count: self.ref_count,
            path: self.path.filter(|path| path.as_os_str() != "None"),
            installed: self.installed,
            explicit: self.explicit,
            installation_time: self.installation_time.unwrap_or_default(),
            deprecated_for: self.deprecated_for,
            origin: self.origin,
        };
        let range = start..start + node.len();
        Ok(Record {
            name: name_of(node)?,
            facts,
            source: Arc::clone(source),
            range,
        })
    }
}

/// The name comes first in what Spack and spkg write, which saves reading the rest.
fn name_of(node: &str) -> serde_json::Result<Name> {
    #[derive(Deserialize)]
    struct Named {
        name: Name,
    }
    match node.strip_prefix(r#"{"name":"#) {
        Some(rest) => Name::deserialize(&mut serde_json::Deserializer::from_str(rest)),
        None => Ok(serde_json::from_str::<Named>(node)?.name),
    }
}

/// Bytes that take the place of as many others in an index.
pub(super) struct Patch {
    start: usize,
    bytes: Vec<u8>,
}

/// The stamp of an index that has been written, and the place of each new record's node in it.
type Written = (Stamp, Vec<Range<usize>>);

/// Replaces the index in `folder`. The caller holds the database lock.
pub(super) fn write(folder: &Path, records: &Records) -> io::Result<Written> {
    let mut file = begin_file(folder, INDEX)?;
    let head = format!(r#"{{"database":{{"version":"{VERSION}","installs":{{"#);
    file.write_all(head.as_bytes())?;
    finish(folder, file, (head.len(), ""), records)
}

/// Replaces `old`, which spkg wrote and which is not empty, by a copy with patches and more records.
/// The kernel makes the copy, and some file systems share the blocks.
pub(super) fn write_copy<'a>(
    folder: &Path,
    old: &IndexFile,
    patches: &[Patch],
    added: impl IntoIterator<Item = (&'a Name, &'a Record)>,
) -> io::Result<Written> {
    let (mut file, length) = (
        begin_file(folder, INDEX)?,
        old.stamp.size - END.len() as u64,
    );
    let mut copy = || {
        if io::copy(&mut old.file.file().take(length), file.file())? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut patches = patches.iter();
        patches.try_for_each(|it| file.file().write_all_at(&it.bytes, it.start as u64))
    };
    copy().map_err(|error| {
        let path = old.file.path().display();
        io::Error::new(error.kind(), format!("cannot write `{path}`: {error}"))
    })?;
    finish(folder, file, (length as usize, ","), added)
}

/// The facts go on in the object that the spec is in.
fn facts_text(facts: &Facts) -> serde_json::Result<Vec<u8>> {
    let mut text = serde_json::to_vec(facts)?;
    text[0] = b',';
    Ok(text)
}

/// Adds `records` to the `length` bytes of `file`, after a `separator`, and puts it in place.
fn finish<'a>(
    folder: &Path,
    file: AtomicFile,
    (mut length, mut separator): (usize, &str),
    records: impl IntoIterator<Item = (&'a Name, &'a Record)>,
) -> io::Result<Written> {
    let mut file = BufWriter::with_capacity(WRITE_BUFFER, file);
    let mut places = Vec::new();
    for (hash, record) in records {
        let key = format!(r#"{separator}{}:{{"spec":"#, serde_json::to_string(hash)?);
        let (node, facts) = (record.node().as_bytes(), facts_text(&record.facts)?);
        places.push(length + key.len()..length + key.len() + node.len());
        for part in [key.as_bytes(), node, &facts, ROOM] {
            file.write_all(part)?;
            length += part.len();
        }
        separator = ",";
    }
    file.write_all(END)?;
    let mut file = file.into_inner()?;
    let written = file.file().try_clone()?;

    // In this order, being killed in between costs a running Spack only a needless read.
    let unique = format!("{:.9}-{}", now(), std::process::id());
    let mut verifier = begin_file(folder, VERIFIER)?;
    verifier.write_all(unique.as_bytes())?;
    verifier.rename()?;
    file.commit()?;
    Ok((Stamp::new(&written.metadata()?, unique.into()), places))
}

/// The file is as open to others as its folder is. The caller holds the database lock.
pub(super) fn begin_file(folder: &Path, name: &str) -> io::Result<AtomicFile> {
    let host = crate::Holder::this_process().host.unwrap_or_default();
    let aside = format!("{name}.{host}.spkg.temp");
    AtomicFile::under_lock(&folder.join(name), FileMode::LikeFolder, &aside)
}

/// Seconds since 1970. They are whole microseconds, which JSON gives back to the last bit.
pub(crate) fn now() -> f64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as f64 / 1e6
}
