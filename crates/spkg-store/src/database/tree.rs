//! The records of one store at one moment. Those of a large store are read as they are asked for.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use sha1::{Digest, Sha1};
use spkg_host::AtomicFile;
use spkg_spec::Name;

use super::index::{self, FOLDER, INDEX, IndexFile, Record, Records, Stamp, VERSION};
use super::lookup::{self, Entry, LOOKUP, Lookup, WORTH_A_TABLE};
use crate::{Result, StoreError};

/// Reading one record alone costs as much as this many cost when all are read.
const COST_OF_A_LONE_RECORD: usize = 8;

#[derive(Debug)]
pub(crate) struct Tree {
    pub(crate) root: PathBuf,
    pub(crate) version: String,
    /// Absent if the records came from no file.
    pub(crate) stamp: Option<Stamp>,
    is_upstream: bool,
    all: OnceLock<Records>,
    by_name: OnceLock<FxHashMap<Name, Vec<Name>>>,
    /// Serves until `all` have been read.
    partial: Option<Partial>,
}

#[derive(Debug)]
struct Partial {
    file: IndexFile,
    lookup: Lookup,
    /// What has been found for each hash that was asked for.
    known: Mutex<FxHashMap<Name, Option<Record>>>,
}

impl Tree {
    pub(crate) fn new(root: &Path, records: Records) -> Self {
        Self {
            root: root.to_owned(),
            version: VERSION.to_owned(),
            stamp: None,
            is_upstream: false,
            all: records.into(),
            by_name: OnceLock::new(),
            partial: None,
        }
    }

    /// Reading changes no store. If the store has no current table, one is kept in `cache`.
    pub(crate) fn read(root: &Path, file: IndexFile, cache: Option<&Path>) -> Result<Self> {
        let mut tree = Self::new(root, Records::default());
        tree.stamp = Some(file.stamp.clone());
        let is_large = file.stamp.size >= WORTH_A_TABLE;
        let cached = cache.filter(|_| is_large).map(|it| cached_table(it, root));
        let beside = is_large.then(|| root.join(FOLDER).join(LOOKUP));
        let mut tables = beside.iter().chain(&cached);
        if let Some(lookup) = tables.find_map(|path| Lookup::open(path, &file.stamp)) {
            tree.version = lookup.version().to_owned();
            tree.all = OnceLock::new();
            tree.partial = Some(Partial {
                file,
                lookup,
                known: Mutex::default(),
            });
            return Ok(tree);
        }
        let (version, records) = file.read()?;
        if let Some(path) = cached {
            // Without a table, the next command is only slower.
            let _ = keep_table(&path, (&file.stamp, &version), &records);
        }
        (tree.version, tree.all) = (version, records.into());
        Ok(tree)
    }

    pub(crate) fn read_upstream(root: &Path, cache: Option<&Path>) -> Result<Self> {
        let mut tree = match IndexFile::open(&root.join(FOLDER))? {
            Some(file) => Self::read(root, file, cache).map_err(blame_upstream)?,
            None => Self::new(root, Records::default()),
        };
        tree.is_upstream = true;
        Ok(tree)
    }

    /// Replaces the database of the store at `root`. The caller holds its lock.
    pub(crate) fn write(root: &Path, records: &Records) -> io::Result<Stamp> {
        let folder = root.join(FOLDER);
        let (stamp, places) = index::write(&folder, records)?;
        if stamp.size >= WORTH_A_TABLE {
            let entries = records.iter().zip(places);
            let entries = entries.map(|((hash, record), node)| Entry::new(hash, record, node));
            // The records are safe by now, and the old table no longer has their stamp.
            let _ = index::begin_file(&folder, LOOKUP).and_then(|mut file| {
                lookup::write(&mut file, (&stamp, VERSION), &Vec::from_iter(entries))?;
                file.rename()
            });
        }
        Ok(stamp)
    }

    pub(crate) fn index_path(&self) -> PathBuf {
        self.root.join(FOLDER).join(INDEX)
    }

    /// The error for something in the index that cannot be read.
    pub(crate) fn damaged(&self, reason: String) -> StoreError {
        let path = self.index_path();
        self.blame(StoreError::DamagedDatabase { path, reason })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all.get().is_some_and(Records::is_empty)
    }

    /// All records, in the order of the index.
    pub(crate) fn records(&self) -> Result<&Records> {
        spkg_host::once(&self.all, || match &self.partial {
            Some(partial) => partial.all(&self.root).map_err(|error| self.blame(error)),
            None => Ok(Records::default()),
        })
    }

