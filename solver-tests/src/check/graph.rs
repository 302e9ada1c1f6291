//! The part of a solution that the solver decided, and questions about it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use spkg_recipe::Recipe;
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Order, Spec};

use super::{Answer, Rules};

pub(super) const LANGUAGES: [&str; 5] = ["c", "cxx", "fortran", "cuda-lang", "hip-lang"];
/// The edges that keep two nodes in one unification set.
pub(super) const NOT_BUILD: DepTypes = DepTypes::LINK_RUN.union(DepTypes::TEST);

pub(super) type Nodes<'a> = IndexSet<&'a ConcreteSpec>;

pub(super) struct Graph<'a> {
    pub(super) rules: &'a Rules<'a>,
    pub(super) answers: &'a [Answer<'a>],
    /// Leaves out what was needed only to build a reused node.
    pub(super) nodes: Nodes<'a>,
    /// The roots and their link and run closure.
    pub(super) root_set: Nodes<'a>,
    /// Each node with a virtual that it provides to some dependent.
    pub(super) providers: IndexSet<(&'a ConcreteSpec, &'a str)>,
    reusable: HashSet<&'a ConcreteSpec>,
    recipes: HashMap<&'a str, Option<Arc<Recipe>>>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(rules: &'a Rules<'a>, answers: &'a [Answer<'a>]) -> Self {
        let mut graph = Self {
            rules,
            answers,
            nodes: Nodes::new(),
            root_set: Nodes::new(),
            providers: IndexSet::new(),
            reusable: rules.reusable.iter().collect(),
            recipes: HashMap::new(),
        };
        let roots = || answers.iter().map(|(_, root)| *root);
        graph.nodes = graph.closure(roots(), DepTypes::ALL);
        graph.root_set = graph.closure(roots(), NOT_BUILD);
        let edges = graph.nodes.iter().flat_map(|node| graph.edges(node));
        let provided =
            edges.flat_map(|edge| edge.virtuals.iter().map(|name| (&edge.spec, name.as_str())));
        let virtual_roots = answers
            .iter()
            .map(|(request, root)| (*root, request.name_or_empty()));
        graph.providers = provided
            .chain(virtual_roots.filter(|(_, name)| rules.library.is_virtual(name)))
            .collect();
        graph.recipes = graph
            .nodes
            .iter()
            .map(|node| (node.name.as_str(), rules.library.recipe(&node.name)))
            .collect();
        graph
    }

    pub(super) fn recipe(&self, node: &ConcreteSpec) -> Option<&Recipe> {
        self.recipes.get(node.name.as_str())?.as_deref()
    }

    pub(super) fn has_tag(&self, node: &ConcreteSpec, tag: &str) -> bool {
        self.recipe(node).is_some_and(|recipe| recipe.has_tag(tag))
    }

    pub(super) fn is_built(&self, node: &ConcreteSpec) -> bool {
        !node.is_external() && !self.reusable.contains(node)
    }

    pub(super) fn is_root(&self, node: &ConcreteSpec) -> bool {
        self.answers.iter().any(|(_, root)| *root == node)
    }

    pub(super) fn provides(&self, node: &ConcreteSpec, name: &str) -> bool {
        self.providers
            .iter()
            .any(|(provider, provided)| *provider == node && *provided == name)
    }

    /// The edges that the solve saw. Of a reused node it ignores the build edges, and those to
    /// gcc-runtime and libc, for which any compatible version will do.
    pub(super) fn edges(
        &self,
        node: &'a ConcreteSpec,
    ) -> impl Iterator<Item = &'a Dependency> + use<'a, '_> {
        let is_built = self.is_built(node);
        node.dependencies.iter().filter(move |edge| {
            is_built
                || (edge.deptypes != DepTypes::BUILD
                    && edge.spec.name != "gcc-runtime"
                    && !edge.provides("libc"))
        })
    }

    /// `starts` and all that they reach through edges of `deptypes`.
    pub(super) fn closure(
        &self,
        starts: impl IntoIterator<Item = &'a ConcreteSpec>,
        deptypes: DepTypes,
    ) -> Nodes<'a> {
        let mut nodes: Nodes<'a> = starts.into_iter().collect();
        let mut next = 0;
        while let Some(&node) = nodes.get_index(next) {
            let followed = self
                .edges(node)
                .filter(|edge| edge.deptypes.intersects(deptypes));
            nodes.extend(followed.map(|edge| &edge.spec));
            next += 1;
        }
        nodes
    }

    /// What must be unified to build `node`: its build dependencies and what they need to run.
    pub(super) fn build_set(&self, node: &'a ConcreteSpec) -> Nodes<'a> {
        let tools = self
            .edges(node)
            .filter(|edge| edge.deptypes.contains(DepTypes::BUILD));
        self.closure(tools.map(|edge| &edge.spec), NOT_BUILD)
    }

    /// The nodes that a condition of `node` can see: itself, its direct dependencies, and for a
    /// root whatever its request names.
    pub(super) fn visible_from(&self, node: &'a ConcreteSpec) -> Nodes<'a> {
        let mut visible: Nodes<'a> = [node]
            .into_iter()
            .chain(self.edges(node).map(|edge| &edge.spec))
            .collect();
        for (request, _) in self.answers.iter().filter(|(_, root)| *root == node) {
            let mentioned = request.dependencies.iter().filter(|edge| !edge.direct);
            // A `^` is a dependency of its own root, so it never means a copy that only another has.
            let below = node.traverse(Order::Pre, DepTypes::ALL);
            visible.extend(mentioned.flat_map(|edge| {
                self.root_set
                    .iter()
                    .filter(|other| self.answers_to(other, &edge.spec) && below.contains(other))
            }));
        }
        visible
    }

    /// Whether `node` is the package, or provides the virtual, that `spec` names.
    pub(super) fn answers_to(&self, node: &ConcreteSpec, spec: &Spec) -> bool {
        spec.name
            .as_ref()
            .is_none_or(|name| node.name == *name || self.provides(node, name))
    }
}
