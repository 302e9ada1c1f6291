//! `spkg spec`.

use anyhow::Result;

use crate::concretize::{DisplayArgs, Locking, SolveArgs, preview};
use crate::session::{Session, SpecArgs};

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

pub(crate) fn run(args: Args, session: &Session) -> Result<()> {
    let locking = Locking {
        force: args.force,
        ..Locking::default()
    };
    args.display.print(
        session,
        &preview(session, &args.specs, &args.solve, &locking)?.roots,
    )
}
