//! `spkg extensions`.

use spkg_core::installed::Selector;
use spkg_core::{Result, Workspace, query};

use crate::listing::Listing;
use crate::output;
use crate::specs::{HashArgs, SpecArgs};

/// List what extends an installed package; without one, the packages that can be extended
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    lengths: HashArgs,
    /// Show dependencies
    #[arg(short, long)]
    deps: bool,
    /// Show prefixes
    #[arg(short, long)]
    paths: bool,
    /// Show the extensions that have recipes, those that are installed, or both
    #[arg(short, long, default_value = "all", value_parser = ["packages", "installed", "all"])]
    show: String,
    #[command(flatten)]
    spec: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if args.spec.is_empty() {
        output::list(query::extendable(workspace.recipes()?), 4);
        return Ok(());
    }
    let extendee = Selector::new(workspace)?.one(&args.spec.parse_one(workspace)?, None)?;
    let (names, installed) = query::extensions(workspace, &extendee.spec)?;
    if args.show != "installed" {
        status!("{} extensions of {}:", names.len(), extendee.spec.label());
        output::list(names, 0);
    }
    if args.show == "packages" {
        return Ok(());
    }
    status!("{} installed:", installed.len());
    let listing = Listing {
        hash_length: args.lengths.length(),
        paths: args.paths,
        dependencies: args.deps,
        ..Listing::default()
    };
    listing.print(&installed, workspace.store()?)
}
