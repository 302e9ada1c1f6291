//! Telling the store what it must keep.

use std::path::Path;

use spkg_env::{Environment, LOCKFILE};
use spkg_spec::ConcreteSpec;
use spkg_store::{Needs, Running};

use super::Workspace;
use crate::{Context, Result};

/// The name of the set that follows an environment's lockfile.
pub(crate) const LOCKFILE_SET: &str = "lockfile";

impl Workspace {
    /// Has the store keep what the environment's lockfile needs, wherever its folder goes later.
    /// Call it whenever a lockfile is written, and after an environment is renamed.
    pub fn keep_environment(&self, environment: &Environment) -> Result<()> {
        let roots = environment.lockfile()?.all_roots().into_iter();
        let needs = Needs::of(roots.map(|root| &root.concrete));
        self.keep_set(environment.folder(), LOCKFILE_SET, Some(needs))
    }

    /// Has the store keep `roots` too for the environment in `folder`, under `name`. Without any
    /// roots, what was kept under that name is let go.
    pub fn keep_generation(&self, folder: &Path, name: &str, roots: &[ConcreteSpec]) -> Result<()> {
        self.keep_set(folder, name, (!roots.is_empty()).then(|| Needs::of(roots)))
    }

    /// A store that is read-only, or that does not exist yet, is left as it is.
    fn keep_set(&self, folder: &Path, name: &str, needs: Option<Needs>) -> Result<()> {
        let (store, lockfile) = (self.store()?, folder.join(LOCKFILE));
        if !store.exists() {
            return Ok(());
        }
        if store
            .root_of(folder)?
            .is_some_and(|root| root.is_current(&lockfile, name, needs.as_ref()))
        {
            return Ok(());
        }
        let Some(lock) = store.lock_roots()? else {
            return Ok(());
        };
        lock.keep(folder, &lockfile, name, needs)
            .context("cannot record in the store what the environment needs")
    }

    /// Lets go of all that is kept for environments last seen in `folder`. Says whether there were any.
    pub fn forget_environment(&self, folder: &Path) -> Result<bool> {
        let store = self.store()?;
        let mut roots = store.roots()?;
        roots.retain(|root| root.folder() == Some(folder));
        if roots.is_empty() {
            return Ok(false);
        }
        let Some(lock) = store.lock_roots()? else {
            return Ok(false);
        };
        roots.iter().try_for_each(|root| lock.forget(root))?;
        Ok(true)
    }

    /// Keeps `roots` and all their dependencies from `gc` and `uninstall` while the result lives.
    /// An install calls it before it first looks at what is installed.
    pub fn keep_while_running(&self, roots: &[ConcreteSpec]) -> Result<Option<Running>> {
        let lock = self.store()?.lock_roots()?;
        Ok(lock
            .map(|lock| lock.keep_while_running(Needs::of(roots)))
            .transpose()?)
    }
}
