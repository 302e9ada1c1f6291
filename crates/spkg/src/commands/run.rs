//! `spkg run`.

use spkg_core::install::InstallOptions;
use spkg_core::{Context, Result, Workspace, run};

use super::build_env::exec;
use crate::building::{ChecksumArgs, Interrupt, Progress};

/// Run a command with packages or the active environment, installing them if need be
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    checksum: ChecksumArgs,

    /// The packages to load. Without any, the whole environment
    #[arg(value_name = "SPEC")]
    packages: Vec<String>,

    /// The command and its arguments
    #[arg(value_name = "COMMAND", last = true, required = true)]
    command: Vec<String>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut options = InstallOptions {
        specs: workspace.parse_specs(&args.packages)?,
        ..InstallOptions::as_configured(workspace)?
    };
    options.build.allow_unverified = args.checksum.no_checksum;
    let mut interrupt = None;
    let variables = run::variables(workspace, &options, || {
        let mut progress = Progress::new(interrupt.insert(Interrupt::catch_briefly()?).clone());
        progress.leaves_stdout = true;
        Ok(progress)
    });
    interrupt.as_ref().map_or(Ok(()), Interrupt::check)?;
    let (program, arguments) = args.command.split_first().context("name a command")?;
    exec(program, arguments, &variables?)
}
