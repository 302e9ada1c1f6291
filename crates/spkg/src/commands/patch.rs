//! `spkg patch`.

use spkg_core::sources::{Goal, SourceOptions};
use spkg_core::{Result, Workspace};

use crate::building::{ChecksumArgs, get_sources};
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
    let options = SourceOptions {
        specs: args.specs.parse(workspace)?,
        solve: args.solve.options(),
        allow_unverified: args.checksum.no_checksum,
        goal: Goal::Patched,
        ..SourceOptions::default()
    };
    get_sources(workspace, &options)
}
