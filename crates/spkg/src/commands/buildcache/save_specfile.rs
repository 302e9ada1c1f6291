//! `spkg buildcache save-specfile`

use std::path::PathBuf;

use spkg_core::words::counted;
use spkg_core::{Error, Result, Workspace, caches};

/// Write some nodes of a spec's graph as spec files
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The spec whose graph is meant
    #[arg(long, value_name = "SPEC")]
    root_spec: String,
    /// The nodes to write
    #[arg(short, long)]
    specs: String,
    /// The folder to write `NAME.json` in
    #[arg(long, value_name = "DIR")]
    specfile_dir: PathBuf,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let [root] = &workspace.parse_specs(&[args.root_spec])?[..] else {
        return Err(Error::usage("`--root-spec` takes one spec"));
    };
    let wanted = workspace.parse_specs(&[args.specs])?;
    let files = caches::save_spec_files(workspace, root, &wanted, &args.specfile_dir)?;
    status!("Wrote {}", counted(files.len(), "spec file"));
    Ok(())
}
