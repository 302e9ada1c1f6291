//! `spkg remove`.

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
    workspace.or_restore_environment(|| remove(&args, workspace))
}

fn remove(args: &Args, workspace: &Workspace) -> Result<()> {
    let environment = workspace.require_environment("remove")?;
    let removed = match args.all {
        true => environment.clear(&args.list_name)?,
        false => environment.remove(&args.list_name, &Spec::parse_args(&args.specs.specs)?)?,
    };
    if args.force || args.all {
        workspace.require_environment("remove")?.prune_lockfile()?;
        workspace.update_views()?;
    }
    for spec in removed {
        status!(
            "Removed {spec} from {}",
            environment.manifest_path().display()
        );
    }
    Ok(())
}
