//! Whether a concrete node meets a request.

use super::{ConcreteSpec, Dependency, LANGUAGES, Node};
use crate::{DepTypes, Edge, Name, Spec, Variant};

/// Says whether a node's recipe provides a virtual, such as `mpi@3:`.
pub type Provides<'a> = &'a dyn Fn(&Node, &Spec) -> bool;

impl ConcreteSpec {
    /// Whether this graph meets `wanted`.
    ///
    /// `^mpi` matches an edge that provides it. A virtual as the root or with a version never
    /// matches, since only recipes know: for those use [`Self::satisfies_with`].
    pub fn satisfies(&self, wanted: &Spec) -> bool {
        self.satisfies_with(wanted, &|_, _| false)
    }

    /// As [`Self::satisfies`], asking `provides` about virtuals.
    pub fn satisfies_with(&self, wanted: &Spec, provides: Provides<'_>) -> bool {
        self.has_hash_of(wanted) && self.node().satisfies_with(wanted, provides)
    }

    /// What a recipe's `wanted in spec` gives: whether this node, or the one that
    /// [`Self::find`] gives for the name, meets `wanted`.
    pub fn contains(&self, wanted: &Spec, provides: Provides<'_>) -> bool {
        let Some(name) = wanted.name.as_ref().filter(|name| **name != self.name) else {
            return self.satisfies_with(wanted, provides);
        };
        self.find_edge(name)
            .is_some_and(|edge| edge.leads_to(wanted, provides))
    }

    fn has_hash_of(&self, wanted: &Spec) -> bool {
        wanted
            .hash
            .as_ref()
            .is_none_or(|start| self.dag_hash().starts_with(start.as_str()))
    }
}

impl Node {
    /// As [`ConcreteSpec::satisfies`], for a node that has no hash yet.
    pub fn satisfies(&self, wanted: &Spec) -> bool {
        self.satisfies_with(wanted, &|_, _| false)
    }

    /// As [`ConcreteSpec::satisfies_with`], for a node that has no hash yet.
    pub fn satisfies_with(&self, wanted: &Spec, provides: Provides<'_>) -> bool {
        let itself = match &wanted.name {
            Some(name) if *name != self.name => provides(self, wanted),
            _ => self.satisfies_node(wanted),
        };
        itself && self.has_dependencies_of(wanted, provides)
    }

    /// Whether this node meets `wanted`, leaving aside its hash and dependencies.
    pub fn satisfies_node(&self, wanted: &Spec) -> bool {
        wanted.name.as_ref().is_none_or(|name| *name == self.name)
            && wanted.versions.contains(&self.version)
            && wanted
                .variants
                .iter()
                .all(|variant| self.has_variant(variant))
            && wanted
                .namespace
                .as_ref()
                .is_none_or(|namespace| *namespace == self.namespace)
            && self.arch.satisfies(&wanted.arch)
            && self.flags.satisfies(&wanted.flags)
    }

    fn has_variant(&self, wanted: &Variant) -> bool {
        let meets = |node: &Node| {
            node.variants
                .get(&wanted.name)
                .map(|own| own.satisfies(wanted))
        };
        if !wanted.propagate {
            return meets(self) == Some(true);
        }
        meets(self) != Some(false)
            && self
                .edges(DepTypes::ALL)
                .all(|edge| meets(&edge.spec) != Some(false))
    }

    fn has_dependencies_of(&self, wanted: &Spec, provides: Provides<'_>) -> bool {
        wanted.dependencies.iter().all(|wanted| {
            let matches = |edge: &Dependency| edge.satisfies(wanted, provides);
            wanted
                .when
                .as_ref()
                .is_some_and(|when| !self.satisfies_with(when, provides))
                || self.dependencies.iter().any(matches)
                || self
                    .legacy_compiler_edge()
                    .is_some_and(|edge| edge.satisfies(wanted))
                || (!wanted.direct && self.edges(DepTypes::LINK_RUN).any(matches))
        })
    }

    /// The edge that an old node would have if its compiler had been a dependency.
    fn legacy_compiler_edge(&self) -> Option<Edge> {
        let mut compiler = self.annotations.compiler.as_deref()?.clone();
        compiler.name = Some(crate::compiler_package_name(compiler.name_or_empty()).into());
        let virtuals = LANGUAGES.map(Name::new_static).to_vec();
        Some(Edge {
            deptypes: DepTypes::BUILD,
            virtuals,
            ..Edge::direct(compiler)
        })
    }
}

impl Dependency {
    fn satisfies(&self, wanted: &Edge, provides: Provides<'_>) -> bool {
        self.deptypes.contains(wanted.deptypes)
            && wanted.virtuals.iter().all(|name| self.provides(name))
            && self.leads_to(&wanted.spec, provides)
    }

    fn leads_to(&self, wanted: &Spec, provides: Provides<'_>) -> bool {
        match &wanted.name {
            Some(name) if *name != self.spec.name => {
                self.provides(name)
                    && (wanted.versions.is_any() || provides(&self.spec, wanted))
                    && self.spec.has_dependencies_of(wanted, provides)
            }
            _ => self.spec.satisfies_with(wanted, provides),
        }
    }
}
