//! `spkg versions`.

use anyhow::Result;

use crate::output;
use crate::session::Session;

/// List the versions that a package's recipe declares
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The package's name
    package: String,

    /// List only versions that the recipe declares, as spkg always does
    #[arg(short, long)]
    safe: bool,
}

pub(crate) fn run(args: Args, session: &Session) -> Result<()> {
    let recipe = session.recipes()?.get(&args.package)?;
    let mut versions: Vec<_> = recipe
        .versions
        .iter()
        .map(|declared| &declared.version)
        .collect();
    versions.sort();
    if output::is_terminal() {
        status!("Safe versions (already checksummed):");
    }
    output::list(versions.iter().rev(), 2);
    Ok(())
}
