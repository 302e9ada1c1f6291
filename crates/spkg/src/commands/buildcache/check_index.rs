//! `spkg buildcache check-index`

use std::path::PathBuf;

use serde_json::json;
use spkg_cache::Depth;
use spkg_core::{Result, Workspace, caches};

/// Check that a cache's index agrees with the files that the cache holds
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A mirror, URL or folder
    mirror: String,
    /// What to look at
    #[arg(long, num_args = 1.., default_value = "exists", value_parser = ["exists", "manifests", "blobs", "all"])]
    verify: Vec<String>,
    /// Check this view in place of the whole index
    #[arg(short, long, value_name = "VIEW")]
    name: Option<String>,
    /// Write the details to this file, as JSON
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let wants = |part| args.verify.iter().any(|it| it == part || it == "all");
    let depth = Depth {
        manifests: wants("manifests"),
        blobs: wants("blobs"),
    };
    let audit = caches::audit(workspace, &args.mirror, args.name, depth)?;
    outln!(
        "Index {}",
        if audit.has_index {
            "exists"
        } else {
            "does not exist"
        }
    );
    if depth.manifests {
        outln!("Unindexed specs: {}", audit.unindexed.len());
        outln!("Missing specs: {}", audit.missing.len());
    }
    if depth.blobs {
        outln!("Missing blobs: {}", audit.missing_blobs.len());
    }
    if let Some(file) = &args.output {
        let report = json!({
            "exists": audit.has_index,
            "manifests": {"missing": audit.missing, "unindexed": audit.unindexed},
            "blobs": {"missing": audit.missing_blobs},
        });
        spkg_host::write_atomic(file, report.to_string())?;
    }
    Ok(())
}
