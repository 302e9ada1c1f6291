//! `spkg patch`.

use spkg_core::sources::{Goal, SourceOptions};
use spkg_core::{Result, Workspace};

use crate::building::{SourceArgs, get_sources};

/// Download, unpack and patch sources; without specs, those of the whole environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    sources: SourceArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let common = args.sources.options(workspace)?;
    let options = SourceOptions {
        goal: Goal::Patched,
        ..common
    };
    get_sources(workspace, &options)
}
