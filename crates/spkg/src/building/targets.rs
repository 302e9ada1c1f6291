//! From the specs on a command line to the concrete specs to work on.

use spkg_core::{Error, Result, Workspace};
use spkg_spec::{ConcreteSpec, Spec};

use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// The specs named, as the active environment has them if it does. Without any, all that it has.
pub(crate) fn targets(
    workspace: &Workspace,
    specs: &SpecArgs,
    solve: &SolveArgs,
) -> Result<Vec<ConcreteSpec>> {
    spkg_core::targets::targets(workspace, &specs.parse(workspace)?, &solve.options())
}

/// The one spec that these words name.
pub(crate) fn one_target(
    workspace: &Workspace,
    words: &[String],
    solve: &SolveArgs,
) -> Result<ConcreteSpec> {
    match <[Spec; 1]>::try_from(workspace.parse_specs(words)?) {
        Ok([spec]) => target(workspace, spec, solve),
        Err(_) => Err(Error::usage("this command takes exactly one spec")),
    }
}

/// The spec as the active environment has it, or else as it is solved.
pub(crate) fn target(workspace: &Workspace, spec: Spec, solve: &SolveArgs) -> Result<ConcreteSpec> {
    spkg_core::targets::target(workspace, &spec, &solve.options())
}
