//! What brings a package into a graph, and why it is as it is.

use spkg_solve::{Why, some_of};
use spkg_spec::{ConcreteSpec, Spec};

use crate::concretize::{Locking, SolveOptions, Solver, lock};
use crate::{Result, Workspace, bail};

/// An account of each node of the package that `subject` names. The graph is that of `specs`, or
/// else the active environment's, or else the package's own.
pub fn explain(
    workspace: &Workspace,
    subject: &Spec,
    specs: &[Spec],
    options: &SolveOptions,
) -> Result<Vec<Why>> {
    let solver = Solver::new(workspace, options);
    let (requests, roots): (Vec<Spec>, Vec<ConcreteSpec>) =
        if specs.is_empty() && workspace.environment()?.is_some() {
            let lockfile = lock(workspace, options, &Locking::default())?.lockfile;
            let roots = lockfile.all_roots().into_iter();
            roots
                .map(|it| (it.spec.clone(), it.concrete.clone()))
                .unzip()
        } else {
            let requests = match specs.is_empty() {
                true => vec![Spec::named(subject.name_or_empty())],
                false => specs.to_vec(),
            };
            let roots = solver.solve(&requests)?.roots;
            (requests, roots)
        };
    let accounts = solver.with_problem(&requests, |problem, requests| {
        problem.why(requests, &roots, subject)
    })?;
    if accounts.is_empty() {
        bail!(
            "{} is not in the graph of {}",
            subject.name_or_empty(),
            some_of(&requests)
        );
    }
    Ok(accounts)
}
