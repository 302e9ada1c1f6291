//! `spkg providers`.

use spkg_core::{Error, Result, Workspace};
use spkg_recipe::Recipes;
use spkg_spec::{Spec, near_match};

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
        .map(|spec| providers(spec, recipes))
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

/// Each provider, once for each range of its versions that provides `wanted`.
fn providers(wanted: &Spec, recipes: &Recipes) -> Result<Vec<String>> {
    let name = wanted.name_or_empty();
    if !recipes.is_virtual(name) {
        match near_match(name, recipes.virtuals()) {
            Some(similar) => {
                return Err(Error::refused(format!("`{wanted}` is no virtual package"))
                    .hint(format!("did you mean `{similar}`?")));
            }
            None => {
                return Err(Error::refused(format!("`{wanted}` is no virtual package"))
                    .hint("`spkg providers` lists them"));
            }
        }
    }
    let mut found = Vec::new();
    for provider in recipes.providers(name) {
        let recipe = recipes.get(provider)?;
        let fitting = recipe
            .provided
            .iter()
            .filter(|provided| provided.spec.intersects_node(wanted));
        let label = |versions| {
            Spec {
                versions,
                ..Spec::named(provider.clone())
            }
            .to_string()
        };
        let mut labels: Vec<_> = fitting
            .map(|provided| label(provided.when.versions.clone()))
            .collect();
        labels.sort();
        labels.dedup();
        found.extend(labels);
    }
    Ok(found)
}
