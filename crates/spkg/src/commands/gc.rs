//! `spkg gc`.

use std::collections::HashSet;

use spkg_core::installed::{Selector, locked_hashes, specs_of};
use spkg_core::{Result, Workspace};
use spkg_env::Lockfile;
use spkg_modules::{Kind, ModuleSet};
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};
use spkg_store::{Installs, State};

use crate::removal;
use crate::specs::SpecArgs;

/// Remove the packages that nothing needs any more
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Remove even explicit packages, unless some environment needs them
    #[arg(short = 'E', long)]
    except_any_environment: bool,

    /// As `-E`, and also keep what the environment in this folder needs (repeatable)
    #[arg(short = 'e', long, value_name = "ENV")]
    except_environment: Vec<String>,

    /// Keep what was needed only to build
    #[arg(short = 'b', long)]
    keep_build_dependencies: bool,

    /// Do not ask
    #[arg(short, long)]
    yes_to_all: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    workspace.store()?.repair()?;
    let installs = workspace.store()?.installs()?;
    let types = match args.keep_build_dependencies {
        true => DepTypes::LINK_RUN | DepTypes::BUILD,
        false => DepTypes::LINK_RUN,
    };
    let mut doomed = specs_of(installs.unneeded(&kept(&args, &installs, workspace)?, types)?);
    if !args.specs.is_empty() {
        let matching =
            specs_of(Selector::everywhere(workspace).any(&args.specs.parse(workspace)?)?);
        // Garbage that stays for not matching still needs its dependencies.
        let staying: Vec<_> = doomed
            .extract_if(.., |spec| !matching.contains(spec))
            .collect();
        let needed: HashSet<_> = traverse(&staying, Order::Pre, DepTypes::LINK_RUN)
            .into_iter()
            .collect();
        doomed.retain(|spec| !needed.contains(spec));
    }
    if doomed.is_empty() {
        status!("There are no unused packages");
        return Ok(());
    }
    doomed.sort();
    removal::carry_out(workspace, &doomed, false, args.yes_to_all)?;
    workspace.update_views()
}

/// The specs that stay, with all that they need.
fn kept(args: &Args, installs: &Installs, workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
    let roots = |lockfile: &Lockfile| -> Vec<_> {
        lockfile
            .all_roots()
            .iter()
            .map(|root| root.concrete.clone())
            .collect()
    };
    let only_environments = args.except_any_environment || !args.except_environment.is_empty();
    let mut kept = Vec::new();
    for user in removal::users(workspace)? {
        kept.extend(roots(&user.lockfile));
    }
    for name in &args.except_environment {
        kept.extend(roots(
            workspace
                .open_environment(workspace.find_environment(name)?)?
                .lockfile()?,
        ));
    }
    let mut limit = None;
    if let Some(environment) = workspace.environment()? {
        let groups = environment.groups()?;
        let is_wanted = |group: &str| groups.iter().all(|own| own.name != group || own.explicit);
        let locked = environment.lockfile()?.all_roots().into_iter();
        kept.extend(
            locked
                .filter(|root| is_wanted(&root.group))
                .map(|root| root.concrete.clone()),
        );
        if !only_environments {
            status!(
                "Collecting only within the environment `{}`",
                environment.name()?
            );
            limit = Some(locked_hashes(environment)?);
        }
    }
    let own = installs
        .of_tree(None)?
        .into_iter()
        .filter(|install| match install.state {
            State::Deprecated => true,
            _ if only_environments => false,
            state => {
                let is_outside = limit
                    .as_ref()
                    .is_some_and(|hashes| !hashes.contains(install.spec.dag_hash()));
                install.explicit || (is_outside && state == State::Installed)
            }
        });
    kept.extend(specs_of(own));
    kept.extend(hierarchy_openers(&kept, workspace)?);
    Ok(kept)
}

/// A compiler is only a build dependency, but in an Lmod tree its module is the way to the modules
/// of all that it built.
fn hierarchy_openers(kept: &[ConcreteSpec], workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
    let mut openers = Vec::new();
    let sets = ModuleSet::enabled(workspace.config()?)?;
    for mut set in sets.into_iter().filter(|set| set.kind == Kind::Lmod) {
        // A view moves no module, and would need its environment.
        set.use_view = None;
        workspace.with_modules(&set, |modules| {
            for spec in traverse(kept, Order::Pre, DepTypes::LINK_RUN) {
                openers.extend(modules.unlockers(spec)?);
            }
            Ok(())
        })?;
    }
    Ok(openers)
}
