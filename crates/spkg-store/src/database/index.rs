//! `.spack-db/index.json`, read without decoding the specs in it.
//!
//! Most commands need a few specs of thousands, so each stays text until it is asked for, and is
//! written back as it was read.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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
pub(crate) const INDEX: &str = "index.json";
/// Spack reads the index again whenever the text of this file has changed.
const VERIFIER: &str = "index_verifier";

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

    /// The spec's node as JSON, which names its dependencies by hash.
    pub(crate) fn node(&self) -> &str {
        &self.source[self.range.clone()]
    }
}

/// Tells one state of the index file from another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    verifier: Vec<u8>,
}

/// An index file that has been opened. It is only ever replaced, so reading needs no lock.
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
        let metadata = file.metadata()?;
        let modified = (metadata.mtime(), metadata.mtime_nsec());
        let stamp = Stamp {
            inode: metadata.ino(),
            size: metadata.len(),
            modified,
            verifier,
        };
        Ok(Some(Self { file, stamp }))
    }

    /// The format's version and the records.
    pub(crate) fn read(mut self) -> Result<(String, Records)> {
        let mut bytes = Vec::with_capacity(self.stamp.size as usize + 1);
        self.file.read_to_end(&mut bytes)?;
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

/// Replaces the index in `folder`. The caller holds the database lock.
pub(crate) fn write(folder: &Path, records: &Records) -> io::Result<()> {
    let size: usize = records
        .values()
        .map(|record| record.node().len() + 400)
        .sum();
    let mut text = String::with_capacity(size);
    text.push_str(&format!(
        r#"{{"database":{{"version":"{VERSION}","installs":{{"#
    ));
    for (position, (hash, record)) in records.iter().enumerate() {
        let comma = if position == 0 { "" } else { "," };
        let (hash, facts) = (
            serde_json::to_string(hash)?,
            serde_json::to_string(&record.facts)?,
        );
        text.extend([
            comma,
            &hash,
            r#":{"spec":"#,
            record.node(),
            ",",
            &facts[1..],
        ]);
    }
    text.push_str("}}}");
    // In this order, being killed in between costs a running Spack only a needless read.
    let unique = format!("{:.9}-{}", super::now(), std::process::id());
    written_aside(folder, VERIFIER, &unique)?.rename()?;
    written_aside(folder, INDEX, &text)?.commit()
}

/// The file is as open to others as its folder is.
fn written_aside(folder: &Path, name: &str, content: &str) -> io::Result<AtomicFile> {
    let host = crate::Holder::this_process().host.unwrap_or_default();
    let aside = format!("{name}.{host}.spkg.temp");
    let mut file = AtomicFile::under_lock(&folder.join(name), FileMode::LikeFolder, &aside)?;
    file.write_all(content.as_bytes())?;
    Ok(file)
}
