//! `spkg buildcache list`

use spkg_cache::Patience;
use spkg_core::installed::provides;
use spkg_core::words::counted;
use spkg_core::{Result, Workspace};
use spkg_spec::{Arch, Name, Spec};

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
    let (queries, host) = (args.specs.parse(workspace)?, workspace.host()?);
    let catalog = workspace.open_cached_specs(Patience::Full)?;
    let runs_here = |arch: &Arch| {
        args.allarch
            || arch.platform == host.platform
                && arch.os == host.os
                && host.target.can_run(&arch.target)
    };
    let mut names = catalog.names();
    // Any other name may be a virtual, for which every package has to be looked at.
    let known = |query: &Spec| query.name.clone().filter(|name| names.contains(name));
    if let Some(named) = queries.iter().map(known).collect::<Option<Vec<Name>>>() {
        names.retain(|name| named.is_empty() || named.contains(name));
    }
    let (mut specs, provides) = (Vec::new(), provides(workspace));
    for name in names {
        specs.extend(catalog.named(&name, &runs_here)?);
    }
    specs.retain(|spec| {
        queries.is_empty() || queries.iter().any(|it| spec.satisfies_with(it, &provides))
    });
    specs.sort_unstable();
    if specs.is_empty() && !args.allarch && !catalog.is_empty() {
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
