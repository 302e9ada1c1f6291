//! Changes to the records of a store.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_spec::{ConcreteSpec, Name};

use crate::database::specs::{self, Links};
use crate::database::{Facts, Record, Records, Tree, VERSION, now};
use crate::lock::LockFile;
use crate::prefix::Prefix;
use crate::{Result, Store, StoreError};

/// Records being edited in memory.
///
/// Every dependency of a record has a record too, here or upstream, whether it is installed or not.
pub(crate) struct Editor<'a> {
    store: &'a Store,
    pub(crate) records: Records,
    changed: bool,
    /// Whether the reference counts must be made afresh, which reads every record.
    recount: bool,
}

/// A record of the store itself. Only an [`Editor`] gives one, and no editor holds an upstream's.
#[derive(Clone, Copy)]
pub(crate) struct OwnRecord<'a>(&'a Facts);

impl<'a> OwnRecord<'a> {
    pub(crate) fn facts(self) -> &'a Facts {
        self.0
    }
}

impl<'a> Editor<'a> {
    /// One with no records, for those that a scan of the store finds.
    pub(crate) fn empty(store: &'a Store) -> Self {
        Self::new(store, Records::default())
    }

    pub(crate) fn record(&self, hash: &str) -> Option<OwnRecord<'_>> {
        Some(OwnRecord(&self.records.get(hash)?.facts))
    }

    /// Writes these records in place of all that the database has.
    pub(crate) fn replace_database(self, lock: LockFile) -> Result<()> {
        let tree = Tree::new(self.store.root(), self.records);
        Transaction::begin(self.store, lock, &tree)?.commit()
    }

    fn new(store: &'a Store, records: Records) -> Self {
        Self {
            store,
            records,
            changed: false,
            recount: false,
        }
    }

    /// Records `spec` as installed in `prefix`, or as the external that it is. What is installed
    /// and explicit stays explicit.
    pub(crate) fn add(
        &mut self,
        spec: &ConcreteSpec,
        prefix: Option<&Path>,
        explicit: bool,
    ) -> Result<()> {
        self.mention(spec)?;
        if let Some(Record { facts, .. }) = self.records.get_mut(spec.dag_hash()) {
            facts.explicit = explicit || (facts.installed && facts.explicit);
            facts.installed = true;
            facts.installation_time = now();
            facts.path = prefix.map(Path::to_owned).or(facts.path.take());
            self.recount |= facts.deprecated_for.take().is_some();
        }
        self.changed = true;
        Ok(())
    }

    /// Gives `spec` and its dependencies a record where they have none.
    pub(crate) fn mention(&mut self, spec: &ConcreteSpec) -> Result<()> {
        let upstreams = self.store.upstream_trees()?;
        let mut added = Vec::new();
        let mut waiting = vec![spec];
        while let Some(next) = waiting.pop() {
            let hash = next.dag_hash();
            if self.records.contains_key(hash) {
                continue;
            }
            let known = upstreams
                .iter()
                .filter_map(|tree| tree.get(hash).transpose());
            let known = known.collect::<Result<Vec<_>>>()?;
            if known.iter().any(|record| record.facts.installed) && hash != spec.dag_hash() {
                continue;
            }
            // Older records may already refer to a hash that an upstream knows.
            self.recount |= !known.is_empty();
            let record = Record::new(next.name.clone(), specs::encode(next)?, self.observe(next)?);
            self.records.insert(hash.into(), record);
            waiting.extend(
                next.dependencies
                    .iter()
                    .map(|edge| &edge.spec)
                    .chain(&next.build_spec),
            );
            added.push(next);
        }
        for spec in added {
            let hashes: FxHashSet<_> = spec
                .dependencies
                .iter()
                .map(|e| e.spec.dag_hash())
                .collect();
            for hash in hashes {
                if let Some(record) = self.records.get_mut(hash) {
                    record.facts.ref_count += 1;
                }
            }
            self.changed = true;
        }
        Ok(())
    }

    /// What the disk says about a spec that has no record.
    fn observe(&self, spec: &ConcreteSpec) -> Result<Facts> {
        let (path, installed) = match &spec.external {
            Some(_) => (specs::external_prefix(spec), true),
            None => {
                let prefix = self.store.layout().prefix(spec).ok().map(Prefix::new);
                let holds_it = |prefix: &Prefix| {
                    prefix.is_finished().is_ok_and(|finished| finished)
                        && prefix
                            .spec()
                            .is_ok_and(|found| found.dag_hash() == spec.dag_hash())
                };
                let installed = prefix.as_ref().is_some_and(holds_it);
                (prefix.map(|prefix| prefix.path), installed)
            }
        };
        Ok(Facts {
            path,
            installed,
            installation_time: now(),
            ..Facts::default()
        })
    }

    /// Returns whether there is such a record.
    pub(crate) fn mark(&mut self, hash: &str, explicit: bool) -> bool {
        let Some(record) = self.records.get_mut(hash) else {
            return false;
        };
        self.changed |= record.facts.explicit != explicit;
        record.facts.explicit = explicit;
        true
    }

    /// Records that a spec is no longer installed. Its record goes once nothing refers to it.
    pub(crate) fn remove(&mut self, hash: &str) {
        if let Some(Record { facts, .. }) = self.records.get_mut(hash) {
            (facts.installed, facts.deprecated_for) = (false, None);
            (self.changed, self.recount) = (true, true);
        }
    }

    /// Records that another installation stands in for a spec.
    pub(crate) fn deprecate(&mut self, hash: &str, replacement: &str) {
        self.remove(hash);
        if let Some(record) = self.records.get_mut(hash) {
            record.facts.deprecated_for = Some(replacement.into());
        }
    }

    /// Drops the records that nothing installed refers to, and counts the references to the rest.
    pub(crate) fn tidy(&mut self) {
        let is_root = |facts: &Facts| facts.installed || facts.deprecated_for.is_some();
        let roots = self
            .records
            .iter()
            .filter(|(_, record)| is_root(&record.facts));
        let mut waiting: Vec<Name> = roots.map(|(hash, _)| hash.clone()).collect();
        let mut kept = FxHashSet::default();
        let mut counts = FxHashMap::<Name, i64>::default();
        while let Some(hash) = waiting.pop() {
            let Some(record) = self
                .records
                .get(&hash)
                .filter(|_| kept.insert(hash.clone()))
            else {
                continue;
            };
            let links = Links::of(record);
            for target in links
                .dependencies
                .into_iter()
                .chain(record.facts.deprecated_for.clone())
            {
                *counts.entry(target.clone()).or_default() += 1;
                waiting.push(target);
            }
            // Spack needs the record of a splice's original, but does not count the reference.
            waiting.extend(links.build_spec);
        }
        self.records.retain(|hash, record| {
            record.facts.ref_count = counts.get(hash).copied().unwrap_or(0);
            kept.contains(hash)
        });
    }
}

