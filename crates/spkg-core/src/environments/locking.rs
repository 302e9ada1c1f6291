//! Writing the lockfile, and checking that it is current.

use std::collections::{BTreeSet, HashSet};

use spkg_config::Transaction;
use spkg_env::Lockfile;

use crate::concretize::{Locked, Locking, SolveOptions, lock};
use crate::{Error, Result, Workspace};

/// Solves the roots that are not locked, or with `force` all of them, and saves the lockfile.
pub fn concretize(workspace: &Workspace, options: &SolveOptions, force: bool) -> Result<Locked> {
    workspace.change_environment("concretize", |environment, transaction| {
        environment.config().warn_of_unused_sections()?;
        let locking = Locking {
            force,
            ..Locking::default()
        };
        let locked = lock(workspace, options, &locking)?;
        save_lockfile(workspace, transaction, locked.lockfile.clone())?;
        workspace.update_views_within(transaction)?;
        Ok(locked)
    })
}

pub(crate) fn save_lockfile(
    workspace: &Workspace,
    transaction: &Transaction,
    lockfile: Lockfile,
) -> Result<()> {
    let environment = workspace.require_environment("concretize")?;
    Ok(environment.write_lockfile(transaction, lockfile)?)
}

/// Fails, saying why, unless the lockfile matches the manifest and can be installed as it is.
pub fn check_lockfile(workspace: &Workspace) -> Result<()> {
    workspace.config()?.warn_of_unused_sections()?;
    let environment = workspace.require_environment("concretize")?;
    let differences = environment.differences()?;
    if !differences.is_empty() {
        return Err(Error::refused(format!(
            "the lockfile is out of date:\n  {}",
            differences.join("\n  ")
        ))
        .hint("run `spkg concretize`"));
    }
    let changed = changed_recipes(environment.lockfile()?, workspace)?;
    if !changed.is_empty() {
        let names = Vec::from_iter(changed).join(" ");
        return Err(Error::refused(format!(
            "recipes have changed since the lockfile was made: {names}"
        ))
        .hint(format!("run `spkg update {names}`")));
    }
    Ok(())
}

/// The locked packages that `install` would refuse to build. What is installed or cached needs no
/// recipe.
fn changed_recipes<'a>(lockfile: &'a Lockfile, workspace: &Workspace) -> Result<BTreeSet<&'a str>> {
    let installs = workspace.store()?.installs()?;
    let binaries = workspace.binaries(false)?;
    let mut pending = Vec::from_iter(lockfile.roots.iter().map(|root| &root.concrete));
    let (mut seen, mut changed) = (HashSet::new(), BTreeSet::new());
    while let Some(spec) = pending.pop() {
        if !seen.insert(spec) || spec.is_external() || installs.is_installed(spec.dag_hash()) {
            continue;
        }
        pending.extend(spec.dependencies.iter().map(|edge| &edge.spec));
        if spkg_build::has_changed(spec, workspace.recipes()?)?
            && !binaries.has(spec).map_err(Error::from)?
        {
            changed.insert(spec.name.as_str());
        }
    }
    Ok(changed)
}
