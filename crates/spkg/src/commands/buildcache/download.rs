//! `spkg buildcache download`

use std::path::PathBuf;

use spkg_core::{Error, Result, Workspace, caches};

/// Save the archive and the description of a cached spec, each under its checksum
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The spec
    #[arg(short, long)]
    spec: String,
    /// The folder to save them in
    #[arg(short, long, value_name = "DIR")]
    path: PathBuf,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let [query] = &workspace.parse_specs(&[args.spec])?[..] else {
        return Err(Error::usage("`--spec` takes one spec"));
    };
    let spec = caches::download(workspace, query, &args.path)?;
    status!("Saved {} in {}", spec.label(), args.path.display());
    Ok(())
}
