//! Specs on the command line.

use spkg_core::{Error, Result, Workspace};
use spkg_spec::Spec;

use crate::listing::{SHORT_HASH, WHOLE_HASH};

/// The specs that end a command line; use it with `#[command(flatten)]`.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct SpecArgs {
    /// Specs, such as `hdf5@1.14 +mpi ^mpich`
    #[arg(value_name = "SPEC", trailing_var_arg = true)]
    pub(crate) specs: Vec<String>,
}

impl SpecArgs {
    pub(crate) fn is_empty(&self) -> bool {
        self.specs.is_empty()
    }

    pub(crate) fn parse(&self, workspace: &Workspace) -> Result<Vec<Spec>> {
        workspace.parse_specs(&self.specs)
    }

    /// The spec of a command that takes exactly one.
    pub(crate) fn parse_one(&self, workspace: &Workspace) -> Result<Spec> {
        one_spec(workspace, &self.specs)
    }
}

/// The one spec that these words make.
pub(crate) fn one_spec(workspace: &Workspace, words: &[String]) -> Result<Spec> {
    match <[Spec; 1]>::try_from(workspace.parse_specs(words)?) {
        Ok([spec]) => Ok(spec),
        Err(_) => Err(Error::usage("this command takes exactly one spec")),
    }
}

/// How much of each hash to show; use it with `#[command(flatten)]`.
#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct HashArgs {
    /// Show the start of each hash
    #[arg(short, long)]
    long: bool,

    /// Show whole hashes
    #[arg(short = 'L', long)]
    very_long: bool,
}

impl HashArgs {
    pub(crate) fn length(self) -> Option<usize> {
        let whole = self.very_long.then_some(WHOLE_HASH);
        whole.or(self.long.then_some(SHORT_HASH))
    }
}
