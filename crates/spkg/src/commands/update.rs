//! `spkg update`.

use spkg_core::update::{HeldBack, UpdateOptions, update};
use spkg_core::{Result, Workspace};
use spkg_spec::Name;

use crate::solving::TestArg;

/// Move locked packages to what would be chosen now, and print the difference
///
/// What depends on them gets a new hash, but keeps its version, variants and compiler. Their own
/// dependencies change only if they must. Other roots stay as they are.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Packages or virtuals; with none, everything
    #[arg(value_name = "PACKAGE")]
    packages: Vec<Name>,

    /// Print the difference, and leave the lockfile alone
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Allow deprecated versions
    #[arg(long)]
    deprecated: bool,

    /// Include the test dependencies of the roots, or of all packages
    #[arg(long, value_enum)]
    test: Option<TestArg>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let options = UpdateOptions {
        packages: args.packages,
        dry_run: args.dry_run,
        deprecated: args.deprecated,
        tests: args.test.map(Into::into),
    };
    let updated = update(workspace, &options)?;
    let changes = updated.changes();
    changes.iter().for_each(crate::changes::print);
    for HeldBack { locked, best } in &updated.held_back {
        status!(
            "{} is at {}, not {best}: the manifest, the configuration or another locked package holds it back",
            locked.name,
            locked.version
        );
    }
    match changes.is_empty() {
        true => status!("Nothing to update"),
        false if args.dry_run => status!("This was a dry run, so the lockfile is as it was"),
        false => status!("Updated the lockfile; `spkg install` builds what is new"),
    }
    Ok(())
}
