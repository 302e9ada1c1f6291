//! Updating a library without rebuilding what depends on it.
//!
//! The environment is first solved as a plain update would solve it. Each package that would be
//! rebuilt is then replaced by a spliced copy of its old installation, if the ELF files prove that
//! to be safe. The proof needs the new library, so that is built on the way.

mod plan;
mod proof;

use spkg_env::{LockedRoot, Lockfile};
use spkg_spec::ConcreteSpec;

use self::plan::Planner;
pub use self::plan::{Decision, Fate};
use crate::environments::save_lockfile;
use crate::install::{InstallOptions, InstallPlan, plan_dependencies};
use crate::update::{self, HeldBack, UpdateOptions};
use crate::{Error, Result, Workspace};

pub struct Spliced {
    /// By package name.
    pub decisions: Vec<Decision>,
    pub held_back: Vec<HeldBack>,
}

/// Updates the active environment's lockfile, with splices where they are safe. `run` carries out
/// the installs that the proof needs, and a dry run makes none. The rest is left to an install.
pub fn update_by_splicing(
    workspace: &Workspace,
    options: &UpdateOptions,
    install: &InstallOptions,
    run: impl Fn(InstallPlan<'_>) -> Result<()>,
) -> Result<Spliced> {
    if options.packages.is_empty() {
        let error = Error::usage("splicing needs the name of a package");
        return Err(error.hint("name the library, as in `spkg update --splice openssl`"));
    }
    // The environment is not locked meanwhile, since the builds may take hours.
    let updated = update::solve(workspace, options)?;
    let (before, mut after) = (updated.before, updated.after);
    let mut planner = Planner::new(&options.packages, &before, options.dry_run);
    let decided = loop {
        let installs = workspace.store()?.installs()?;
        let decide =
            |root: &LockedRoot| planner.decide(&root.concrete, earlier(root, &before), &installs);
        let decided: Vec<_> = after.roots.iter().map(decide).collect::<Result<_>>()?;
        if let Some(all) = decided.into_iter().collect::<Option<Vec<_>>>() {
            break all;
        }
        let wanted = planner.take_wanted();
        run(plan_dependencies(workspace, install, wanted.clone())?)?;
        let installs = workspace.store()?.installs()?;
        if let Some(spec) = wanted
            .iter()
            .find(|it| !installs.is_installed(it.dag_hash()))
        {
            return Err(Error::refused(format!(
                "{} was not installed",
                spec.label()
            )));
        }
    };
    for (root, concrete) in after.roots.iter_mut().zip(decided) {
        root.concrete = concrete;
    }
    if !options.dry_run {
        save(workspace, &before, &after)?;
    }
    let mut decisions = planner.decisions;
    decisions.sort_by(|a, b| a.new.cmp(&b.new));
    Ok(Spliced {
        decisions,
        held_back: updated.held_back,
    })
}

/// What the same root was locked to before.
fn earlier<'a>(root: &LockedRoot, before: &'a Lockfile) -> Option<&'a ConcreteSpec> {
    let mut roots = before.roots.iter();
    let same = roots.find(|old| old.group == root.group && old.spec == root.spec);
    same.map(|old| &old.concrete)
}

fn save(workspace: &Workspace, before: &Lockfile, after: &Lockfile) -> Result<()> {
    let specs = |lockfile: &Lockfile| -> Vec<ConcreteSpec> {
        let roots = lockfile.roots.iter();
        roots.map(|root| root.concrete.clone()).collect()
    };
    workspace.change_environment("update", |environment, transaction| {
        if specs(environment.lockfile()?) != specs(before) {
            let error = Error::refused("the lockfile was changed while the update was building");
            return Err(error.hint("run the update again; what it has built is kept"));
        }
        save_lockfile(workspace, transaction, after.clone())?;
        workspace.update_views_within(transaction)
    })
}
