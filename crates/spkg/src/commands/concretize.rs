//! `spkg concretize`.

use std::collections::{BTreeSet, HashSet};

use spkg_core::concretize::{Locking, SolveOptions, lock};
use spkg_core::{Error, Result, Workspace};
use spkg_env::Lockfile;

use crate::solving::{SolveArgs, TestArg, print_tree};

/// Solve the environment's roots and write spack.lock
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Solve every root again, even those that are locked
    #[arg(short, long)]
    force: bool,

    /// Only check that the lockfile is current, and fail if it is not
    #[arg(long, conflicts_with = "force")]
    check: bool,

    /// Include the test dependencies of the roots, or of all packages
    #[arg(long, value_enum)]
    test: Option<TestArg>,

    /// Do not print the specs
    #[arg(short, long)]
    quiet: bool,

    /// Solve at most this many roots at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,

    #[command(flatten)]
    solve: SolveArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    workspace.config()?.warn_of_unused_sections()?;
    if args.check {
        return check(workspace);
    }
    let solve = SolveOptions {
        threads: args.jobs,
        ..args.solve.testing(args.test)
    };
    let locked = lock(
        workspace,
        &solve,
        &Locking {
            force: args.force,
            ..Locking::default()
        },
    )?;
    locked.save_with_views(workspace)?;
    match locked.new_roots.len() {
        _ if args.quiet => {}
        0 => status!("No new specs to concretize"),
        count => {
            status!(
                "Concretized {count} spec{}",
                if count == 1 { "" } else { "s" }
            );
            print_tree(workspace, &locked.new_roots)?;
        }
    }
    Ok(())
}

fn check(workspace: &Workspace) -> Result<()> {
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
    status!("The lockfile is current");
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
