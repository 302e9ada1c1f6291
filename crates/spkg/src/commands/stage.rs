//! `spkg stage`.

use std::path::PathBuf;

use spkg_core::{Error, Result, Workspace};

use crate::building::{ChecksumArgs, targets, with_sources};
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Download and unpack sources; without specs, those of the whole environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Unpack into this new folder, and not into the spec's stage
    #[arg(short, long, value_name = "DIR")]
    path: Option<PathBuf>,

    /// Leave out the packages that satisfy this spec
    #[arg(short, long, value_name = "SPEC")]
    exclude: Vec<String>,

    /// Leave out the packages that are installed
    #[arg(short, long)]
    skip_installed: bool,

    #[command(flatten)]
    checksum: ChecksumArgs,

    #[command(flatten)]
    solve: SolveArgs,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut specs = targets(workspace, &args.specs, &args.solve)?;
    let excluded = workspace.parse_specs(&args.exclude)?;
    specs.retain(|spec| !excluded.iter().any(|excluded| spec.satisfies(excluded)));
    if args.skip_installed {
        let installs = workspace.store()?.installs()?;
        specs.retain(|spec| !installs.is_installed(spec.dag_hash()));
    }
    if args.path.is_some() && specs.len() > 1 {
        return Err(Error::usage("`--path` takes the sources of one spec"));
    }
    let folder = args.path.map(std::path::absolute).transpose()?;
    with_sources(
        workspace,
        &specs,
        args.checksum,
        |builder, spec, progress| {
            let stage = builder.stage(spec, folder.as_deref(), progress)?;
            Ok(format!("Staged {} in {}", spec.name, stage.display()))
        },
    )
}
