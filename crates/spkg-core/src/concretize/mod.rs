//! Gathers what a solve needs from the machine, and runs it.

mod attempt;
mod catalog;
mod compiler_checks;
mod compilers;
mod environment;
mod machine_tools;
mod options;
mod other_repository;
mod renewal;
mod requests;
mod reuse;
mod solver;
mod splicing;
mod warnings;
mod watch;

use spkg_spec::{ConcreteSpec, Spec};

pub use environment::{Locked, Locking, lock};
pub use options::{ReusePolicy, SolveOptions, Tested};
pub use solver::{Solved, Solver};

use crate::{Error, Result, Workspace};

/// A concrete spec for each of `specs`, solved as `concretizer:unify` says.
pub fn concretize_specs(
    workspace: &Workspace,
    specs: &[Spec],
    options: &SolveOptions,
) -> Result<Vec<ConcreteSpec>> {
    Ok(Solver::new(workspace, options).solve(specs)?.roots)
}

/// Solves `specs` or, if there are none, the environment's roots. Nothing is saved.
pub fn preview(
    workspace: &Workspace,
    specs: &[Spec],
    options: &SolveOptions,
    locking: &Locking<'_>,
) -> Result<Solved> {
    if !specs.is_empty() {
        return Solver::new(workspace, options).solve(specs);
    }
    if workspace.environment()?.is_none() {
        return Err(Error::usage(
            "this command needs a spec, or an active environment",
        ));
    }
    let locked = lock(workspace, options, locking)?;
    let roots = locked.lockfile.all_roots().into_iter();
    Ok(Solved {
        roots: roots.map(|root| root.concrete.clone()).collect(),
        solutions: locked.solutions,
    })
}
