//! `spkg buildcache`

use spkg_core::{Result, Workspace};

mod check;
mod check_index;
mod download;
mod install;
mod keys;
mod list;
mod migrate;
mod prune;
mod push;
mod save_specfile;
mod sync;
mod update_index;

pub(super) use update_index::report as report_index;

/// Push to binary caches, see what they hold, and look after them
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Check(check::Args),
    CheckIndex(check_index::Args),
    Download(download::Args),
    Install(install::Args),
    Keys(keys::Args),
    List(list::Args),
    Migrate(migrate::Args),
    Prune(prune::Args),
    #[command(alias = "create")]
    Push(push::Args),
    SaveSpecfile(save_specfile::Args),
    Sync(sync::Args),
    #[command(alias = "rebuild-index")]
    UpdateIndex(update_index::Args),
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Check(args) => check::run(args, workspace),
        Action::CheckIndex(args) => check_index::run(args, workspace),
        Action::Download(args) => download::run(args, workspace),
        Action::Install(args) => install::run(args, workspace),
        Action::Keys(args) => keys::run(args, workspace),
        Action::List(args) => list::run(args, workspace),
        Action::Migrate(args) => migrate::run(args, workspace),
        Action::Prune(args) => prune::run(args, workspace),
        Action::Push(args) => push::run(args, workspace),
        Action::SaveSpecfile(args) => save_specfile::run(args, workspace),
        Action::Sync(args) => sync::run(args, workspace),
        Action::UpdateIndex(args) => update_index::run(args, workspace),
    }
}
