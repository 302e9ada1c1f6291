//! `spkg versions`.

use spkg_author::releases;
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

    /// Spack's limit on its readers of pages, which spkg has no need of.
    #[arg(short, long, hide = true)]
    jobs: Option<usize>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if args.remote || args.new {
        output::list(releases::unlisted(workspace, &args.package, args.new)?, 2);
        return Ok(());
    }
    let recipe = workspace.recipes()?.get(&args.package)?;
    let mut versions = Vec::from_iter(recipe.versions.iter().map(|it| &it.version));
    versions.sort();
    if output::is_terminal() {
        status!("Safe versions (already checksummed):");
    }
    output::list(versions.iter().rev(), 2);
    Ok(())
}
