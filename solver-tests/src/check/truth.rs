//! Whether a condition holds for a node.

use spkg_spec::{ConcreteSpec, Edge, Spec, VersionList};

use super::graph::Graph;

/// `Maybe` is for what Spack is free to decide either way. The order makes `min` an "and".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

fn all(parts: impl Iterator<Item = Truth>) -> Truth {
    parts.min().unwrap_or(Truth::Yes)
}

fn any(parts: impl Iterator<Item = Truth>) -> Truth {
    parts.max().unwrap_or(Truth::No)
}

/// Whether `node` itself depends on another copy of `other`. A request's `^` may then mean either.
fn is_second_copy(node: &ConcreteSpec, other: &ConcreteSpec) -> bool {
    let mut direct = node.dependencies.iter().map(|edge| &edge.spec);
    direct.any(|it| it.name == other.name && it != other)
}

impl<'a> Graph<'a> {
    /// The truth of a `when`. Every package that it names, however nested, must be visible.
    pub(super) fn when(&self, node: &'a ConcreteSpec, condition: &Spec) -> Truth {
        let own = self.matches(node, condition);
        if own == Truth::No || condition.dependencies.is_empty() {
            return own;
        }
        let visible = self.visible_from(node);
        let edges = condition.nodes().flat_map(|part| &part.dependencies);
        let seen = |wanted: &Edge| {
            let others = visible
                .iter()
                .filter(|other| **other != node || !wanted.direct);
            any(others.map(|other| {
                self.matches(other, &wanted.spec)
                    .min(if is_second_copy(node, other) {
                        Truth::Maybe
                    } else {
                        Truth::Yes
                    })
                    .min(self.is_reached_as(node, other, wanted).into())
            }))
        };
        own.min(all(edges.filter(|edge| edge.when.is_none()).map(seen)))
    }

    pub(super) fn holds(&self, node: &'a ConcreteSpec, condition: &Spec) -> bool {
        self.when(node, condition) == Truth::Yes
    }

    pub(super) fn may_hold(&self, node: &'a ConcreteSpec, condition: &Spec) -> bool {
        self.when(node, condition) != Truth::No
    }

    /// Whether `node` has all that a request, a dependent or a requirement imposes. `%` means a
    /// direct dependency, and `^` any of `reach`.
    pub(super) fn meets(
        &self,
        node: &'a ConcreteSpec,
        wanted: &Spec,
        reach: &[&'a ConcreteSpec],
    ) -> bool {
        let has_edge = |wanted: &Edge| {
            let fits = |other: &&'a ConcreteSpec| {
                self.is_reached_as(node, other, wanted) && self.meets(other, &wanted.spec, reach)
            };
            if wanted
                .when
                .as_ref()
                .is_some_and(|when| !self.holds(node, when))
            {
                true
            } else if wanted.direct {
                let name = wanted.spec.name_or_empty();
                let by_virtual = node.dependencies.iter().filter(|edge| edge.provides(name));
                by_virtual.count() > 0
                    || node
                        .dependencies
                        .iter()
                        .map(|edge| &edge.spec)
                        .any(|other| fits(&other))
            } else {
                reach.iter().any(fits)
            }
        };
        self.matches(node, wanted) != Truth::No && wanted.dependencies.iter().all(has_edge)
    }

    /// The versions of `name` that `provider` can stand for: every `provides` that holds applies.
    pub(super) fn provided_versions(
        &self,
        provider: &'a ConcreteSpec,
        name: &str,
    ) -> Option<VersionList> {
        let all = self.recipe(provider)?.provided.iter();
        let holding = all.filter(|provided| {
            provided.spec.name_or_empty() == name && self.may_hold(provider, &provided.when)
        });
        holding
            .map(|provided| provided.spec.versions.clone())
            .reduce(|a, b| a.intersection(&b))
    }

    /// Compares one node, without its dependencies.
    fn matches(&self, node: &'a ConcreteSpec, wanted: &Spec) -> Truth {
        match &wanted.name {
            Some(name) if *name != node.name && !self.provides(node, name) => Truth::No,
            Some(name) if *name != node.name && !wanted.versions.is_any() => {
                match self.provided_versions(node, name) {
                    Some(versions) if !versions.intersects(&wanted.versions) => Truth::No,
                    Some(versions) if versions.satisfies(&wanted.versions) => Truth::Yes,
                    _ => Truth::Maybe,
                }
            }
            Some(name) if *name != node.name => Truth::Yes,
            _ => {
                // What propagates is a rule of its own.
                let mut wanted = wanted.without_dependencies();
                wanted.variants.retain(|variant| !variant.propagate);
                node.satisfies(&wanted).into()
            }
        }
    }

    /// Whether the edge attributes of `wanted` hold. After `^`, a virtual may be provided to anyone.
    fn is_reached_as(&self, node: &ConcreteSpec, other: &ConcreteSpec, wanted: &Edge) -> bool {
        let edge = node.dependencies.iter().find(|edge| edge.spec == *other);
        if !wanted.direct {
            return wanted
                .virtuals
                .iter()
                .all(|name| self.provides(other, name));
        }
        let has_types = edge.map_or(wanted.deptypes.is_empty(), |edge| {
            edge.deptypes.contains(wanted.deptypes)
        });
        has_types
            && wanted
                .virtuals
                .iter()
                .all(|name| edge.is_some_and(|edge| edge.provides(name)))
    }
}
