//! `spkg maintainers`.

use std::collections::BTreeSet;

use spkg_core::{Result, Workspace, query};

use crate::failure::Exit;
use crate::output;

/// List who looks after recipes; the status is 1 if the list is empty
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// List the packages that have maintainers
    #[arg(long, conflicts_with_all = ["unmaintained", "by_user"])]
    maintained: bool,
    /// List the packages that have none
    #[arg(long, conflicts_with = "by_user")]
    unmaintained: bool,
    /// Print a line for each package, or for each user
    #[arg(short, long)]
    all: bool,
    /// The names are users, whose packages are listed
    #[arg(long)]
    by_user: bool,
    /// Packages, or users
    #[arg(required_unless_present_any = ["maintained", "unmaintained", "all"])]
    names: Vec<String>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut table = match args.by_user {
        true => query::maintained_by(workspace.recipes()?, &args.names)?,
        false => query::maintainers(workspace.recipes()?, &args.names)?,
    };
    table.retain(|_, names| names.is_empty() == args.unmaintained);
    if args.maintained || args.unmaintained {
        output::list(table.keys(), 0);
    } else if args.all {
        (table.iter()).for_each(|(key, names)| outln!("{key}: {}", names.join(", ")));
    } else {
        output::list(BTreeSet::from_iter(table.values().flatten()), 0);
    }
    table.keys().next().map(drop).ok_or(Exit(1).into())
}
