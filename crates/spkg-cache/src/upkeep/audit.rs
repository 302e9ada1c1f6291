//! Comparing a cache's index with its manifests and blobs.

use std::collections::{BTreeMap, BTreeSet};

use crate::cache::for_each;
use crate::{Cache, Result};

/// What to look at besides the index.
#[derive(Debug, Clone, Copy, Default)]
pub struct Depth {
    pub manifests: bool,
    pub blobs: bool,
}

/// Where an index and its cache disagree. Specs are given by their hashes.
#[derive(Debug, Default)]
pub struct Audit {
    pub has_index: bool,
    /// In the index, but not in the cache.
    pub missing: Vec<String>,
    /// In the cache, but not in the index. A view is meant to leave specs out, so it has none.
    pub unindexed: Vec<String>,
    /// The checksums of the blobs that each spec lacks.
    pub missing_blobs: BTreeMap<String, Vec<String>>,
}

impl Cache {
    /// Changes nothing. With a view, only the specs of that view are looked at.
    pub fn audit(&self, depth: Depth) -> Result<Audit> {
        let indexed = match self.indexed() {
            // The index's manifest names a blob that is gone.
            Err(error) if error.is_absence() => None,
            indexed => indexed?,
        };
        let mut audit = Audit {
            has_index: indexed.is_some(),
            ..Audit::default()
        };
        if !depth.manifests && !depth.blobs {
            return Ok(audit);
        }
        let indexed: BTreeSet<_> = indexed.iter().flatten().map(|it| it.dag_hash()).collect();
        let paths = self.spec_manifests()?;
        let entries = paths
            .iter()
            .filter_map(|path| Some((self.layout().hash_in(path)?, path)));
        let mut entries: Vec<_> = entries.collect();
        entries.retain(|(hash, _)| self.mirror().view.is_none() || indexed.contains(hash));
        if depth.manifests {
            let present: BTreeSet<_> = entries.iter().map(|(hash, _)| *hash).collect();
            audit.missing = indexed
                .difference(&present)
                .map(|it| it.to_string())
                .collect();
            audit.unindexed = present
                .difference(&indexed)
                .map(|it| it.to_string())
                .collect();
        }
        if depth.blobs {
            let found = for_each(&entries, |(_, path)| {
                self.missing_blobs(&self.reader().manifest(path)?)
            });
            for ((hash, _), missing) in entries.iter().zip(found) {
                for blob in missing? {
                    audit
                        .missing_blobs
                        .entry(hash.to_string())
                        .or_default()
                        .push(blob.checksum);
                }
            }
        }
        Ok(audit)
    }
}
