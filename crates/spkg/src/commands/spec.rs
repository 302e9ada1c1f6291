//! `spkg spec`.

use spkg_core::concretize::{Locking, preview};
use spkg_core::{Result, Workspace};

use crate::solving::{DisplayArgs, SolveArgs};
use crate::specs::SpecArgs;

/// Show what would be installed for some specs, or for the environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    display: DisplayArgs,

    /// Solve the environment's roots again, even those that are locked
    #[arg(short, long)]
    force: bool,

    #[command(flatten)]
    specs: SpecArgs,

    #[command(flatten)]
    solve: SolveArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let locking = Locking {
        force: args.force,
        ..Locking::default()
    };
    let specs = args.specs.parse(workspace)?;
    let solved = preview(workspace, &specs, &args.solve.options(), &locking)?;
    args.display.print(workspace, &solved.roots)
}
