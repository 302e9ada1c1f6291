//! Whether one request implies, or is compatible with, another.
//!
//! Names are compared as written: which packages provide a virtual is known only to recipes.

use super::{Edge, Spec};
use crate::{DepTypes, Name, Variant};

/// Whether two optional names do not contradict each other.
pub(super) fn agree(a: Option<&Name>, b: Option<&Name>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a == b)
}

pub(super) fn hashes_agree(a: Option<&Name>, b: Option<&Name>) -> bool {
    a.zip(b)
        .is_none_or(|(a, b)| a.starts_with(b.as_str()) || b.starts_with(a.as_str()))
}

impl Spec {
    /// Whether everything that meets this spec also meets `other`.
    pub fn satisfies(&self, other: &Spec) -> bool {
        self.satisfies_node(other) && self.has_dependencies_of(other)
    }

    /// As [`Self::satisfies`], ignoring the dependencies of `other`.
    pub fn satisfies_node(&self, other: &Spec) -> bool {
        let has_hash = |start: &Name| {
            self.hash
                .as_ref()
                .is_some_and(|h| h.starts_with(start.as_str()))
        };
        agree(self.name.as_ref(), other.name.as_ref())
            && agree(self.namespace.as_ref(), other.namespace.as_ref())
            && other.hash.as_ref().is_none_or(has_hash)
            && self.versions.satisfies(&other.versions)
            && self.satisfies_variants(other)
            && self.arch.satisfies(&other.arch)
            && self.flags.satisfies(&other.flags)
    }

    /// Whether something could meet both specs.
    pub fn intersects(&self, other: &Spec) -> bool {
        let compatible = |ours: &Edge| {
            let mut same = other
                .dependencies
                .iter()
                .filter(|theirs| ours.is_same_node(theirs));
            same.all(|theirs| ours.spec.intersects(&theirs.spec))
        };
        self.intersects_node(other) && self.dependencies.iter().all(compatible)
    }

    /// As [`Self::intersects`], ignoring dependencies.
    pub fn intersects_node(&self, other: &Spec) -> bool {
        agree(self.name.as_ref(), other.name.as_ref())
            && agree(self.namespace.as_ref(), other.namespace.as_ref())
            && hashes_agree(self.hash.as_ref(), other.hash.as_ref())
            && self.versions.intersects(&other.versions)
            && self.conflicting_variants(other).is_none()
            && self.arch.intersection(&other.arch).is_some()
    }

    pub(super) fn conflicting_variants<'a>(
        &'a self,
        other: &'a Spec,
    ) -> Option<(&'a Variant, &'a Variant)> {
        let mut pairs = self
            .variants
            .iter()
            .filter_map(|v| Some((v, other.variants.get(&v.name)?)));
        pairs.find(|(ours, theirs)| !ours.value.intersects(&theirs.value))
    }

    fn satisfies_variants(&self, other: &Spec) -> bool {
        let meets = |wanted: &Variant| {
            if wanted.propagate {
                return self.never_contradicts(wanted);
            }
            let own = self.variants.get(&wanted.name);
            own.is_some_and(|own| !own.propagate && own.satisfies(wanted))
        };
        let mut propagated = self.variants.iter().filter(|variant| variant.propagate);
        other.variants.iter().all(meets) && propagated.all(|own| other.never_contradicts(own))
    }

    fn never_contradicts(&self, propagated: &Variant) -> bool {
        let mut settings = self
            .nodes()
            .filter_map(|node| node.variants.get(&propagated.name));
        settings.all(|setting| setting.satisfies(propagated))
    }

    fn has_dependencies_of(&self, other: &Spec) -> bool {
        other.dependencies.iter().all(|wanted| {
            wanted
                .when
                .as_ref()
                .is_some_and(|when| !self.intersects(when))
                || self.has_dependency(wanted, DepTypes::ALL)
        })
    }

    /// Looks among the edges that have `deptypes`, and for `^` in their link and run closure.
    fn has_dependency(&self, wanted: &Edge, deptypes: DepTypes) -> bool {
        let has = |edge: &Edge, types| edge.deptypes.is_empty() || edge.deptypes.intersects(types);
        self.dependencies
            .iter()
            .filter(|edge| has(edge, deptypes))
            .any(|edge| {
                edge.satisfies(wanted)
                    || (!wanted.direct
                        && has(edge, DepTypes::LINK_RUN)
                        && edge.spec.has_dependency(wanted, DepTypes::LINK_RUN))
            })
    }
}

impl Edge {
    /// Whether both edges must lead to one node.
    pub(super) fn is_same_node(&self, other: &Edge) -> bool {
        self.spec.name.is_some() && self.spec.name == other.spec.name && self.when == other.when
    }

    pub(crate) fn satisfies(&self, wanted: &Edge) -> bool {
        let applies = match (&self.when, &wanted.when) {
            (None, _) => true,
            (Some(ours), Some(theirs)) => theirs.satisfies(ours),
            (Some(_), None) => false,
        };
        let node_matches = match &wanted.spec.name {
            Some(name) if self.spec.name.as_ref() != Some(name) => {
                self.virtuals.contains(name)
                    && wanted.spec.versions.is_any()
                    && self.spec.has_dependencies_of(&wanted.spec)
            }
            _ => self.spec.satisfies(&wanted.spec),
        };
        applies
            && node_matches
            && self.deptypes.contains(wanted.deptypes)
            && wanted
                .virtuals
                .iter()
                .all(|name| self.virtuals.contains(name))
    }
}
