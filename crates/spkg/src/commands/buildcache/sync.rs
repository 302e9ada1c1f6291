//! `spkg buildcache sync`

use spkg_core::words::counted;
use spkg_core::{Error, Result, Workspace, caches};

use crate::failure;

/// Copy the specs of the environment from one cache to another, with their signatures
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The mirror, URL or folder to copy from
    source: String,
    /// The one to copy to
    destination: String,
    /// Include packages whose binaries may not be redistributed
    #[arg(long)]
    private: bool,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let synced = caches::sync(workspace, &args.source, &args.destination, args.private)?;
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
