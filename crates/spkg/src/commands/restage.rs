//! `spkg restage`.

use spkg_core::sources::{Goal, SourceOptions};
use spkg_core::{Result, Workspace};

use crate::building::get_sources;

/// Unpack sources anew, dropping all changes that were made in their stages
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Specs, such as `hdf5@1.14 +mpi`
    #[arg(value_name = "SPEC", required = true, trailing_var_arg = true)]
    specs: Vec<String>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let options = SourceOptions {
        specs: workspace.parse_specs(&args.specs)?,
        goal: Goal::Restaged,
        ..SourceOptions::default()
    };
    get_sources(workspace, &options)
}
