//! `spkg add`.

use spkg_core::{Result, Workspace};
use spkg_spec::Spec;

use crate::specs::SpecArgs;

/// Add specs to the environment's manifest
#[derive(Debug, clap::Args)]
#[command(mut_arg("specs", |arg| arg.required(true)))]
pub(crate) struct Args {
    /// The list to add to: `specs`, or the name of a definition
    #[arg(short, long, default_value = spkg_env::ROOTS, value_name = "LIST")]
    list_name: String,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let environment = workspace.require_environment("add")?;
    // Toolchains stay as names, so that the manifest follows later changes to them.
    let specs = Spec::parse_args(&args.specs.specs)?;
    if args.list_name == spkg_env::ROOTS {
        let recipes = workspace.recipes()?;
        let names = specs
            .iter()
            .filter(|spec| spec.hash.is_none())
            .filter_map(|spec| spec.name.as_ref());
        for name in names.filter(|name| !recipes.is_virtual(name)) {
            recipes.get(name)?;
        }
    }
    let added = environment.add(&args.list_name, &specs)?;
    let name = environment.name()?;
    for spec in &specs {
        if added.contains(&spec) {
            status!("Added {spec} to {name}");
        } else {
            status!("{spec} is already in {name}");
        }
    }
    Ok(())
}
