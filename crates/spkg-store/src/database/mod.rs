//! The database: a list of what the prefixes hold, in Spack's format.

pub(crate) mod index;
pub(crate) mod specs;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;
use spkg_spec::Name;

pub(crate) use index::{Facts, INDEX, IndexFile, Record, Records, VERSION};
pub(crate) use specs::{Specs, external_prefix};

use crate::{Result, StoreError};

/// The folder below a store's root that holds the database and the locks.
pub(crate) const FOLDER: &str = ".spack-db";
pub(crate) const PREFIX_LOCK: &str = "prefix_lock";

/// The records of one store at one moment.
#[derive(Debug)]
pub(crate) struct Tree {
    pub(crate) root: PathBuf,
    pub(crate) version: String,
    /// Absent if the records came from no file.
    pub(crate) stamp: Option<index::Stamp>,
    pub(crate) records: Records,
    by_name: OnceLock<FxHashMap<Name, Vec<Name>>>,
}

impl Tree {
    pub(crate) fn new(root: &Path, records: Records) -> Self {
        let (root, version) = (root.to_owned(), VERSION.to_owned());
        Self {
            root,
            version,
            stamp: None,
            records,
            by_name: OnceLock::new(),
        }
    }

    pub(crate) fn read(root: &Path, file: IndexFile) -> Result<Self> {
        let stamp = Some(file.stamp.clone());
        let (version, records) = file.read()?;
        Ok(Self {
            version,
            stamp,
            ..Self::new(root, records)
        })
    }

    pub(crate) fn read_upstream(root: &Path) -> Result<Self> {
        let Some(file) = IndexFile::open(&root.join(FOLDER))? else {
            return Ok(Self::new(root, Records::default()));
        };
        Self::read(root, file).map_err(|error| match error {
            StoreError::DamagedDatabase { path, reason } => {
                StoreError::DamagedUpstream { path, reason }
            }
            error => error,
        })
    }

    pub(crate) fn index_path(&self) -> PathBuf {
        self.root.join(FOLDER).join(INDEX)
    }

    /// The hashes of the records of one package.
    pub(crate) fn named(&self, name: &str) -> &[Name] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<Name, Vec<Name>>::default();
            for (hash, record) in &self.records {
                by_name
                    .entry(record.name.clone())
                    .or_default()
                    .push(hash.clone());
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }
}

/// Seconds since 1970.
pub(crate) fn now() -> f64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs_f64()
}
