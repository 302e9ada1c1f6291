//! Rebuilding the database from the prefixes.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spkg_host::tree::{if_found, is_present};
use spkg_spec::ConcreteSpec;

use crate::database::{INDEX, Records, Tree};
use crate::lock::{LockFile, Mode, Range};
use crate::own_prefix::OwnPrefix;
use crate::prefix::{Aside, METADATA, Prefix, SPEC, read_spec};
use crate::transaction::Editor;
use crate::{Layout, Result, Store, StoreError};

/// What [`Store::reindex`] did.
#[derive(Debug, Default)]
pub struct Reindexed {
    /// The database file.
    pub index: PathBuf,
    /// A copy of the database as it was before.
    pub backup: Option<PathBuf>,
    /// How many prefixes were found.
    pub prefixes: usize,
    /// Why the old database was of no use, if it was there and was not.
    pub damage: Option<String>,
    /// What could not be recorded as installed.
    pub unrecovered: Vec<Unrecovered>,
}

/// Something that looks like an installation and is not recorded as one.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its case")]
pub enum Unrecovered {
    #[error("`{0}` was never finished")]
    Unfinished(PathBuf),
    #[error("`{0}` has no install manifest, so its build may not have finished")]
    NoManifest(PathBuf),
    #[error("`{path}` cannot be read: {reason}")]
    Unreadable { path: PathBuf, reason: String },
    #[error("`{path}` is a second copy of `{used}`")]
    Duplicate { path: PathBuf, used: PathBuf },
    #[error("`{0}` was recorded as installed, but is gone")]
    Gone(PathBuf),
}

/// One pass over a store's folders.
struct Scan<'a> {
    layout: &'a Layout,
    editor: Editor<'a>,
    /// The earlier records, for what a prefix cannot tell.
    old: &'a Records,
    trust_without_manifest: bool,
    report: Reindexed,
}

impl Store {
    /// Rebuilds the database from the prefixes. The old one, as far as it can be read, gives only
    /// dates, externals and what is explicit; without it, everything is explicit.
    ///
    /// A prefix with a spec and no manifest is what a killed Spack leaves. It counts only if the
    /// old database had it, or with `trust_without_manifest`.
    pub fn reindex(&self, trust_without_manifest: bool) -> Result<Reindexed> {
        let lock = self.lock_database()?;
        let (old, damage) = match self.local_tree() {
            Err(StoreError::DamagedDatabase { reason, .. }) => (
                Arc::new(Tree::new(self.root(), Records::default())),
                Some(reason),
            ),
            tree => (tree?, None),
        };
        let mut scan = Scan::new(self, old.records()?, trust_without_manifest);
        let locks = self.prefix_locks()?;
        for prefix in scan.find_prefixes(self.root(), usize::MAX, Some(&locks)) {
            scan.record(&prefix)?;
        }
        scan.carry_over(self, &old)?;
        let mut report = Reindexed {
            index: self.folder().join(INDEX),
            damage,
            ..scan.report
        };
        if is_present(&report.index)? {
            let backup = self.folder().join(format!("{INDEX}.bkp"));
            if_found(fs_err::remove_file(&backup))?;
            fs_err::copy(&report.index, &backup)?;
            report.backup = Some(backup);
        }
        scan.editor.tidy();
        scan.editor.replace_database(lock)?;
        drop(locks);
        self.repair()?;
        Ok(report)
    }

    /// The records of a store that has lost its database, or never had one. Without them,
    /// nothing would keep `uninstall` from breaking the installations that are there.
    pub(crate) fn tree_from_prefixes(&self) -> Result<Tree> {
        let none = Records::default();
        let mut scan = Scan::new(self, &none, false);
        for prefix in scan.find_prefixes(self.root(), self.layout().depth(), None) {
            scan.record(&prefix)?;
        }
        scan.editor.tidy();
        Ok(Tree::new(self.root(), scan.editor.records))
    }
}

impl<'a> Scan<'a> {
    fn new(store: &'a Store, old: &'a Records, trust_without_manifest: bool) -> Self {
        let editor = Editor::empty(store);
        Self {
            layout: store.layout(),
            editor,
            old,
            trust_without_manifest,
            report: Reindexed::default(),
        }
    }

    fn unreadable(&mut self, path: &Path, reason: impl ToString) {
        let (path, reason) = (path.to_owned(), reason.to_string());
        self.report
            .unrecovered
            .push(Unrecovered::Unreadable { path, reason });
    }

    /// Lists the prefixes in order. With `locks`, interrupted overwrites are undone on the way.
    fn find_prefixes(
        &mut self,
        root: &Path,
        depth: usize,
        locks: Option<&LockFile>,
    ) -> Vec<OwnPrefix> {
        let mut found = Vec::new();
        let mut waiting = vec![(root.to_owned(), depth)];
        while let Some((folder, depth)) = waiting.pop() {
            let entries = if_found(std::fs::read_dir(&folder)).unwrap_or_else(|error| {
                self.unreadable(&folder, error);
                None
            });
            let entries = entries.into_iter().flatten().flatten();
            for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
                let (name, path) = (
                    entry.file_name().to_string_lossy().into_owned(),
                    entry.path(),
                );
                if let Some(hidden) = name.strip_prefix('.') {
                    let original = hidden.strip_suffix(Aside::Previous.suffix());
                    let original = original.map(|name| self.prefix_at(&folder.join(name)));
                    found.extend(original.inspect(|prefix| self.restore(prefix, locks)));
                } else if path.join(METADATA).is_dir() {
                    found.push(self.prefix_at(&path));
                } else if depth > 1 {
                    waiting.push((path, depth - 1));
                }
            }
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found.dedup_by(|a, b| a.path == b.path);
        found
    }

