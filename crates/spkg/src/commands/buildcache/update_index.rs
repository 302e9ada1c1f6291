//! `spkg buildcache update-index`

use spkg_cache::Indexed;
use spkg_core::words::counted;
use spkg_core::{Result, Workspace, push};

/// List a cache's specs in its index, so that solves can reuse them
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A mirror, URL or folder
    mirror: String,
    /// The environments whose specs the view lists; by default the active one
    sources: Vec<String>,
    /// Write a view: an index, under this name, of only some environments' specs
    #[arg(short, long, value_name = "VIEW")]
    name: Option<String>,
    /// Also update the list of keys
    #[arg(short, long)]
    keys: bool,
    /// Replace a view that exists, as spkg always does
    #[arg(short, long)]
    force: bool,
    /// Keep the specs that the view lists already
    #[arg(short, long, conflicts_with = "force")]
    append: bool,
    /// Do not ask, as spkg never does here
    #[arg(short, long)]
    yes_to_all: bool,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let options = push::IndexOptions {
        mirror: args.mirror,
        view: args.name,
        environments: args.sources,
        append: args.append,
        keys: args.keys,
    };
    report(&push::update_index(workspace, &options)?);
    Ok(())
}

pub(crate) fn report(indexed: &Indexed) {
    for error in &indexed.skipped {
        warning!("left out of the index: {error}");
    }
    status!("The index lists {}", counted(indexed.specs, "spec"));
}
