//! The recipes that specs were solved with, from the git history of their repositories.
//!
//! A lockfile records the commits. Without that record, or if the recipes there do not give a
//! spec's package hash, the history is searched for ones that do.

mod choice;
mod clones;
mod dropped;
mod pins;
mod search;
mod snapshot;

use spkg_env::{Commits, Lockfile};
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

pub(crate) use choice::{for_install, for_specs, pin_recorded};
use clones::Clones;
pub(crate) use dropped::hint as hint_for_dropped;
pub(crate) use pins::take_pinned;
pub(crate) use search::differs;

use crate::{Result, Workspace};

/// Notes in `lockfile` which commits are checked out, for the roots that have just been solved.
pub(crate) fn record(
    workspace: &Workspace,
    lockfile: &mut Lockfile,
    roots: &[ConcreteSpec],
) -> Result<()> {
    if roots.is_empty() {
        return Ok(());
    }
    let clones = Clones::of(workspace)?;
    let heads = clones
        .all()
        .map(|(repository, git)| (repository.namespace.clone(), git.head.clone()));
    let commits: Commits = heads.collect();
    let mut specs = traverse(roots, Order::Pre, DepTypes::ALL);
    // What was reused from the lockfile may need the recipes that it had.
    specs.retain(|spec| !spec.is_external());
    let is_older = |spec: &ConcreteSpec| lockfile.commits_of(spec).is_some_and(|it| *it != commits);
    if specs.iter().any(|spec| is_older(spec)) {
        let recipes = workspace.recipes()?;
        specs.retain(|spec| !(is_older(spec) && differs(spec, recipes)));
    }
    lockfile.record_commits(
        commits,
        specs.iter().map(|it| it.dag_hash().into()).collect(),
    );
    Ok(())
}
