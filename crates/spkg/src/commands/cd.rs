//! `spkg cd`.

use spkg_core::{Result, Workspace};

use super::location;
use crate::shell::ShellArgs;

/// Change to the folder that `spkg location` prints
#[derive(Debug, clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    #[command(flatten)]
    shell: ShellArgs,

    #[command(flatten)]
    location: location::Args,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let shell = args.shell.require("cd")?;
    let folder = location::locate(args.location, workspace)?;
    outln!("cd {};", shell.quote(&folder.to_string_lossy()));
    Ok(())
}
