//! `spkg buildcache`

use spkg_core::{Result, Workspace};

mod keys;
mod list;
mod push;
mod update_index;

/// Push to binary caches, and see what they hold
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Keys(keys::Args),
    List(list::Args),
    #[command(alias = "create")]
    Push(push::Args),
    #[command(alias = "rebuild-index")]
    UpdateIndex(update_index::Args),
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Keys(args) => keys::run(args, workspace),
        Action::List(args) => list::run(args, workspace),
        Action::Push(args) => push::run(args, workspace),
        Action::UpdateIndex(args) => update_index::run(args, workspace),
    }
}
