//! Changes to the records of a store.

use std::path::Path;
use std::sync::{Arc, MutexGuard};

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_spec::{ConcreteSpec, Name};

use crate::database::specs::{self, Links};
use crate::database::{Facts, Record, Records, Tree, VERSION, amend, now};
use crate::lock::LockFile;
use crate::prefix::Prefix;
use crate::{Result, Store, StoreError};

/// Records being edited in memory.
///
/// Every dependency of a record has a record too, here or upstream, whether it is installed or not.
pub(crate) struct Editor<'a> {
    store: &'a Store,
    /// The database that is being changed, for as long as `records` has only those that were touched.
    base: Option<Arc<Tree>>,
    pub(crate) records: Records,
    changed: bool,
    /// Whether the reference counts must be made afresh, which reads every record.
    recount: bool,
}

/// A record of the store itself. Only an [`Editor`] gives one, and no editor holds an upstream's.
pub(crate) struct OwnRecord(Facts);

impl OwnRecord {
    pub(crate) fn facts(&self) -> &Facts {
        &self.0
    }
}

impl<'a> Editor<'a> {
    /// One with no records, for those that a scan of the store finds.
    pub(crate) fn empty(store: &'a Store) -> Self {
        Self {
            store,
            base: None,
            records: Records::default(),
            changed: false,
            recount: false,
        }
    }

    pub(crate) fn record(&self, hash: &str) -> Result<Option<OwnRecord>> {
        let facts = match (self.records.get(hash), &self.base) {
            (None, Some(base)) => base.get(hash)?.map(|it| it.facts.clone()),
            (touched, _) => touched.map(|it| it.facts.clone()),
        };
        Ok(facts.map(OwnRecord))
    }

    /// An installation inside the store that lies at, above or below `prefix`.
    pub(crate) fn overlapping(&mut self, prefix: &Path) -> Result<Option<(&Name, &Record)>> {
        let layout = self.store.layout();
        let is_inside = |path: &&Path| layout.relative(path).is_some();
        let above = prefix.ancestors().take_while(|it| *it != layout.root());
        let above: Vec<_> = above.collect();
        if (self.base.as_ref()).is_some_and(|base| base.may_have_paths(prefix, &above)) {
            self.take_all()?;
        }
        let overlaps = |path: &&Path| path.starts_with(prefix) || prefix.starts_with(path);
        Ok(self.records.iter().find(|(_, Record { facts, .. })| {
            let path = facts.path.as_deref().filter(|_| facts.installed);
            path.filter(overlaps).filter(is_inside).is_some()
        }))
    }

    /// Writes these records in place of all that the database has.
    pub(crate) fn replace_database(mut self, _lock: LockFile) -> Result<()> {
        self.write_all()
    }

    /// The facts of a record, which are written with the next change.
    fn touch(&mut self, hash: &str) -> Result<Option<&mut Facts>> {
        if !self.records.contains_key(hash)
            && let Some(base) = &self.base
            && let Some(record) = base.get(hash)?
        {
            self.records.insert(hash.into(), record.into_owned());
        }
        Ok(self.records.get_mut(hash).map(|record| &mut record.facts))
    }

    /// Brings all records of the database into memory.
    fn take_all(&mut self) -> Result<()> {
        if let Some(base) = &self.base {
            let touched = std::mem::replace(&mut self.records, base.records()?.clone());
            self.records.extend(touched);
            self.base = None;
        }
        Ok(())
    }

    fn write_all(&mut self) -> Result<()> {
        self.take_all()?;
        if self.recount {
            self.tidy();
        }
        let store = self.store;
        let stamp = store.writing(|| Ok(Tree::write(store.root(), &self.records)?))?;
        let mut tree = Tree::new(store.root(), std::mem::take(&mut self.records));
        tree.stamp = Some(stamp);
        self.base = Some(store.remember(tree));
        Ok(())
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
        if let Some(facts) = self.touch(spec.dag_hash())? {
            facts.explicit = explicit || (facts.installed && facts.explicit);
            facts.installed = true;
            facts.installation_time = now();
            facts.path = prefix.map(Path::to_owned).or(facts.path.take());
            let was_deprecated = facts.deprecated_for.take().is_some();
            self.recount |= was_deprecated;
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
            if self.touch(hash)?.is_some() {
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
                if let Some(facts) = self.touch(hash)? {
                    facts.ref_count += 1;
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
    pub(crate) fn mark(&mut self, hash: &str, explicit: bool) -> Result<bool> {
        let Some(facts) = self.touch(hash)? else {
            return Ok(false);
        };
        let before = std::mem::replace(&mut facts.explicit, explicit);
        self.changed |= before != explicit;
        Ok(true)
    }

    /// Records that a spec is no longer installed. Its record goes once nothing refers to it.
    pub(crate) fn remove(&mut self, hash: &str) -> Result<()> {
        self.retire(hash, None)
    }

    /// Records that another installation stands in for a spec.
    pub(crate) fn deprecate(&mut self, hash: &str, replacement: &str) -> Result<()> {
        self.retire(hash, Some(replacement.into()))
    }

    fn retire(&mut self, hash: &str, replacement: Option<Name>) -> Result<()> {
        if let Some(facts) = self.touch(hash)? {
            (facts.installed, facts.deprecated_for) = (false, replacement);
            (self.changed, self.recount) = (true, true);
        }
        Ok(())
    }

    /// Drops the records that nothing installed refers to, and counts the references to the rest.
    /// All records must be in memory.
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
        self.recount = false;
    }
}

/// An [`Editor`] under the database lock. Dropping it changes nothing.
pub(crate) struct Transaction<'a> {
    editor: Editor<'a>,
    _lock: LockFile,
    /// Keeps this process's threads apart, even where locks are turned off.
    _turn: MutexGuard<'a, ()>,
}

impl Transaction<'_> {
    /// Writes the records, if they have changed. It may be called again after a failure.
    pub(crate) fn commit(&mut self) -> Result<()> {
        if !self.changed {
            return Ok(());
        }
        let (store, is_small_change) = (self.store, self.base.is_some() && !self.recount);
        if !(is_small_change && store.writing(|| Ok(amend(store.root(), &self.records)?))?) {
            self.write_all()?;
        }
        self.changed = false;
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
    /// Locks the database and opens it.
    pub(crate) fn transaction(&self) -> Result<Transaction<'_>> {
        let (turn, lock) = (self.wait_for_turn(), self.lock_database()?);
        let tree = self.local_tree()?;
        if tree.version != VERSION {
            let (path, version) = (tree.index_path(), tree.version.clone());
            return Err(StoreError::OldDatabase { path, version });
        }
        let editor = Editor {
            changed: tree.stamp.is_none(),
            base: Some(tree),
            ..Editor::empty(self)
        };
        Ok(Transaction {
            editor,
            _lock: lock,
            _turn: turn,
        })
    }
}
