//! The record of the lockfile that an environment serves.
//!
//! `spack.lock` changes before anything of it is installed, and views must not follow it until
//! then. So each lockfile that has been installed is copied to `.spack-env/generations/N.lock`,
//! and the link `current` beside it names the one in service. Only that one is kept.

use std::path::{Path, PathBuf};

use spkg_config::Transaction;
use spkg_host::once;
use spkg_host::tree::if_found;
use spkg_spec::ConcreteSpec;

use crate::{Environment, Lockfile, NamedView, Result, STATE_FOLDER, Served};

/// The path of the lockfile that the environment in `folder` serves. It need not exist.
pub fn served_lockfile_in(folder: &Path) -> PathBuf {
    folder.join(STATE_FOLDER).join("generations/current")
}

impl Environment {
    /// What the record says.
    pub fn generation(&self) -> Result<&Served> {
        once(&self.served, || {
            let record = served_lockfile_in(self.folder());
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

    /// Records `spack.lock` as the lockfile in service.
    pub fn serve_lockfile(&self, _: &Transaction) -> Result<()> {
        let bytes = fs_err::read(self.lockfile_path())?;
        self.ensure_lockfile_unchanged()?;
        let link = served_lockfile_in(self.folder());
        let folder = link.parent().unwrap_or(&link);
        spkg_host::create_shared_folder(folder)?;
        let mut earlier = Vec::new();
        for entry in fs_err::read_dir(folder)? {
            earlier.extend(number_of(&entry?.path()));
        }
        let next = earlier.iter().max().map_or(1, |last| last.wrapping_add(1));
        let name = |number: u64| PathBuf::from(format!("{number}.lock"));
        // Whoever may read the lockfile may read its copy.
        let mode = fs_err::metadata(self.lockfile_path())?.permissions();
        let path = folder.join(name(next));
        spkg_host::write_atomic(&path, bytes)?;
        fs_err::set_permissions(&path, mode)?;
        spkg_host::share_with_group(&path)?;
        spkg_host::replace_link(&link, &name(next))?;
        self.config().context().outside.files_changed();
        for number in earlier {
            if_found(fs_err::remove_file(folder.join(name(number))))?;
        }
        Ok(())
    }
}

fn number_of(file: &Path) -> Option<u64> {
    let name = file.file_name()?.to_str()?;
    name.strip_suffix(".lock")?.parse().ok()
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
