//! `spkg versions`.

use spkg_core::{Result, Workspace};

use crate::output;

/// List the versions that a package's recipe declares
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The package's name
    package: String,

    /// List only versions that the recipe declares (the default)
    #[arg(short, long, group = "which")]
    safe: bool,

    /// List only releases on the project's pages that the recipe lacks
    #[arg(short, long, group = "which")]
    remote: bool,

    /// List only those of them that are newer than all in the recipe
    #[arg(short, long, group = "which")]
    new: bool,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let recipe = workspace.recipes()?.get(&args.package)?;
    let mut versions: Vec<_> = recipe
        .versions
        .iter()
        .map(|declared| &declared.version)
        .collect();
    versions.sort();
    if args.remote || args.new {
        let newest = versions.iter().rfind(|version| !version.is_develop());
        let search = workspace.recipes()?.release_search(&args.package)?;
        let found = crate::releases::find(&search, workspace)?.into_keys().rev();
        let is_wanted = |it: &spkg_spec::Version| {
            !versions.contains(&it) && (args.remote || Some(&it) > newest)
        };
        output::list(found.filter(is_wanted), 2);
        return Ok(());
    }
    if output::is_terminal() {
        status!("Safe versions (already checksummed):");
    }
    output::list(versions.iter().rev(), 2);
    Ok(())
}
