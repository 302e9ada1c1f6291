//! `spkg buildcache prune`

use std::path::PathBuf;

use spkg_core::words::counted;
use spkg_core::{Result, Workspace, caches};

/// Remove a cache's unused files and broken specs, and with `--keeplist` all unlisted specs
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A mirror, URL or folder
    mirror: String,
    /// Remove all specs but those whose hashes are in this file, one a line
    #[arg(short, long, value_name = "FILE")]
    keeplist: Option<PathBuf>,
    /// Only list what would be removed
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let plan = caches::plan_pruning(workspace, &args.mirror, args.keeplist.as_deref())?;
    let (verb, pruning) = match args.dry_run {
        true => ("Would remove", plan.pruning),
        false => ("Removed", plan.apply()?),
    };
    for file in pruning.entries.iter().chain(&pruning.blobs) {
        outln!("{}", file.path);
    }
    let (specs, blobs) = (pruning.entries.len(), pruning.blobs.len());
    status!(
        "{verb} {} and {}",
        counted(specs, "spec"),
        counted(blobs, "blob")
    );
    if pruning.recent > 0 {
        status!(
            "Kept {} that the index did not list yet",
            counted(pruning.recent, "spec")
        );
    }
    Ok(())
}
