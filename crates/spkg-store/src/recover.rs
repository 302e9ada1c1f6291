//! Finishing or undoing the work of a process that died.

use std::path::{Path, PathBuf};

use crate::database::{FOLDER, PREFIX_LOCK};
use crate::files::remove_empty_parents;
use crate::journal::{Journal, Note};
use crate::lock::{LockFile, Mode, Range};
use crate::own_prefix::OwnPrefix;
use crate::prefix::{Prefix, UNFINISHED};
use crate::transaction::OwnRecord;
use crate::{Result, Store};

impl Store {
    /// Repairs every prefix that a process on any machine left behind. Those that somebody is
    /// still working on are skipped.
    pub fn repair(&self) -> Result<()> {
        let notes = self.journal().notes();
        // A writer without locks is alive until shown otherwise, unless we too go without.
        let unowned = |note: &&Note| note.locked || note.holder.has_exited();
        notes
            .iter()
            .filter(unowned)
            .try_for_each(|note| self.try_recover(&note.hash))
    }

    /// What any command, even one that only reads, does before it looks at the store. Returns the
    /// prefixes that are still unusable.
    ///
    /// It repairs only after processes of this machine: some file systems keep locks to each
    /// machine, and then a build elsewhere would look dead.
    pub(crate) fn recover_after_local_deaths(&self) -> Vec<PathBuf> {
        let abandoned = abandoned_notes(self.root());
        for note in abandoned
            .iter()
            .filter(|note| note.holder.is_on_this_host())
        {
            if self.settings().locks || note.holder.has_exited() {
                // A reader may lack the permission, and has its answer all the same.
                let _ = self.try_recover(&note.hash);
            }
        }
        if abandoned.is_empty() {
            Vec::new()
        } else {
            interrupted_prefixes(self.root())
        }
    }

    fn try_recover(&self, hash: &str) -> Result<()> {
        let lock = self.prefix_locks()?;
        if !lock.try_lock(Range::of_hash(hash), Mode::Exclusive)? {
            return Ok(());
        }
        self.journal()
            .get(hash)
            .map_or(Ok(()), |note| self.recover(&note))
    }

    /// Leaves the noted prefix installed or absent, and the database in agreement. The caller
    /// holds the prefix's lock.
    pub(crate) fn recover(&self, note: &Note) -> Result<()> {
        let prefix = OwnPrefix::below(self.layout(), &note.prefix);
        prefix.settle()?;
        if prefix
            .unfinished_hash()?
            .is_some_and(|hash| note.hash.starts_with(&hash))
        {
            prefix.discard()?;
        }
        let mut transaction = self.transaction()?;
        let record = transaction.record(&note.hash)?;
        let recorded = (record.as_ref().map(OwnRecord::facts))
            .filter(|facts| facts.installed)
            .and_then(|facts| facts.path.as_ref());
        match recorded
            .map(|path| Prefix::new(path).is_intact())
            .transpose()?
        {
            Some(true) => {}
            Some(false) => transaction.remove(&note.hash)?,
            None if prefix.is_finished()? => {
                transaction.add(&prefix.spec()?, Some(&prefix.path), note.explicit)?;
            }
            None => {}
        }
        transaction.commit()?;
        // A process that died before it wrote the marker left empty folders, as deep as it got.
        for innermost in prefix.metadata(UNFINISHED).ancestors().take(3) {
            remove_empty_parents(innermost, self.root());
        }
        Ok(self.journal().remove(&note.hash)?)
    }
}

fn abandoned_notes(root: &Path) -> Vec<Note> {
    let folder = root.join(FOLDER);
    let mut notes = Journal::new(&folder).notes();
    if !notes.is_empty() {
        let locks = LockFile::inspect(&folder.join(PREFIX_LOCK));
        notes.retain(|note| match note.locked {
            true => locks.holder(Range::of_hash(&note.hash)).is_none(),
            false => note.holder.has_exited(),
        });
    }
    notes
}

/// The prefixes of the store at `root` that a dead process left half-built or half-removed.
pub(crate) fn interrupted_prefixes(root: &Path) -> Vec<PathBuf> {
    let prefixes = abandoned_notes(root)
        .into_iter()
        .map(|note| Prefix::new(root.join(note.prefix)));
    let broken = prefixes.filter(|prefix| prefix.is_intact().is_ok_and(|intact| !intact));
    broken.map(|prefix| prefix.path).collect()
}
