//! `spkg unload`.

use spkg_core::{Result, Workspace, load};

use crate::shell::ShellArgs;
use crate::specs::SpecArgs;

/// Take loaded packages out of this shell's environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    shell: ShellArgs,

    /// Unload everything, which is also what naming no spec does
    #[arg(short, long, conflicts_with = "specs")]
    all: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let changes = load::unload(workspace, &args.specs.parse(workspace)?)?;
    out!(
        "{}",
        changes.script(args.shell.require("unload")?, workspace.variables()?)?
    );
    Ok(())
}
