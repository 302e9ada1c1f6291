//! `spkg buildcache`

mod keys;
mod list;
mod push;
mod update_index;

use anyhow::Result;

use crate::session::Session;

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

pub(crate) fn run(args: Args, session: &Session) -> Result<()> {
    match args.action {
        Action::Keys(args) => keys::run(args, session),
        Action::List(args) => list::run(args, session),
        Action::Push(args) => push::run(args, session),
        Action::UpdateIndex(args) => update_index::run(args, session),
    }
}
