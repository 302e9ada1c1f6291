//! `spkg dependents`.

use spkg_core::{Result, Workspace, query};

use crate::relatives;
use crate::specs::SpecArgs;

const NONE: &str = "No dependents";

/// List the packages that may depend on one, or the installed ones that do
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// List the installed dependents of an installed spec
    #[arg(short, long)]
    installed: bool,

    /// List their dependents too
    #[arg(short, long)]
    transitive: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let spec = args.specs.parse_one(workspace)?;
    if args.installed {
        let found = query::installed_dependents(workspace, &spec, args.transitive)?;
        return relatives::print_installed(&found, NONE, workspace);
    }
    relatives::print_names(
        &query::possible_dependents(workspace, &spec, args.transitive)?,
        NONE,
    );
    Ok(())
}
