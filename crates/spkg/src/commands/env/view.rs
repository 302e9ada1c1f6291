//! `spkg env view`.

use std::path::PathBuf;

use spkg_core::{Result, Workspace, environments};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Bring every view up to date
    Regenerate,
    /// Keep a default view, or move it
    Enable {
        /// Its folder [default: .spack-env/view in the environment]
        path: Option<PathBuf>,
    },
    /// Delete the default view, and keep none
    Disable,
}

pub(super) fn run(args: &Args, workspace: &Workspace) -> Result<()> {
    workspace.require_environment("env view")?;
    match &args.action {
        Action::Regenerate => workspace.regenerate_views(),
        Action::Enable { path } => environments::enable_view(workspace, path.as_deref()),
        Action::Disable => environments::disable_view(workspace),
    }
}
