//! `spkg buildcache sync`

use spkg_core::words::counted;
use spkg_core::{Error, Result, Workspace, caches};

use crate::failure;

/// Copy the specs of the environment from one cache to another, with their signatures
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The mirror, URL or folder to copy from
    #[arg(required_unless_present = "manifest_glob")]
    source: Option<String>,
    /// The one to copy to
    #[arg(required_unless_present = "manifest_glob")]
    destination: Option<String>,
    /// Copy what pipelines have listed in the files that match; a mirror is then the destination
    #[arg(long, value_name = "GLOB")]
    manifest_glob: Option<String>,
    /// Include packages whose binaries may not be redistributed
    #[arg(long)]
    private: bool,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let (first, second) = (args.source.as_deref(), args.destination.as_deref());
    let synced = match (&args.manifest_glob, first.zip(second)) {
        (None, Some((from, to))) => caches::sync(workspace, from, to, args.private)?,
        (Some(glob), None) => caches::sync_listed(workspace, glob, first, args.private)?,
        _ => {
            return Err(Error::usage(
                "with `--manifest-glob`, name only the destination",
            ));
        }
    };
    synced.failures.iter().for_each(failure::print);
    let (copied, present) = (counted(synced.copied, "spec"), synced.present);
    status!("Copied {copied}; the destination had {present} already");
    match synced.failures.len() {
        0 => Ok(()),
        count => Err(Error::refused(format!(
            "{} could not be copied",
            counted(count, "spec")
        ))),
    }
}
