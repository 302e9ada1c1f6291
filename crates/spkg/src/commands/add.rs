//! `spkg add`.

use std::collections::HashSet;

use spkg_core::{Result, Workspace, environments};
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
    let name = workspace.require_environment("add")?.name()?;
    // Toolchains stay as names, so that the manifest follows later changes to them.
    let specs = Spec::parse_args(&args.specs.specs)?;
    let added = environments::add_roots(workspace, &args.list_name, &specs)?;
    let added: HashSet<_> = added.iter().map(ToString::to_string).collect();
    for spec in specs.iter().map(ToString::to_string) {
        match added.contains(&spec) {
            true => status!("Added {spec} to {name}"),
            false => status!("{spec} is already in {name}"),
        }
    }
    Ok(())
}
