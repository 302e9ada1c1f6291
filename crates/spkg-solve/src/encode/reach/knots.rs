//! The paths that would close a cycle.
//!
//! The simpler problem knows nothing of cycles, and so offers every path from a package to another
//! that always depends on it. Once a model has had such a cycle, the search leaves those paths out.

use rustc_hash::FxHashSet;

use super::map::{Directive, NameId, Step, StepKind, Subject};
use crate::encode::Encoder;
use crate::encode::terms::{NodeId, PackageId};

/// The search has a bit for each.
pub(super) const MOST_KNOTS: usize = 12;

/// A package with one copy. No route passes it and then goes on through any that is `above` it.
pub(super) struct Knot {
    pub(super) name: NameId,
    /// Some packages that depend on it whatever is chosen.
    pub(super) above: Vec<NameId>,
}

impl<'a> Encoder<'a> {
    /// The virtuals, and packages with one copy, that `top` depends on whatever is chosen, directly
    /// or not. No way to `top` leads through them, since that would close a cycle.
    pub(super) fn always_below(&mut self, top: NameId) -> FxHashSet<NameId> {
        let (mut below, mut pending) = (FxHashSet::default(), vec![top]);
        let mut seen = FxHashSet::from_iter([top]);
        while let Some(name) = pending.pop() {
            let subject = self.subject(name);
            let Subject::Package(id) = subject else {
                below.extend(Some(name).filter(|&it| it != top));
                continue;
            };
            let package = &self.graph.packages[id.0];
            if name != top && package.max_copies == 1 {
                below.insert(name);
            }
            if package.concretes.is_empty() {
                let steps = self.steps_from(name);
                let certain = steps.iter().filter(|it| self.is_certain(id, it));
                pending.extend(certain.map(|step| step.to).filter(|&it| seen.insert(it)));
            }
        }
        below
    }

    /// Whether every build of the package takes the step.
    fn is_certain(&self, id: PackageId, step: &Step<'a>) -> bool {
        let StepKind::Directive(Directive {
            dependency,
            language: None,
            ..
        }) = step.kind
        else {
            return false;
        };
        let (package, when) = (&self.graph.packages[id.0], &dependency.when);
        // Before the first solution, a refusal would have to give the reasons for any more.
        let (&[node], 1, true) = (
            &package.copies[..],
            package.max_copies,
            self.cost.progress.has_solution(),
        ) else {
            return when.is_unconstrained();
        };
        let links = self.graph.nodes[node.0].links.iter();
        let mut links =
            links.filter(|it| it.directive.is_some_and(|it| std::ptr::eq(it, dependency)));
        when.is_unconstrained()
            || links.any(|link| {
                link.guard
                    .iter()
                    .all(|it| self.formula.settled(it).is_true())
            })
    }

    pub(crate) fn note_knots(&mut self, cycle: &[NodeId]) {
        if !self.reach.is_used() {
            return;
        }
        let names: Vec<_> = cycle.iter().map(|&it| self.place_of(it).name).collect();
        for &from in &names {
            let below = self.always_below(from);
            for name in names.iter().filter(|it| below.contains(it)) {
                let knots = &mut self.reach.knots;
                match knots.iter().position(|it| it.name == *name) {
                    Some(at) if knots[at].above.contains(&from) => {}
                    Some(at) => knots[at].above.push(from),
                    None if knots.len() < MOST_KNOTS => knots.push(Knot {
                        name: *name,
                        above: vec![from],
                    }),
                    None => {}
                }
            }
        }
    }
}
