//! `spkg providers`.

use spkg_core::{Result, Workspace, packages};

use crate::output;
use crate::specs::SpecArgs;

/// List the packages that provide a virtual package, or else all virtual packages
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    virtuals: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let recipes = workspace.recipes()?;
    if args.virtuals.is_empty() {
        if output::is_terminal() {
            outln!("Virtual packages:");
        }
        output::list(recipes.virtuals(), 4);
        return Ok(());
    }
    let wanted = args.virtuals.parse(workspace)?;
    let found: Vec<_> = wanted
        .iter()
        .map(|spec| packages::providers(recipes, spec))
        .collect::<Result<_>>()?;
    for (position, (spec, providers)) in wanted.iter().zip(found).enumerate() {
        if position > 0 {
            outln!();
        }
        if output::is_terminal() {
            outln!("{spec}:");
        }
        output::list(providers, 0);
    }
    Ok(())
}
