//! Combining two requests into one that asks for both.

use std::fmt::Display;

use super::satisfies::{agree, hashes_agree};
use super::{Edge, Spec};
use crate::ArchSpec;

/// Two parts of specs that cannot both hold.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{ours}` conflicts with `{theirs}`")]
pub struct Conflict {
    pub ours: String,
    pub theirs: String,
}

impl Conflict {
    fn between(prefix: &str, ours: impl Display, theirs: impl Display) -> Self {
        let [ours, theirs] = [format!("{prefix}{ours}"), format!("{prefix}{theirs}")];
        Self {
            ours: ours.trim().to_owned(),
            theirs: theirs.trim().to_owned(),
        }
    }
}

impl Spec {
    /// Adds what `other` asks, and says whether that was news. A conflict leaves `self` unchanged.
    pub fn constrain(&mut self, other: &Spec) -> Result<bool, Conflict> {
        let narrowed = self.constrained(other)?;
        let changed = narrowed != *self;
        *self = narrowed;
        Ok(changed)
    }

    /// The spec that asks for both this and `other`.
    pub fn constrained(&self, other: &Spec) -> Result<Spec, Conflict> {
        let mut both = self.clone();
        both.narrow(other)?;
        Ok(both)
    }

    /// Adds a dependency, merging it with an earlier mention of the same one.
    pub fn add_dependency(&mut self, edge: Edge) -> Result<(), Conflict> {
        let mut same = self
            .dependencies
            .iter_mut()
            .filter(|own| own.is_same_node(&edge));
        if let Some(own) = same.find(|own| own.deptypes == edge.deptypes) {
            return own.narrow(&edge);
        }
        let mut same = self
            .dependencies
            .iter()
            .filter(|own| own.is_same_node(&edge));
        if let Some(own) = same.find(|own| !own.deptypes.can_diverge(edge.deptypes)) {
            return Err(Conflict::between("", own, edge));
        }
        self.insert_edge(edge);
        Ok(())
    }

    fn insert_edge(&mut self, edge: Edge) {
        let key = (&edge.spec.name, edge.deptypes);
        let at = self
            .dependencies
            .partition_point(|own| (&own.spec.name, own.deptypes) <= key);
        self.dependencies.insert(at, edge);
    }

    fn narrow(&mut self, other: &Spec) -> Result<(), Conflict> {
        self.arch = self.check_node(other)?;
        self.name = self.name.take().or_else(|| other.name.clone());
        self.namespace = self.namespace.take().or_else(|| other.namespace.clone());
        // Of two starts of one hash, the longer sorts last.
        self.hash = self.hash.take().max(other.hash.clone());
        self.versions = self
            .versions
            .intersection(&other.versions)
            .with_unpadded_upper_ends();
        self.flags.narrow(&other.flags);
        for theirs in &other.variants {
            let mut variant = self.variants.get(&theirs.name).unwrap_or(theirs).clone();
            variant.narrow(theirs);
            self.variants.insert(variant);
        }
        other
            .dependencies
            .iter()
            .try_for_each(|edge| self.narrow_dependency(edge))
    }

    fn narrow_dependency(&mut self, theirs: &Edge) -> Result<(), Conflict> {
        let edges = &self.dependencies;
        let identical = edges.iter().position(|own| own == theirs);
        match identical.or_else(|| edges.iter().position(|own| own.is_same_node(theirs))) {
            Some(at) => self.dependencies[at].narrow(theirs)?,
            None => self.insert_edge(theirs.clone()),
        }
        Ok(())
    }

    /// Finds the first contradiction between two nodes, or else their common architecture.
    fn check_node(&self, other: &Spec) -> Result<ArchSpec, Conflict> {
        let name = self.name.as_deref().or(other.name.as_deref()).unwrap_or("");
        let text = |field: &Option<crate::Name>| field.clone().unwrap_or_default();
        let spaced = || format!("{name} ");
        if !agree(self.name.as_ref(), other.name.as_ref()) {
            Err(Conflict::between("", text(&self.name), text(&other.name)))
        } else if !agree(self.namespace.as_ref(), other.namespace.as_ref()) {
            Err(Conflict::between(
                &format!("{name} namespace="),
                text(&self.namespace),
                text(&other.namespace),
            ))
        } else if !hashes_agree(self.hash.as_ref(), other.hash.as_ref()) {
            Err(Conflict::between(
                &format!("{name}/"),
                text(&self.hash),
                text(&other.hash),
            ))
        } else if !self.versions.intersects(&other.versions) {
            Err(Conflict::between(
                &format!("{name}@"),
                &self.versions,
                &other.versions,
            ))
        } else if let Some((ours, theirs)) = self.conflicting_variants(other) {
            Err(Conflict::between(&spaced(), ours, theirs))
        } else {
            let common = self.arch.intersection(&other.arch);
            common.ok_or_else(|| Conflict::between(name, &self.arch, &other.arch))
        }
    }
}

impl Edge {
    fn narrow(&mut self, other: &Edge) -> Result<(), Conflict> {
        self.spec.narrow(&other.spec)?;
        self.direct |= other.direct;
        self.propagate |= other.propagate;
        self.deptypes |= other.deptypes;
        self.add_virtuals(other.virtuals.iter().cloned());
        Ok(())
    }
}
