//! What brings a package into a graph, and why it is as it is.

use spkg_solve::{Scope, Verdict, Why, some_of};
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

/// An account as sentences: one for the node, and one for each thing that it is not.
pub fn in_words(why: &Why) -> String {
    let external = match why.node.is_external() {
        true => ", an external,",
        false => "",
    };
    let mut lines = vec![format!(
        "{}{external} is in the graph because",
        why.node.label()
    )];
    lines.extend(why.path.iter().map(|step| format!("  {step}")));
    if !why.other_dependents.is_empty() {
        let others = some_of(&why.other_dependents);
        lines.push(format!("  and it is also needed by {others}"));
    }
    for alternative in &why.alternatives {
        let spec = alternative.spec.to_string().replacen("@=", "@", 1);
        let title = alternative.title.map(|it| format!(", {it},"));
        let title = title.unwrap_or_default();
        lines.push(format!("\nIt is not {spec}{title} because"));
        let reasons = reasons_for(&alternative.verdict);
        lines.extend(reasons.iter().map(|reason| format!("  {reason}")));
    }
    lines.join("\n")
}

fn reasons_for(verdict: &Verdict) -> Vec<String> {
    match verdict {
        Verdict::Impossible(reasons) => reasons.iter().map(ToString::to_string).collect(),
        Verdict::Worse {
            criterion,
            scope,
            best,
            instead,
            changes,
        } => {
            let nodes = match scope {
                Scope::Reused => " of reused nodes",
                _ => "",
            };
            let score =
                format!("that graph scores {instead}, not {best}, on \"{criterion}\"{nodes}");
            let changes =
                (!changes.is_empty()).then(|| format!("that graph would {}", some_of(changes)));
            changes.into_iter().chain([score]).collect()
        }
        Verdict::Open => {
            vec!["of a tie or an older lockfile: nothing speaks against it now".into()]
        }
    }
}
