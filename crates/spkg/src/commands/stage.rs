//! `spkg stage`.

use std::path::PathBuf;

use spkg_core::sources::{Goal, SourceOptions};
use spkg_core::{Result, Workspace};

use crate::building::{ChecksumArgs, get_sources};
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Download and unpack sources; without specs, those of the whole environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Unpack into this new folder, and not into the spec's stage
    #[arg(short, long, value_name = "DIR")]
    path: Option<PathBuf>,

    /// Leave out the packages that satisfy this spec
    #[arg(short, long, value_name = "SPEC")]
    exclude: Vec<String>,

    /// Leave out the packages that are installed
    #[arg(short, long)]
    skip_installed: bool,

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
        excluded: workspace.parse_specs(&args.exclude)?,
        skip_installed: args.skip_installed,
        goal: Goal::Staged(args.path),
        ..SourceOptions::default()
    };
    get_sources(workspace, &options)
}
