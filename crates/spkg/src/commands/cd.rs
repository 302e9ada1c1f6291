//! `spkg cd`.

use anyhow::Result;

use super::location;
use crate::session::Session;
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

pub(crate) fn run(args: Args, session: &Session) -> Result<()> {
    let shell = args.shell.require("cd")?;
    let folder = location::locate(args.location, session)?;
    outln!("cd {};", shell.quote(&folder.to_string_lossy()));
    Ok(())
}
