//! `spkg test-env`.

use spkg_core::{Result, Workspace, testing};

use super::build_env;

/// Run a command in the environment of a spec's stand-alone tests, or print that environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    shared: build_env::Args,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    build_env::run_with(args.shared, workspace, testing::variables)
}
