//! `spkg buildcache list`

use spkg_core::query::{Cached, cached};
use spkg_core::words::counted;
use spkg_core::{Result, Workspace};

use crate::listing::Listing;
use crate::output;
use crate::specs::SpecArgs;

/// List the specs in the indexes of the binary mirrors
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Show the start of each hash
    #[arg(short, long)]
    long: bool,
    /// Show whole hashes
    #[arg(short = 'L', long)]
    very_long: bool,
    /// Show each package's repository
    #[arg(short = 'N', long)]
    namespaces: bool,
    /// Show variants
    #[arg(short, long)]
    variants: bool,
    /// Include specs that this machine cannot run
    #[arg(short, long)]
    allarch: bool,
    #[command(flatten)]
    specs: SpecArgs,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let Cached { specs, any_listed } =
        cached(workspace, &args.specs.parse(workspace)?, args.allarch)?;
    if specs.is_empty() && !args.allarch && any_listed {
        status!("0 cached builds for this machine; `--allarch` lists those for others");
    } else if specs.is_empty() || output::is_terminal() {
        status!("{}", counted(specs.len(), "cached build"));
    }
    let format = format!(
        "{}{{name}}{{@version}}{}",
        if args.namespaces { "{namespace}." } else { "" },
        if args.variants { "{variants}" } else { "" }
    );
    let listing = Listing {
        format: &format,
        hash_length: args
            .very_long
            .then_some(usize::MAX)
            .or(args.long.then_some(7)),
        ..Listing::default()
    };
    listing.print(&specs, workspace.store()?)
}
