//! `spkg deconcretize`.

use spkg_core::words::brief;
use spkg_core::{Result, Workspace, environments};

use crate::output;
use crate::specs::SpecArgs;

/// Take the roots that are or need these specs out of spack.lock, so that they are solved again
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Match only the roots themselves, and not what they need
    #[arg(long)]
    root: bool,
    /// Take every root that matches; without specs, all roots
    #[arg(short, long, required_unless_present = "specs")]
    all: bool,
    /// Do not ask
    #[arg(short, long)]
    yes_to_all: bool,
    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let queries = args.specs.parse(workspace)?;
    let roots = environments::plan_unlock(workspace, &queries, args.root, args.all)?;
    if roots.is_empty() {
        return Ok(());
    }
    status!("These will be deconcretized:\n{}", brief(&roots));
    output::confirm("Do you want to proceed?", args.yes_to_all)?;
    environments::unlock(workspace, &roots)
}
