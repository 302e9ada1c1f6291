//! `spkg fetch`.

use spkg_core::sources::SourceOptions;
use spkg_core::{Result, Workspace};

use crate::building::{ChecksumArgs, get_sources};
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Download sources into the source cache; without specs, those of the whole environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Also fetch all dependencies
    #[arg(short = 'D', long)]
    dependencies: bool,

    /// Fetch the specs and their dependencies, but only those that are not installed
    #[arg(short, long)]
    missing: bool,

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
        dependencies: args.dependencies || args.missing,
        skip_installed: args.missing,
        ..SourceOptions::default()
    };
    get_sources(workspace, &options)
}
