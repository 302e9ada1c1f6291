//! `spkg undevelop`.

use spkg_core::develop::undevelop;
use spkg_core::{Result, Workspace};

use crate::specs::SpecArgs;

/// Stop building packages from a working copy, which stays where it is
#[derive(Debug, clap::Args)]
#[command(mut_arg("specs", |arg| arg.required_unless_present("all")))]
pub(crate) struct Args {
    /// Stop for every package
    #[arg(short, long, conflicts_with = "specs")]
    all: bool,

    /// Leave the lockfile for the next `concretize` or `install` to bring up to date
    #[arg(long)]
    no_modify_concrete_specs: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let specs = args.specs.parse(workspace)?.into_iter();
    let names = (!args.all).then(|| specs.filter_map(|spec| spec.name).collect());
    for name in undevelop(workspace, names, args.no_modify_concrete_specs)? {
        status!("No longer developing {name}");
    }
    Ok(())
}