    fn prefix_at(&self, path: &Path) -> OwnPrefix {
        let relative = path.strip_prefix(self.layout.root()).unwrap_or(path);
        OwnPrefix::below(self.layout, relative)
    }

    fn restore(&mut self, prefix: &OwnPrefix, locks: Option<&LockFile>) {
        let Some(locks) = locks else { return };
        let restored = || {
            let spec = Prefix::new(prefix.aside(Aside::Previous)).spec()?;
            let abandoned = locks.try_lock(Range::of_hash(spec.dag_hash()), Mode::Exclusive)?;
            if abandoned { prefix.settle() } else { Ok(()) }
        };
        if let Err(error) = restored() {
            self.unreadable(&prefix.aside(Aside::Previous), error);
        }
    }

    /// The spec that is installed in `prefix`, or why there is none.
    fn examine(&self, prefix: &Prefix) -> std::io::Result<Result<ConcreteSpec, Unrecovered>> {
        // During an overwrite, the installation that counts is the one that was moved aside.
        let previous = Prefix::new(prefix.aside(Aside::Previous));
        let source = if prefix.is_finished()? || !previous.is_intact()? {
            prefix
        } else {
            &previous
        };
        if !source.is_intact()? {
            return Ok(Err(Unrecovered::Unfinished(prefix.path.clone())));
        }
        let spec = source.spec()?;
        let was_installed = self
            .old
            .get(spec.dag_hash())
            .is_some_and(|old| old.facts.installed);
        let trusted = was_installed || self.trust_without_manifest || source.is_finished()?;
        Ok(if trusted {
            Ok(spec)
        } else {
            Err(Unrecovered::NoManifest(prefix.path.clone()))
        })
    }

    fn record(&mut self, prefix: &Prefix) -> Result<()> {
        let spec = match self.examine(prefix) {
            Ok(Ok(spec)) => spec,
            Ok(Err(why)) => {
                self.report.unrecovered.push(why);
                return Ok(());
            }
            Err(error) => {
                self.unreadable(&prefix.path, error);
                return Ok(());
            }
        };
        let old = self
            .old
            .get(spec.dag_hash())
            .map(|old| &old.facts)
            .filter(|old| old.installed);
        let known = self
            .editor
            .records
            .get(spec.dag_hash())
            .filter(|known| known.facts.installed);
        let other = known
            .and_then(|known| known.facts.path.clone())
            .filter(|p| *p != prefix.path);
        if let Some(other) = other {
            // Dependents have the recorded path in their RPATHs.
            let is_recorded = old.is_some_and(|old| old.path.as_ref() == Some(&prefix.path));
            let (used, path) = match is_recorded {
                true => (prefix.path.clone(), other),
                false => (other, prefix.path.clone()),
            };
            self.report
                .unrecovered
                .push(Unrecovered::Duplicate { path, used });
            if !is_recorded {
                return Ok(());
            }
        }
        self.editor.add(
            &spec,
            Some(&prefix.path),
            old.is_none_or(|old| old.explicit),
        )?;
        if let Some(record) = self.editor.records.get_mut(spec.dag_hash()) {
            let written = prefix
                .metadata(SPEC)
                .metadata()
                .map_or(0, |file| file.mtime()) as f64;
            record.facts.installation_time = old.map_or(written, |old| old.installation_time);
            record.facts.origin = old.and_then(|old| old.origin.clone());
        }
        self.report.prefixes += 1;
        self.record_deprecated(prefix, &spec)
    }

    /// Spack keeps the specs that a prefix has replaced inside it.
    fn record_deprecated(&mut self, prefix: &Prefix, replacement: &ConcreteSpec) -> Result<()> {
        for entry in std::fs::read_dir(prefix.metadata("deprecated"))
            .into_iter()
            .flatten()
            .flatten()
        {
            let Ok(spec) = read_spec(&entry.path()) else {
                continue;
            };
            self.editor.mention(&spec)?;
            let record = self.editor.records.get_mut(spec.dag_hash());
            if let Some(record) = record.filter(|record| !record.facts.installed) {
                record.facts.deprecated_for = Some(replacement.dag_hash().into());
            }
        }
        Ok(())
    }

    /// Keeps the old records that no prefix speaks for: externals, and prefixes whose spec cannot
    /// be read at the moment.
    fn carry_over(&mut self, store: &Store, old: &Arc<Tree>) -> Result<()> {
        let trees: Vec<_> = [old]
            .into_iter()
            .chain(store.upstream_trees()?)
            .cloned()
            .collect();
        for (hash, record) in old
            .records()?
            .iter()
            .filter(|(_, record)| record.facts.installed)
        {
            let spec = store.specs().get(hash, &trees).ok();
            let external = spec.as_ref().is_some_and(|spec| spec.external.is_some());
            if !external
                && self
                    .editor
                    .records
                    .get(hash)
                    .is_some_and(|new| new.facts.installed)
            {
                continue;
            }
            let path = record.facts.path.clone().unwrap_or_default();
            let prefix = Prefix::new(&path);
            let only_unreadable = store.layout().relative(&path).is_some()
                && prefix.is_intact().unwrap_or(true)
                && prefix.spec().is_err();
            match spec.filter(|_| external || only_unreadable) {
                Some(spec) => {
                    self.editor.mention(&spec)?;
                    self.editor.records.entry(hash.clone()).and_modify(|new| {
                        new.facts = record.facts.clone();
                    });
                }
                None => self.report.unrecovered.push(Unrecovered::Gone(path)),
            }
        }
        for (hash, record) in &mut self.editor.records {
            if let Some(old) = old.records()?.get(hash).filter(|_| !record.facts.installed) {
                record.facts.installation_time = old.facts.installation_time;
                record.facts.explicit = old.facts.explicit;
            }
        }
        Ok(())
    }
}
