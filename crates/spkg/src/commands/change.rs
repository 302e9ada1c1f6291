//! `spkg change`.

use spkg_core::environments::{ChangeOptions, change_specs};
use spkg_core::{Result, Workspace};
use spkg_spec::Spec;

use crate::specs::SpecArgs;

/// Change the version, variants or other parts of specs that the environment has
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The list of the manifest: `specs`, or the name of a definition
    #[arg(short, long, default_value = spkg_env::ROOTS)]
    list_name: String,
    /// Change what satisfies this spec, and not what has the same name
    #[arg(long, value_name = "SPEC")]
    match_spec: Option<Spec>,
    /// Change every item that matches, if there are several
    #[arg(short, long)]
    all: bool,
    /// Change the lockfile too, without solving
    #[arg(short, long)]
    concrete: bool,
    /// Change only the lockfile
    #[arg(short = 'C', long)]
    concrete_only: bool,
    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let options = ChangeOptions {
        // Toolchains stay as names, as they do in `add`.
        changes: Spec::parse_args(&args.specs.specs)?,
        matching: args.match_spec,
        list: (!args.concrete_only).then_some(args.list_name),
        all: args.all,
        locked: args.concrete || args.concrete_only,
    };
    for (old, new) in change_specs(workspace, &options)? {
        status!("Changed {old} to {new}");
    }
    Ok(())
}
