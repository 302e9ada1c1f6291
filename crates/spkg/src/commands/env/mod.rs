//! `spkg env`.

mod activate;
mod create;
mod generate;
mod generations;
mod manage;
mod view;

use spkg_core::settings::Files::Manifest;
use spkg_core::{Result, Workspace};

use super::config::formats;
use crate::shell::ShellArgs;

/// Manage environments
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Make an environment
    Create(create::Args),
    /// Use an environment in this shell
    Activate(activate::Args),
    /// Stop using the active environment in this shell
    Deactivate(ShellArgs),
    /// Say which environment is active
    #[command(visible_alias = "st")]
    Status,
    /// List the named environments
    #[command(visible_alias = "ls")]
    List,
    /// Delete named environments; what they installed stays
    #[command(visible_alias = "rm")]
    Remove(manage::Remove),
    /// Give a named environment another name
    #[command(visible_alias = "mv")]
    Rename(manage::Rename),
    /// Give a name to the environment in a folder
    Track(manage::Track),
    /// Take away a name that `track` gave; the folder stays
    Untrack(manage::Remove),
    /// List the generations: each state that has been installed, and what it changed
    History(generations::History),
    /// Compare two generations or lockfiles: what is updated, and what is rebuilt and why
    Diff(generations::Diff),
    /// Restore the manifest, lockfile, views and modules of a generation, with no build and no solve
    Rollback(generations::Rollback),
    /// Manage the folders that merge what is installed
    View(view::Args),
    /// Write a script that loads the modules of the roots
    Loads(generate::Loads),
    /// Write a Makefile that installs the lockfile, with a target for each package
    Depfile(generate::Depfile),
    /// Rewrite an environment's manifest in today's format, and keep a backup
    Update(formats::Args),
    /// Restore the manifest that `env update` kept as a backup
    Revert(formats::Args),
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Create(args) => create::run(&args, workspace),
        Action::Activate(args) => activate::activate(&args, workspace),
        Action::Deactivate(shell) => activate::deactivate(shell, workspace),
        Action::Status => manage::status(workspace),
        Action::List => manage::list(workspace),
        Action::Remove(args) => manage::remove(&args, workspace),
        Action::Rename(args) => manage::rename(&args, workspace),
        Action::Track(args) => manage::track(&args, workspace),
        Action::Untrack(args) => manage::untrack(&args, workspace),
        Action::History(args) => generations::history(&args, workspace),
        Action::Diff(args) => generations::diff(&args, workspace),
        Action::Rollback(args) => generations::rollback(&args, workspace),
        Action::Update(args) => formats::update(Manifest(&args.name), args.yes_to_all, workspace),
        Action::Revert(args) => formats::revert(Manifest(&args.name), args.yes_to_all, workspace),
        Action::Loads(args) => generate::loads(&args, workspace),
        Action::Depfile(args) => generate::depfile(args, workspace),
        Action::View(args) => view::run(&args, workspace),
    }
}
