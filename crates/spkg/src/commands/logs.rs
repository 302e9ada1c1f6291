//! `spkg logs`.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use spkg_build::{ARCHIVED_LOG, LOG};
use spkg_core::{Result, Workspace, bail};
use spkg_store::METADATA;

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
    let metadata = workspace.store()?.installs()?.prefix(&spec)?.join(METADATA);
    // A stage outlives an installation only if it is of a later attempt, or was kept.
    let candidates = [
        workspace.stages()?.path_of(&spec)?.join(LOG),
        metadata.join(ARCHIVED_LOG),
        metadata.join(LOG),
    ];
    let Some(path) = candidates.iter().find(|path| path.is_file()) else {
        bail!(
            "there is no log of {}, which has not been built here",
            spec.label()
        );
    };
    let file = fs_err::File::open(path)?;
    let mut log: Box<dyn Read> = match path.ends_with(ARCHIVED_LOG) {
        true => Box::new(MultiGzDecoder::new(file)),
        false => Box::new(file),
    };
    let mut block = vec![0; 1 << 16];
    loop {
        match log.read(&mut block)? {
            0 => return Ok(()),
            length => output::write_bytes(&block[..length]),
        }
    }
}
