//! Writing the lockfile, and checking that it is current.

use std::collections::{BTreeSet, HashSet};

use spkg_config::Transaction;
use spkg_env::Lockfile;
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec, reachable};

use crate::concretize::{Locked, Locking, SolveOptions, lock};
use crate::words::brief;
use crate::workspace::past_recipes;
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

/// The locked roots that satisfy a query or, unless `only_roots`, need something that does. With no
/// query, all of them. Unless `several`, no query may pick more than one.
pub fn plan_unlock(
    workspace: &Workspace,
    queries: &[Spec],
    only_roots: bool,
    several: bool,
) -> Result<Vec<ConcreteSpec>> {
    let lockfile = workspace.require_environment("deconcretize")?.lockfile()?;
    let roots = BTreeSet::from_iter(lockfile.roots.iter().map(|root| &root.concrete));
    if queries.is_empty() {
        return Ok(roots.into_iter().cloned().collect());
    }
    let followed = if only_roots {
        DepTypes::empty()
    } else {
        DepTypes::ALL
    };
    let mut picked = BTreeSet::new();
    for query in queries {
        let mut found = roots.clone();
        found.retain(|root| {
            (root.traverse(Order::Pre, followed).iter()).any(|it| it.satisfies(query))
        });
        if found.is_empty() {
            let news = format_args!("no locked spec matches `{query}`");
            workspace.reporter().warn(news);
        } else if found.len() > 1 && !several {
            let reason = format!("`{query}` matches several roots:\n{}", brief(found));
            return Err(Error::refused(reason).hint("be more specific, or pass `--all`"));
        }
        picked.extend(found);
    }
    Ok(picked.into_iter().cloned().collect())
}

/// Takes these roots out of the lockfile. The manifest keeps them, and the views stay as they are.
pub fn unlock(workspace: &Workspace, roots: &[ConcreteSpec]) -> Result<()> {
    let roots: HashSet<_> = roots.iter().collect();
    workspace.change_environment("deconcretize", |environment, transaction| {
        let mut lockfile = environment.lockfile()?.clone();
        lockfile
            .roots
            .retain(|root| !roots.contains(&root.concrete));
        save_lockfile(workspace, transaction, lockfile)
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
    let is_missing =
        |spec: &&ConcreteSpec| !spec.is_external() && !installs.is_installed(spec.dag_hash());
    let roots = lockfile.roots.iter().map(|root| &root.concrete);
    let missing = reachable(roots.filter(is_missing), |spec| {
        let dependencies = spec.dependencies.iter().map(|edge| &edge.spec);
        dependencies.filter(is_missing)
    });
    let mut builds = Vec::new();
    for spec in missing {
        if past_recipes::differs(spec, workspace.recipes()?)
            && !binaries.has(spec).map_err(Error::from)?
        {
            builds.push(spec);
        }
    }
    let mut changed = BTreeSet::new();
    if !builds.is_empty() {
        let recipes = past_recipes::for_specs(workspace, builds.iter().copied())?;
        for spec in builds {
            if spkg_build::has_changed(spec, recipes.of(spec))? {
                changed.insert(spec.name.as_str());
            }
        }
    }
    Ok(changed)
}
