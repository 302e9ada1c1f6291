//! Telling the store what it must keep.

use std::collections::BTreeSet;
use std::path::Path;

use spkg_env::{Environment, LOCKFILE};
use spkg_spec::ConcreteSpec;
use spkg_store::{Needs, Running};

use super::Workspace;
use crate::{Context, Result};

/// The name of the set that follows an environment's lockfile.
pub(crate) const LOCKFILE_SET: &str = "lockfile";
/// The name of the set for an environment's earlier generations, which only `gc` respects.
pub(crate) const EARLIER_SET: &str = "rollback";

/// What the earlier generations of an environment need, as far back as its configuration keeps
/// them. Generations that have the same packages count as one.
pub(crate) fn earlier_needs(environment: &Environment) -> Result<Needs> {
    let (history, count) = (
        environment.history(),
        environment.config().settings()?.keep_generations,
    );
    let roots_of = |number| -> Result<BTreeSet<ConcreteSpec>> {
        let lockfile = history.lockfile(number)?;
        Ok(lockfile
            .all_roots()
            .iter()
            .map(|root| root.concrete.clone())
            .collect())
    };
    let earlier = history.earlier()?;
    let current = history.current().filter(|_| !earlier.is_empty());
    let (current, mut kept) = (current.map(roots_of).transpose()?, Vec::new());
    for generation in earlier {
        if kept.len() == count {
            break;
        }
        let roots = roots_of(generation.number)?;
        if current.as_ref() != Some(&roots) && !kept.contains(&roots) {
            kept.push(roots);
        }
    }
    Ok(Needs::of(kept.iter().flatten()))
}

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

    /// Tells the store what the earlier generations need, for when it cannot read them.
    pub(super) fn keep_earlier_generations(&self, environment: &Environment) -> Result<()> {
        match earlier_needs(environment) {
            Ok(needs) => {
                let needs = Some(needs).filter(|needs| !needs.all.is_empty());
                self.keep_set(environment.folder(), EARLIER_SET, needs)
            }
            Err(error) => {
                self.reporter()
                    .warn_of("an earlier generation cannot be read", error);
                Ok(())
            }
        }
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
