//! What the commands that fetch, stage and build have in common.

pub(crate) use spkg_console::{Interrupt, Progress};
use spkg_core::sources::{self, SourceOptions};
use spkg_core::{Result, Workspace, targets};
use spkg_spec::ConcreteSpec;

use crate::solving::SolveArgs;
use crate::specs::{SpecArgs, one_spec};

/// Whether to take sources that cannot be verified; use it with `#[command(flatten)]`.
#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct ChecksumArgs {
    /// Accept sources that have no checksum or commit
    #[arg(short = 'n', long)]
    pub(crate) no_checksum: bool,
}

/// What a build keeps of the user's environment; use it with `#[command(flatten)]`.
#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct DirtyArgs {
    /// Unset variables that would change the build, whatever `config:dirty` says
    #[arg(long, conflicts_with = "dirty")]
    clean: bool,

    /// Keep all of your environment variables in the build
    #[arg(long)]
    dirty: bool,
}

impl DirtyArgs {
    pub(crate) fn is_dirty(self, workspace: &Workspace) -> Result<bool> {
        Ok(self.dirty || !self.clean && workspace.config()?.settings()?.dirty)
    }
}

/// The one spec that these words name, as the active environment has it or else as it is solved.
pub(crate) fn one_target(
    workspace: &Workspace,
    words: &[String],
    solve: &SolveArgs,
) -> Result<ConcreteSpec> {
    targets::target(workspace, &one_spec(workspace, words)?, &solve.options())
}

/// Fetches, stages or patches sources, and shows how that goes.
pub(crate) fn get_sources(workspace: &Workspace, options: &SourceOptions) -> Result<()> {
    let plan = sources::plan(workspace, options)?;
    let interrupt = Interrupt::catch_briefly()?;
    let outcome = plan.run(&Progress::new(interrupt.clone()));
    interrupt.check().and(outcome)
}

/// Which sources a command is about; use it with `#[command(flatten)]`.
#[derive(Debug, clap::Args)]
pub(crate) struct SourceArgs {
    /// Spack accepts it here, where no lockfile is changed.
    #[arg(short, long, hide = true)]
    force: bool,

    #[command(flatten)]
    checksum: ChecksumArgs,

    #[command(flatten)]
    solve: SolveArgs,

    #[command(flatten)]
    specs: SpecArgs,
}

impl SourceArgs {
    pub(crate) fn options(self, workspace: &Workspace) -> Result<SourceOptions> {
        Ok(SourceOptions {
            specs: self.specs.parse(workspace)?,
            solve: self.solve.options(),
            allow_unverified: self.checksum.no_checksum,
            ..SourceOptions::default()
        })
    }
}
