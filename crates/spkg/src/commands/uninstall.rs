//! `spkg uninstall`.

use spkg_core::{Result, Workspace, uninstall};

use crate::removal;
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
    let options = uninstall::Options {
        queries: args.specs.parse(workspace)?,
        all: args.all,
        dependents: args.dependents,
        force: args.force,
        remove_roots: args.remove,
        origin: args.origin,
    };
    let chosen = uninstall::plan(workspace, &options)?;
    removal::confirm(&chosen.plan, args.yes_to_all, workspace)?;
    if uninstall::apply(workspace, &options, &chosen)?.is_empty() {
        status!("There is nothing to uninstall");
    }
    Ok(())
}
