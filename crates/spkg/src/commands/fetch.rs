//! `spkg fetch`.

use spkg_core::{Result, Workspace};
use spkg_spec::{DepTypes, Order, traverse};

use crate::building::{ChecksumArgs, targets, with_sources};
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Download sources into the source cache; without specs, those of the whole environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Also fetch all dependencies
    #[arg(short = 'D', long)]
    dependencies: bool,

    /// Fetch the specs and their dependencies, but only those that are not installed
    #[arg(short, long)]
    missing: bool,

    #[command(flatten)]
    checksum: ChecksumArgs,

    #[command(flatten)]
    solve: SolveArgs,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut specs = targets(workspace, &args.specs, &args.solve)?;
    if args.dependencies || args.missing {
        specs = traverse(&specs, Order::Post, DepTypes::ALL)
            .into_iter()
            .cloned()
            .collect();
    }
    if args.missing {
        let installs = workspace.store()?.installs()?;
        specs.retain(|spec| !installs.is_installed(spec.dag_hash()));
    }
    with_sources(
        workspace,
        &specs,
        args.checksum,
        |builder, spec, progress| {
            builder.fetch(spec, progress)?;
            Ok(format!("Fetched {}@{}", spec.name, spec.version))
        },
    )
}
