//! `spkg fetch`.

use spkg_core::sources::SourceOptions;
use spkg_core::{Result, Workspace};

use crate::building::{SourceArgs, get_sources};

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
    sources: SourceArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let common = args.sources.options(workspace)?;
    let options = SourceOptions {
        dependencies: args.dependencies || args.missing,
        skip_installed: args.missing,
        ..common
    };
    get_sources(workspace, &options)
}
