//! `spkg patch`.

use spkg_core::{Result, Workspace};

use crate::building::{ChecksumArgs, targets, with_sources};
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Download, unpack and patch sources; without specs, those of the whole environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    checksum: ChecksumArgs,

    #[command(flatten)]
    solve: SolveArgs,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let specs = targets(workspace, &args.specs, &args.solve)?;
    with_sources(
        workspace,
        &specs,
        args.checksum,
        |builder, spec, progress| {
            let stage = builder.patch(spec, progress)?;
            Ok(format!("Patched {} in {}", spec.name, stage.display()))
        },
    )
}
