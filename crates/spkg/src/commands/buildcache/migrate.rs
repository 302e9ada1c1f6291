//! `spkg buildcache migrate`

use spkg_core::words::counted;
use spkg_core::{Error, Result, Workspace, caches};

use crate::{failure, output};

/// Convert the entries that Spack 0.x wrote to the current layout
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A mirror, URL or folder
    mirror: String,
    /// Neither verify the old signatures nor sign anew
    #[arg(short, long)]
    unsigned: bool,
    /// Delete the old files of each entry that has been converted
    #[arg(short, long)]
    delete_existing: bool,
    /// Do not ask before deleting
    #[arg(short, long)]
    yes_to_all: bool,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if args.delete_existing {
        output::confirm(
            "Spack 0.x will no longer find these binaries. Go on?",
            args.yes_to_all,
        )?;
    }
    let migrated = caches::migrate(workspace, &args.mirror, args.unsigned, args.delete_existing)?;
    status!("Converted {}", counted(migrated.specs, "spec"));
    let failed = counted(migrated.failures.len(), "spec");
    if migrated.failures.is_empty() {
        return Ok(());
    }
    for error in migrated.failures {
        failure::print(&error.into());
    }
    Err(Error::refused(format!("{failed} could not be converted")))
}
