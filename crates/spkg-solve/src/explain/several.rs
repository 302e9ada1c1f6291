//! Finds every request of a set that cannot be had, so that one run reports them all.

use spkg_spec::Spec;

use super::Refusal;
use crate::solution::Mode;
use crate::{Error, Problem, Solution};

/// The most requests of one refusal that are tried alone, since each try is a solve.
const MOST_TRIED_ALONE: usize = 4;

/// All that is wrong with `requests` as one graph, given the first refusal, which has no hints.
///
/// The requests that a refusal blames are set aside, and the rest are solved again.
pub(crate) fn explain_all(problem: &Problem<'_>, requests: &[Spec], first: Refusal) -> Error {
    let mut rest = requests.to_vec();
    let mut found = Vec::new();
    let mut next = Some(first);
    while let Some(refusal) = next.take() {
        let refusal = without_bystanders(problem, refusal);
        let before = rest.len();
        rest.retain(|request| !refusal.blamed.contains(request));
        found.push(refusal);
        if !rest.is_empty() && rest.len() < before {
            next = refusal_of(problem, &rest, Mode::Brief);
        }
    }
    // While other requests are impossible too, no hint could be proved on the whole set.
    let is_alone = found.len() == 1;
    let place = |it: &Refusal| requests.iter().position(|each| it.blamed.contains(each));
    found.sort_by_key(place);
    let with_hints = |refusal: Refusal| {
        let tried = if is_alone { requests } else { &refusal.blamed };
        let again =
            (!refusal.blamed.is_empty()).then(|| refusal_of(problem, tried, Mode::Explained));
        match again.flatten() {
            Some(again) if again.blamed == refusal.blamed => again,
            _ => refusal_of(problem, &refusal.blamed, Mode::Explained).unwrap_or(refusal),
        }
    };
    Refusal::all(found.into_iter().map(with_hints).collect()).into()
}

/// Each solution, or else all the refusals as one. Any other error comes first.
pub(crate) fn all_or_refusals(
    results: Vec<Result<Solution, Error>>,
) -> Result<Vec<Solution>, Error> {
    let (mut solutions, mut refusals) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Err(Error::Refused(refusal)) if refusals.contains(&*refusal) => {}
            Err(Error::Refused(refusal)) => refusals.push(*refusal),
            other => solutions.push(other?),
        }
    }
    match refusals.is_empty() {
        true => Ok(solutions),
        false => Err(Refusal::all(refusals).into()),
    }
}

/// A proof may run through several requests although one of them is impossible by itself.
fn without_bystanders(problem: &Problem<'_>, refusal: Refusal) -> Refusal {
    if !(2..=MOST_TRIED_ALONE).contains(&refusal.blamed.len()) {
        return refusal;
    }
    let mut each = refusal.blamed.chunks(1);
    let alone = each.find_map(|request| refusal_of(problem, request, Mode::Brief));
    alone.unwrap_or(refusal)
}

/// One refusal is already certain, so a solve that ends in any other way only has nothing to add.
fn refusal_of(problem: &Problem<'_>, requests: &[Spec], mode: Mode) -> Option<Refusal> {
    match (!requests.is_empty()).then(|| problem.solve_as(requests, mode))? {
        Err(Error::Refused(refusal)) => Some(*refusal),
        _ => None,
    }
}