    pub(crate) fn get(&self, hash: &str) -> Result<Option<Cow<'_, Record>>> {
        match self.partial().and_then(|partial| partial.get(hash)) {
            Some(found) => Ok(found.map(Cow::Owned)),
            None => Ok(self.records()?.get(hash).map(Cow::Borrowed)),
        }
    }

    /// The hashes of the records of one package.
    pub(crate) fn named(&self, name: &str) -> Result<Vec<Name>> {
        if let Some(hashes) = self.partial().and_then(|it| it.lookup.named(name)) {
            return Ok(hashes);
        }
        let records = self.records()?;
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<Name, Vec<Name>>::default();
            for (hash, record) in records {
                let hashes = by_name.entry(record.name.clone()).or_default();
                hashes.push(hash.clone());
            }
            by_name
        });
        Ok(by_name.get(name).cloned().unwrap_or_default())
    }

    pub(crate) fn hashes_starting_with(&self, start: &str) -> Result<Vec<Name>> {
        let partial = self.partial().filter(|_| !start.is_empty());
        if let Some(entries) = partial.and_then(|it| it.lookup.starting_with(start)) {
            return Ok(entries.into_iter().map(|entry| entry.hash).collect());
        }
        let hashes = self.records()?.keys();
        Ok(hashes.filter(|it| it.starts_with(start)).cloned().collect())
    }

    /// The names of the packages that are recorded as installed. They may repeat.
    pub(crate) fn installed_names(&self) -> Result<Vec<Name>> {
        if let Some(names) = self.partial().and_then(|it| it.lookup.installed_names()) {
            return Ok(names);
        }
        let installed = self.records()?.values().filter(|it| it.facts.installed);
        Ok(installed.map(|record| record.name.clone()).collect())
    }

    /// False if it is known without reading the records that nothing is installed below `folder`,
    /// nor at any of `prefixes`.
    pub(crate) fn may_have_paths(&self, folder: &Path, prefixes: &[&Path]) -> bool {
        let table = self.partial.as_ref().map(|it| &it.lookup);
        table.and_then(|it| it.may_have_paths(folder, prefixes)) != Some(false)
    }

    fn partial(&self) -> Option<&Partial> {
        self.partial.as_ref().filter(|_| self.all.get().is_none())
    }

    fn blame(&self, error: StoreError) -> StoreError {
        match self.is_upstream {
            true => blame_upstream(error),
            false => error,
        }
    }
}

impl Partial {
    /// The outer `None` says to read all records, since that is quicker or this way has failed.
    fn get(&self, hash: &str) -> Option<Option<Record>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = known.get(hash) {
            return Some(found.clone());
        }
        if known.len() * COST_OF_A_LONE_RECORD > self.lookup.record_count() {
            return None;
        }
        let found = match self.lookup.get(hash)? {
            Some(it) => Some(Record::new(
                it.name,
                self.file.text(it.node).ok()?,
                it.facts,
            )),
            None => None,
        };
        known.insert(hash.into(), found.clone());
        Some(found)
    }

    fn all(&self, root: &Path) -> Result<Records> {
        let Ok(text) = self.file.text(0..self.file.stamp.size as usize) else {
            // Over NFS, an open file is lost once another machine has replaced it.
            let current = IndexFile::open(&root.join(FOLDER))?;
            return Ok(current.as_ref().unwrap_or(&self.file).read()?.1);
        };
        let text = std::sync::Arc::new(text);
        let record =
            |it: Entry| Some((it.hash, Record::within(it.name, &text, it.node, it.facts)?));
        let entries = self.lookup.starting_with("");
        match entries.and_then(|entries| entries.into_iter().map(record).collect()) {
            Some(records) => Ok(records),
            None => Ok(self.file.read()?.1),
        }
    }
}

fn cached_table(cache: &Path, root: &Path) -> PathBuf {
    let digest = Sha1::digest(root.as_os_str().as_encoded_bytes());
    cache.join(data_encoding::HEXLOWER.encode(&digest))
}

/// Writes the table of records that have just been read from the index with this stamp.
fn keep_table(path: &Path, index: (&Stamp, &str), records: &Records) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    let entries = records.iter();
    let entries = entries.map(|(hash, record)| Entry::new(hash, record, record.place()));
    lookup::write(&mut file, index, &Vec::from_iter(entries))?;
    file.rename()
}

fn blame_upstream(error: StoreError) -> StoreError {
    match error {
        StoreError::DamagedDatabase { path, reason } => {
            StoreError::DamagedUpstream { path, reason }
        }
        error => error,
    }
}
