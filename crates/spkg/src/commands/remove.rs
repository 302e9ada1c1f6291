//! `spkg remove`.

use spkg_core::environments::{Removal, remove_roots};
use spkg_core::{Result, Workspace};
use spkg_spec::Spec;

use crate::specs::SpecArgs;

/// Remove specs from the environment's manifest
#[derive(Debug, clap::Args)]
#[command(visible_alias = "rm", mut_arg("specs", |arg| arg.required_unless_present("all")))]
pub(crate) struct Args {
    /// Remove every spec, from the lockfile too
    #[arg(short, long, conflicts_with = "specs")]
    all: bool,

    /// The list to remove from: `specs`, or the name of a definition
    #[arg(short, long, default_value = spkg_env::ROOTS, value_name = "LIST")]
    list_name: String,

    /// Remove them from the lockfile too, without waiting for `concretize`
    #[arg(short, long)]
    force: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let manifest = workspace.require_environment("remove")?.manifest_path();
    let removal = match args.all {
        true => Removal::All,
        false => Removal::Matching(Spec::parse_args(&args.specs.specs)?),
    };
    for spec in remove_roots(workspace, &args.list_name, &removal, args.force || args.all)? {
        status!("Removed {spec} from {}", manifest.display());
    }
    Ok(())
}
