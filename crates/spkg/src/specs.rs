//! Specs on the command line.

use spkg_core::{Error, Result, Workspace};
use spkg_spec::Spec;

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
        match <[Spec; 1]>::try_from(self.parse(workspace)?) {
            Ok([spec]) => Ok(spec),
            Err(_) => Err(Error::usage("this command takes exactly one spec")),
        }
    }
}
