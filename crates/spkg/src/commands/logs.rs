//! `spkg logs`.

use std::io::Read;

use spkg_core::{Result, Workspace, builds};

use crate::building::one_target;
use crate::output;
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Print the build log of a spec that is installed, has failed or is being built
#[derive(Debug, clap::Args)]
#[command(mut_arg("specs", |arg| arg.required(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let spec = one_target(workspace, &args.specs.specs, &SolveArgs::default())?;
    let mut log = builds::log(workspace, &spec)?;
    let mut block = vec![0; 1 << 16];
    loop {
        match log.read(&mut block)? {
            0 => return Ok(()),
            length => output::write_bytes(&block[..length]),
        }
    }
}