/// An [`Editor`] under the database lock. Dropping it changes nothing.
pub(crate) struct Transaction<'a> {
    editor: Editor<'a>,
    _lock: LockFile,
}

impl<'a> Transaction<'a> {
    fn begin(store: &'a Store, lock: LockFile, tree: &Tree) -> Result<Self> {
        if tree.version != VERSION {
            let (path, version) = (tree.index_path(), tree.version.clone());
            return Err(StoreError::OldDatabase { path, version });
        }
        let mut editor = Editor::new(store, tree.records()?.clone());
        editor.changed = tree.stamp.is_none();
        Ok(Self {
            editor,
            _lock: lock,
        })
    }

    /// Writes the records, if they have changed. It may be called again after a failure.
    pub(crate) fn commit(&mut self) -> Result<()> {
        if !self.changed {
            return Ok(());
        }
        if self.recount {
            self.tidy();
        }
        let store = self.store;
        let stamp = store.writing(|| Ok(Tree::write(store.root(), &self.records)?))?;
        (self.changed, self.recount) = (false, false);
        let mut tree = Tree::new(store.root(), self.records.clone());
        tree.stamp = Some(stamp);
        store.remember(tree);
        Ok(())
    }
}

impl<'a> std::ops::Deref for Transaction<'a> {
    type Target = Editor<'a>;

    fn deref(&self) -> &Self::Target {
        &self.editor
    }
}

impl std::ops::DerefMut for Transaction<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.editor
    }
}

impl Store {
    /// Locks the database and reads it.
    pub(crate) fn transaction(&self) -> Result<Transaction<'_>> {
        let lock = self.lock_database()?;
        let tree = self.local_tree()?;
        Transaction::begin(self, lock, &tree)
    }
}
