//! `spkg uninstall`.

use std::collections::HashSet;

use spkg_core::installed::{Selector, specs_of};
use spkg_core::words::brief;
use spkg_core::{Error, Result, Workspace};
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};
use spkg_store::{Installs, State};

use crate::removal::{self, User};
use crate::specs::SpecArgs;

/// Remove installed packages
#[derive(Debug, clap::Args)]
#[command(mut_arg("specs", |arg| arg.required_unless_present("all")))]
pub(crate) struct Args {
    /// Remove every match of each spec; with no spec, everything (of the active environment)
    #[arg(short, long)]
    all: bool,

    /// Also remove the packages that depend on them
    #[arg(short = 'R', long)]
    dependents: bool,

    /// Remove them even if packages or environments need them
    #[arg(short, long)]
    force: bool,

    /// Also remove them from the active environment's manifest and lockfile
    #[arg(long)]
    remove: bool,

    /// Only records of this origin, such as `external-db`
    #[arg(long)]
    origin: Option<String>,

    /// Do not ask
    #[arg(short, long)]
    yes_to_all: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if args.remove {
        workspace.require_environment("uninstall --remove")?;
    }
    workspace.store()?.repair()?;
    let installs = workspace.store()?.installs()?;
    let selector = Selector::new(workspace)?.accepting(|install| {
        let is_own = install.upstream.is_none() && install.state != State::Missing;
        is_own && (args.origin.is_none() || install.origin == args.origin)
    });
    let mut chosen = specs_of(selector.each(&args.specs.parse(workspace)?, args.all)?);
    if args.dependents {
        chosen.extend(specs_of(installs.dependents(&chosen)?));
        chosen.sort();
    }
    let doomed = match args.force {
        true => chosen.clone(),
        false => without_what_is_needed(&args, &chosen, &installs, workspace)?,
    };
    if doomed.is_empty() {
        status!("There is nothing to uninstall");
    } else {
        removal::carry_out(workspace, &doomed, args.force, args.yes_to_all)?;
    }
    if args.remove {
        remove_roots(&chosen, workspace)?;
    }
    workspace.update_views()
}

/// Refuses if anything else needs one of `chosen`. To clear out an environment, or to take a root
/// out of it, is no reason to refuse: what others need then just stays.
fn without_what_is_needed(
    args: &Args,
    chosen: &[ConcreteSpec],
    installs: &Installs,
    workspace: &Workspace,
) -> Result<Vec<ConcreteSpec>> {
    let clears_environment = args.specs.is_empty() && workspace.environment()?.is_some();
    let dependents = specs_of(installs.dependents(chosen)?);
    let mut kept: Vec<&ConcreteSpec> = dependents.iter().collect();
    let users = removal::users(workspace)?;
    for user in &users {
        let needed = needed_by(user, chosen);
        let (name, list) = (&user.name, brief(needed.iter().copied()));
        if needed.is_empty() {
            continue;
        } else if clears_environment || args.remove {
            status!("Keeping what the environment `{name}` needs:\n{list}");
            kept.extend(user.lockfile.specs());
        } else {
            return Err(Error::refused(format!("the environment `{name}` needs:\n{list}")).hint(format!("`spkg -e {name} uninstall` removes them from there, and `--force` from anywhere")));
        }
    }
    let for_environments: HashSet<_> = kept[dependents.len()..].iter().copied().collect();
    let others: Vec<_> = dependents
        .iter()
        .filter(|spec| !for_environments.contains(spec))
        .collect();
    if !others.is_empty() && !clears_environment {
        return Err(Error::refused(format!(
            "other installed packages depend on what is to be removed:\n{}",
            brief(others)
        ))
        .hint("`--dependents` removes them too"));
    } else if !others.is_empty() {
        status!(
            "Keeping what these packages outside the environment need:\n{}",
            brief(others)
        );
    }
    let kept: HashSet<_> = traverse(kept, Order::Pre, DepTypes::LINK_RUN)
        .into_iter()
        .collect();
    Ok(chosen
        .iter()
        .filter(|spec| !kept.contains(spec))
        .cloned()
        .collect())
}

fn needed_by<'a>(user: &User, chosen: &'a [ConcreteSpec]) -> Vec<&'a ConcreteSpec> {
    let locked: HashSet<_> = user.lockfile.specs().into_iter().collect();
    chosen.iter().filter(|spec| locked.contains(spec)).collect()
}

fn remove_roots(chosen: &[ConcreteSpec], workspace: &Workspace) -> Result<()> {
    let environment = workspace.require_environment("uninstall --remove")?;
    let roots = environment
        .lockfile()?
        .roots
        .iter()
        .filter(|root| chosen.contains(&root.concrete));
    let queries: Vec<_> = roots.map(|root| root.concrete.to_hash_spec()).collect();
    if queries.is_empty() {
        return Ok(());
    }
    for spec in environment.remove(spkg_env::ROOTS, &queries)? {
        status!(
            "Removed {spec} from {}",
            environment.manifest_path().display()
        );
    }
    workspace
        .require_environment("uninstall --remove")?
        .prune_lockfile()?;
    Ok(())
}
