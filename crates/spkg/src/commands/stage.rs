//! `spkg stage`.

use std::path::PathBuf;

use spkg_core::sources::{Goal, SourceOptions};
use spkg_core::{Result, Workspace};

use crate::building::{SourceArgs, get_sources};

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
    sources: SourceArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let common = args.sources.options(workspace)?;
    let options = SourceOptions {
        excluded: workspace.parse_specs(&args.exclude)?,
        skip_installed: args.skip_installed,
        goal: Goal::Staged(args.path),
        ..common
    };
    get_sources(workspace, &options)
}
