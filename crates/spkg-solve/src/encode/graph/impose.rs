//! Specs and directives as obligations.

use smallvec::smallvec;
use spkg_recipe::Conflict;
use spkg_spec::{Edge, Spec};

use super::copies::{Demand, Want};
use super::node::Link;
use crate::encode::Encoder;
use crate::encode::terms::{
    Fact, Needed, NodeId, Owner, PackageId, Role, Source, and, concrete_has_edge, is_as_wanted,
};
use crate::sat::{Cause, Conjunction, Lit, Values};

/// The edges of an imposed spec that concern the node itself. A `^` in a dependency directive
/// concerns the dependent, and a request's are stated one by one.
fn own_edges(spec: &Spec, source: Source) -> impl Iterator<Item = &Edge> {
    spec.dependencies
        .iter()
        .filter(move |edge| edge.direct || source == Source::Requirement)
}

impl<'a> Encoder<'a> {
    /// The values of a node that `spec` leaves possible.
    pub(crate) fn allowed_values(&self, id: PackageId, spec: &Spec) -> Values {
        let package = &self.graph.packages[id.0];
        if package.concretes.is_empty() {
            return self.buildable_as(id, spec);
        }
        // Propagation is settled along the graph, where it can leave externals alone.
        let mut local = spec.without_dependencies();
        local.variants.retain(|variant| !variant.propagate);
        let concretes = package.concretes_where(|concrete| {
            let mut edges = spec.dependencies.iter().filter(|edge| edge.direct);
            is_as_wanted(concrete, &local)
                && edges.all(|it| concrete_has_edge(concrete, it, Role::Goal))
        });
        self.buildable_as(id, spec).or(&concretes)
    }

    /// While `guard` holds, the node is present and meets `spec`.
    pub(crate) fn impose(
        &mut self,
        node: NodeId,
        guard: &[Lit],
        spec: &'a Spec,
        source: Source,
        cause: Cause,
    ) {
        if guard.iter().any(Lit::is_false) {
            return;
        }
        let package = self.graph.nodes[node.0].package;
        let mut allowed = self.allowed_values(package, spec);
        for edge in own_edges(spec, source).filter(|edge| !edge.direct) {
            let lacking = |it| !concrete_has_edge(it, edge, Role::Goal);
            allowed = allowed.without(&self.graph.packages[package.0].concretes_where(lacking));
        }
        self.formula
            .require(guard, self.takes(node, allowed.clone()), cause);

        let only_built = allowed.within(&self.graph.packages[package.0].built);
        let if_built = and(
            guard,
            if only_built {
                Lit::TRUE
            } else {
                self.is_built(node)
            },
        );
        for part in self.arch_literals(node, &spec.arch) {
            self.formula.require(&if_built, part, cause);
        }
        for variant in spec.variants.iter() {
            self.impose_variant(node, guard, &if_built, variant, source, cause);
        }
        self.add_extras(node, &if_built, spec, source, cause);
        for edge in own_edges(spec, source) {
            self.impose_edge(node, &if_built, edge, source, cause);
        }
    }

    fn impose_edge(
        &mut self,
        node: NodeId,
        guard: &[Lit],
        edge: &'a Edge,
        source: Source,
        cause: Cause,
    ) {
        let holds = self.edge_holds(node, edge, Role::Goal);
        self.formula.require(guard, holds, cause);
        // That alone would leave the variants at the mercy of their penalties, and would let two
        // requests for different flags share a node.
        if !(edge.spec.variants.is_empty() && edge.spec.flags.is_empty())
            && edge.when.is_none()
            && let Some(Needed::Package(package)) = self.needed(edge.spec.name_or_empty())
            && !self.graph.compilers.include_package(package)
        {
            let want = Want::Spec(&edge.spec, source);
            self.demand(package, Demand::new(Owner::Node(node), guard, want, cause));
        }
    }

    /// States the dependency directive at `index`.
    pub(crate) fn state_dependency(&mut self, node: NodeId, index: usize) {
        let (recipe, dependency) = (self.package_of(node).recipe, self.dependency(node, index));
        let guard = self.built_and(node, &dependency.when, Role::Trigger);
        if guard.iter().any(Lit::is_false) {
            return;
        }
        let cause = self.cause(match index.checked_sub(recipe.dependencies.len()) {
            None => Fact::Dependency(recipe, dependency),
            Some(index) => Fact::Runtime {
                dependency,
                at: self.graph.runtimes.places[index],
            },
        });
        let spec = &dependency.spec;
        let Some(needed) = self.needed(spec.name_or_empty()) else {
            return self.formula.forbid(&guard, cause);
        };
        match needed {
            Needed::Package(package) => {
                let want = Want::Spec(spec, Source::Dependent(node));
                self.demand(package, Demand::new(Owner::Node(node), &guard, want, cause));
            }
            Needed::Virtual(id) => {
                self.demand_virtual(id, &guard, spec, Source::Dependent(node), cause)
            }
            Needed::Language(language) => {
                let used = self.uses_language(node, language);
                self.formula.require(&guard, used, cause);
            }
        }
        for edge in spec.dependencies.iter().filter(|edge| !edge.direct) {
            self.impose_edge(node, &guard, edge, Source::Dependent(node), cause);
        }
        let types = self.types_of(node, dependency);
        self.graph.nodes[node.0].links.push(Link {
            guard,
            needed,
            directive: Some(dependency),
            types,
            virtuals: &[],
        });
    }

    pub(crate) fn state_conflict(&mut self, node: NodeId, conflict: &'a Conflict) {
        let mut both: Conjunction = smallvec![];
        for spec in [&conflict.when, &conflict.spec] {
            both.extend(self.built_and(node, spec, Role::Trigger));
        }
        let cause = self.cause(Fact::Conflict(self.package_of(node).recipe, conflict));
        self.formula.forbid(&both, cause);
    }
}
