//! Moving locked packages to what would be chosen now.

use spkg_env::{Change, Lockfile};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, Version, traverse};

use crate::concretize::{Locking, ReusePolicy, SolveOptions, Tested, lock};
use crate::environments::save_lockfile;
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Default)]
pub struct UpdateOptions {
    /// Packages or virtuals. With none, everything is chosen anew.
    pub packages: Vec<Name>,
    /// Leave the lockfile as it is.
    pub dry_run: bool,
    /// Allow deprecated versions.
    pub deprecated: bool,
    /// Whose test dependencies to include.
    pub tests: Option<Tested>,
}

/// The lockfile on both sides of an update.
pub struct Updated {
    pub before: Lockfile,
    pub after: Lockfile,
    pub held_back: Vec<HeldBack>,
}

/// A named package that did not reach the version which its recipe prefers.
pub struct HeldBack {
    pub locked: ConcreteSpec,
    pub best: Version,
}

impl Updated {
    pub fn changes(&self) -> Vec<Change<'_>> {
        self.after.changes_since(&self.before)
    }
}

/// Updates the active environment's lockfile. Its views change once that is installed.
pub fn update(workspace: &Workspace, options: &UpdateOptions) -> Result<Updated> {
    if options.dry_run {
        return solve(workspace, options);
    }
    workspace.change_environment("update", |_, transaction| {
        let updated = solve(workspace, options)?;
        save_lockfile(workspace, transaction, updated.after.clone())?;
        workspace.update_views_within(transaction)?;
        Ok(updated)
    })
}

pub(crate) fn solve(workspace: &Workspace, options: &UpdateOptions) -> Result<Updated> {
    let before = workspace.require_environment("update")?.lockfile()?.clone();
    for name in &options.packages {
        ensure_locked(name, &before)?;
    }
    // Reuse would bring back the installed version, which is the one to get away from.
    let solve = SolveOptions {
        reuse: Some(ReusePolicy::Nothing),
        deprecated: options.deprecated,
        tests: options.tests,
        ..SolveOptions::default()
    };
    let locking = Locking {
        force: options.packages.is_empty(),
        renewed: &options.packages,
        ..Locking::default()
    };
    let after = lock(workspace, &solve, &locking)?.lockfile;
    let mut held_back = Vec::new();
    for name in &options.packages {
        held_back.extend(lag_of(name, &after, workspace)?);
    }
    Ok(Updated {
        before,
        after,
        held_back,
    })
}

/// The specs that are the environment's own, and not only those of one that it includes.
fn own_specs(lockfile: &Lockfile) -> Vec<&ConcreteSpec> {
    let roots = lockfile.roots.iter().map(|root| &root.concrete);
    traverse(roots, Order::Pre, DepTypes::ALL)
}

fn ensure_locked(name: &str, lockfile: &Lockfile) -> Result<()> {
    let specs = own_specs(lockfile);
    let edges = specs.iter().flat_map(|spec| &spec.dependencies);
    let virtuals = edges.flat_map(|edge| &edge.virtuals);
    let known = specs.iter().map(|spec| &spec.name).chain(virtuals);
    let known: Vec<_> = known.map(Name::as_str).collect();
    let hint = if known.contains(&name) {
        return Ok(());
    } else if lockfile.specs().iter().any(|spec| spec.name == name) {
        "it belongs to an included environment; update it there".to_owned()
    } else if known.is_empty() {
        "run `spkg concretize` first".to_owned()
    } else if name.contains(['@', '+', '~', '%', '^', '=']) {
        "give only the name; to ask for a version or variant, change the manifest".to_owned()
    } else if let Some(near) = spkg_spec::near_match(name, known) {
        format!("did you mean `{near}`?")
    } else {
        "`spkg find -c` lists what is locked".to_owned()
    };
    Err(Error::refused(format!("the lockfile has no package `{name}`")).hint(hint))
}

fn lag_of(name: &str, lockfile: &Lockfile, workspace: &Workspace) -> Result<Option<HeldBack>> {
    let specs = own_specs(lockfile);
    let copies = specs.iter().filter(|spec| spec.name == name);
    let Some(locked) = copies.max_by_key(|spec| &spec.version) else {
        return Ok(None);
    };
    let recipe = workspace.recipes()?.of_node(locked)?;
    let releases = recipe
        .versions
        .iter()
        .filter(|it| !it.deprecated && it.checksummed);
    let best = releases.max_by_key(|it| (it.preferred, &it.version));
    let best = best.filter(|it| it.version > locked.version && !locked.is_external());
    Ok(best.map(|best| HeldBack {
        locked: (*locked).clone(),
        best: best.version.clone(),
    }))
}
