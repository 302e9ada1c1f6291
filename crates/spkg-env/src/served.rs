//! The lockfile that an environment serves.
//!
//! `spack.lock` changes before anything of it is installed, and views and modules must not follow
//! it until then. They follow the lockfile of the current generation of the [`History`].

use spkg_config::Transaction;
use spkg_host::once;
use spkg_host::tree::if_found;
use spkg_spec::ConcreteSpec;

use crate::{Environment, Generation, History, Lockfile, NamedView, Result, Served};

impl Environment {
    /// Its generations.
    pub fn history(&self) -> History<'_> {
        History::of(self.folder())
    }

    /// What the record says.
    pub fn generation(&self) -> Result<&Served> {
        once(&self.served, || {
            let record = self.history().served_lockfile();
            let Some(recorded) = if_found(fs_err::read(&record))? else {
                return Ok(Served::Unrecorded);
            };
            if if_found(fs_err::read(self.lockfile_path()))? == Some(recorded) {
                return Ok(Served::Current);
            }
            let earlier = Lockfile::read(&record).ok().flatten();
            Ok(earlier.map_or(Served::Unrecorded, Served::Earlier))
        })
    }

    /// The lockfile that views and modules follow: the one on record, or else `spack.lock`.
    pub fn served(&self) -> Result<&Lockfile> {
        match self.generation()? {
            Served::Earlier(lockfile) => Ok(lockfile),
            Served::Unrecorded | Served::Current => self.lockfile(),
        }
    }

    /// Whether the manifest differs from that of the generation in service.
    pub fn has_edited_manifest(&self) -> Result<bool> {
        let Some(current) = self.history().current() else {
            return Ok(false);
        };
        Ok(self.history().manifest(current)? != Some(fs_err::read(self.manifest_path())?))
    }

    /// Records the manifest and `spack.lock` as the generation in service, and gives its number.
    pub fn serve_lockfile(
        &self,
        transaction: &Transaction,
        generation: &Generation,
    ) -> Result<u64> {
        let files = self.history().working_files()?;
        self.ensure_lockfile_unchanged()?;
        let number = self.history().record(transaction, &files, generation)?;
        self.config().context().outside.files_changed();
        Ok(number)
    }
}

impl NamedView {
    /// The roots of `lockfile` that it starts from.
    pub fn roots_in(&self, lockfile: &Lockfile) -> Vec<ConcreteSpec> {
        let roots = lockfile.all_roots().into_iter();
        let shown =
            roots.filter(|root| self.groups.is_empty() || self.groups.contains(&root.group));
        shown.map(|root| root.concrete.clone()).collect()
    }
}
