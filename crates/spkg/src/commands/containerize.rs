//! `spkg containerize`

use spkg_core::container::{self, Stage};
use spkg_core::{Result, Workspace};

/// Print a Dockerfile or an Apptainer definition that builds the environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// List the systems that `container:images:os` can name
    #[arg(long)]
    list_os: bool,
    /// End after this stage
    #[arg(long, value_name = "STAGE", value_parser = ["bootstrap", "build", "final"], default_value = "final")]
    last_stage: String,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let stage = match &*args.last_stage {
        "bootstrap" => Stage::Bootstrap,
        "build" => Stage::Build,
        _ => Stage::Final,
    };
    match args.list_os {
        true => container::systems().for_each(|name| outln!("{name}")),
        false => outln!("{}", container::definition(workspace, stage)?),
    }
    Ok(())
}
