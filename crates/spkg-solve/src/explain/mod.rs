//! From the facts that contradict each other to a refusal that a person can act on.

mod directives;
pub(crate) mod gpu_targets;
pub(crate) mod hints;
mod limits;
mod machine;
mod mentions;
mod providers;
mod ranges;
mod reasons;
mod several;
mod sources;
mod versions;

use spkg_spec::{ConcreteSpec, Spec};

pub(crate) use self::several::{all_or_refusals, explain_all};
use crate::Problem;
use crate::encode::Fact;
use crate::refusal::{MOST_LINES, Reason, Refusal, some_of};
use crate::solution::Mode;

/// `spec` as a statement about the package `name`.
pub(crate) fn about(name: &str, spec: &Spec) -> Spec {
    Spec {
        name: spec.name.clone().or(Some(name.into())),
        ..spec.clone()
    }
}

pub(crate) fn label(spec: &ConcreteSpec) -> String {
    format!("{}@{}", spec.name, spec.version)
}

/// The advice to ask for `request`, if that has a solution.
pub(crate) fn solvable(problem: &Problem<'_>, request: Spec) -> Option<String> {
    problem
        .solve_as(std::slice::from_ref(&request), Mode::Any)
        .ok()?;
    Some(format!("try `{request}`"))
}

pub(crate) fn refusal(
    problem: &Problem<'_>,
    requests: &[Spec],
    facts: &[&Fact<'_>],
    mode: Mode,
) -> Refusal {
    let mut involved: Vec<_> = (facts.iter())
        .filter_map(|fact| match fact {
            Fact::Request(part) => Some(part.request),
            Fact::Needed { request, .. } => Some(*request),
            Fact::RootProvides(root, _) => {
                requests.iter().position(|it| it.name_or_empty() == *root)
            }
            _ => None,
        })
        .collect();
    involved.sort_unstable();
    involved.dedup();
    if involved.is_empty() {
        involved.extend(0..requests.len());
    }
    let implied = sources::implied_dependencies(problem, facts);
    let shown: Vec<_> = facts.iter().copied().chain(&implied).collect();
    Refusal {
        reasons: reasons::word(problem, requests, &shown, mode),
        sources: sources::of(problem, facts),
        hints: match mode {
            Mode::Explained => (machine::hint(problem, requests, facts).into_iter())
                .chain(hints::checked(problem, requests, &involved, facts))
                .collect(),
            _ => Vec::new(),
        },
        ..Refusal::of(involved.iter().map(|&at| &requests[at]))
    }
}
