//! Splicing: giving a graph other dependencies than it was built with.
//!
//! A node above a replaced one becomes a spliced node. It loses its build dependencies, since it is
//! never built, and its `build_spec` names the node whose files it is made from.

use rustc_hash::{FxHashMap, FxHashSet};

use super::splice_hashes::{Purpose, hashed_early};
use super::{ConcreteSpec, Dependency, Node, Order, traverse};
use crate::{DepTypes, Name};

/// Gives the virtuals that a node's recipe provides.
pub type VirtualsOf<'a> = &'a dyn Fn(&Node) -> Vec<Name>;

/// Every node that must be built to install `roots` from source, dependencies first. For a spliced
/// node, those are its original and what the original needs.
pub fn to_build<'a>(roots: impl IntoIterator<Item = &'a ConcreteSpec>) -> Vec<&'a ConcreteSpec> {
    let mut nodes = traverse(roots, Order::Post, DepTypes::ALL);
    // An original may have been built with tools that are spliced themselves.
    while nodes.iter().any(|node| node.build_spec.is_some()) {
        let originals = nodes.iter().map(|node| node.as_built());
        let wider = traverse(
            nodes.iter().copied().chain(originals),
            Order::Post,
            DepTypes::ALL,
        );
        if wider.len() == nodes.len() {
            nodes.retain(|node| node.build_spec.is_none());
        } else {
            nodes = wider;
        }
    }
    nodes
}

/// All nodes of `roots` and of the originals of their spliced nodes, dependencies first.
pub fn with_originals<'a>(
    roots: impl IntoIterator<Item = &'a ConcreteSpec>,
) -> Vec<&'a ConcreteSpec> {
    let nodes = traverse(roots, Order::Post, DepTypes::ALL);
    let originals = Vec::from_iter(nodes.iter().filter_map(|node| node.build_spec.as_ref()));
    match originals.is_empty() {
        true => nodes,
        false => traverse(
            nodes.into_iter().chain(originals),
            Order::Post,
            DepTypes::ALL,
        ),
    }
}

/// One splice can get two hashes below two roots. This gives what to use in place of each spliced
/// node so that `roots` have only the first, and leaves out the nodes that stay as they are.
pub fn same_splices<'a>(
    roots: impl IntoIterator<Item = &'a ConcreteSpec>,
) -> FxHashMap<ConcreteSpec, ConcreteSpec> {
    let (mut first, mut changed) = (FxHashMap::default(), FxHashMap::default());
    let nodes = traverse(roots, Order::Post, DepTypes::LINK_RUN);
    for node in nodes.into_iter().filter(|it| it.build_spec.is_some()) {
        let finished = ConcreteSpec::new(node.rewired(|edge| changed.get(&edge.spec).cloned()));
        let is_affected = node
            .dependencies
            .iter()
            .any(|edge| changed.contains_key(&edge.spec));
        let own = if is_affected { &finished } else { node }.clone();
        let chosen: &ConcreteSpec = first.entry(finished).or_insert(own);
        if chosen != node {
            changed.insert(node.clone(), chosen.clone());
        }
    }
    changed
}

impl ConcreteSpec {
    /// The spec that was really built, which is this one unless it is spliced.
    pub fn as_built(&self) -> &Self {
        let mut spec = self;
        while let Some(original) = &spec.build_spec {
            spec = original;
        }
        spec
    }

    /// This graph with `replacement` in place of each node that has its name, or whose virtuals it
    /// provides. `None` if nothing that the graph links to or runs is such a node.
    ///
    /// Where both graphs have a package, a `transitive` splice takes the replacement's copy of it.
    /// Any other keeps this graph's copy, and splices that into the replacement.
    pub fn splice(
        &self,
        replacement: &Self,
        transitive: bool,
        virtuals_of: VirtualsOf<'_>,
    ) -> Option<Self> {
        let ours = Roles::of(self, virtuals_of);
        let theirs = Roles::of(replacement, virtuals_of);
        let is_replaced = |node: &Self| ours.is_played_by(node, replacement, &theirs);
        if is_replaced(self) {
            return Some(replacement.clone());
        }
        if !ours.nodes.iter().copied().any(is_replaced) {
            return None;
        }
        if transitive {
            return Some(ours.filled_from(&theirs, Purpose::TakeAll(replacement)));
        }
        let adapted = theirs.filled_from(&ours, Purpose::Adapt);
        Some(self.substitute(Purpose::TakeOne, |node| {
            is_replaced(node).then(|| adapted.clone())
        }))
    }

    /// This node as a spliced one. Each dependency becomes what `replace` gives, if it gives any.
    pub fn rewired(&self, replace: impl Fn(&Dependency) -> Option<Self>) -> Node {
        let mut dependencies: Vec<Dependency> = Vec::new();
        for old in &self.dependencies {
            let deptypes = old.deptypes - DepTypes::BUILD;
            if deptypes.is_empty() {
                continue;
            }
            let spec = replace(old).unwrap_or_else(|| old.spec.clone());
            // One package may take the place of two, as a provider of both BLAS and LAPACK does.
            if let Some(edge) = dependencies.iter_mut().find(|edge| edge.spec == spec) {
                edge.deptypes |= deptypes;
                edge.virtuals.extend_from_slice(&old.virtuals);
                continue;
            }
            dependencies.push(Dependency {
                direct: old.direct && spec.as_built() == old.spec.as_built(),
                spec,
                deptypes,
                virtuals: old.virtuals.clone(),
            });
        }
        Node {
            dependencies,
            build_spec: Some(self.build_spec.as_ref().unwrap_or(self).clone()),
            ..self.node().clone()
        }
    }

    /// Each node that this graph links to or runs and that `spliced` has another in place of, with
    /// that other. The two roots come first.
    pub fn replaced_in<'a>(&'a self, spliced: &'a Self) -> Vec<(&'a Self, &'a Self)> {
        let mut by_name = FxHashMap::default();
        let mut kept = FxHashSet::default();
        for edge in spliced.edges(DepTypes::LINK_RUN) {
            kept.insert(&edge.spec);
            for name in edge.names() {
                by_name.entry(name).or_insert(&edge.spec);
            }
        }
        let mut paired = FxHashSet::default();
        let gone = self.edges(DepTypes::LINK_RUN);
        let gone = gone.filter(|edge| !kept.contains(&edge.spec));
        let pairs = gone.filter_map(|edge| {
            let new = edge.names().find_map(|name| by_name.get(name))?;
            paired.insert(&edge.spec).then_some((&edge.spec, *new))
        });
        let roots = (self != spliced).then_some((self, spliced));
        roots.into_iter().chain(pairs).collect()
    }

    /// Replaces the nodes below the root for which `replace` has an answer, and splices all above.
    fn substitute(&self, purpose: Purpose<'_>, replace: impl Fn(&Self) -> Option<Self>) -> Self {
        let early = hashed_early(self, purpose, &replace);
        let mut changed: FxHashMap<&Self, Self> = FxHashMap::default();
        for node in self.traverse(Order::Post, DepTypes::LINK_RUN) {
            let replaced = (node != self).then(|| replace(node)).flatten();
            let new = replaced.or_else(|| {
                let new_of = |edge: &Dependency| changed.get(&edge.spec).cloned();
                let mut edges = node.dependencies_of(DepTypes::LINK_RUN);
                let is_affected = edges.any(|edge| changed.contains_key(&edge.spec));
                is_affected.then(|| match early.get(node) {
                    Some(form) => Self::with_hash(node.rewired(new_of), form.dag_hash()),
                    None => Self::new(node.rewired(new_of)),
                })
            });
            changed.extend(new.map(|new| (node, new)));
        }
        changed.remove(self).unwrap_or_else(|| self.clone())
    }
}

/// What a graph links to and runs, and the virtuals that each of those nodes is there for.
struct Roles<'a> {
    root: &'a ConcreteSpec,
    nodes: Vec<&'a ConcreteSpec>,
    virtuals: FxHashMap<&'a ConcreteSpec, Vec<Name>>,
}

impl<'a> Roles<'a> {
    fn of(root: &'a ConcreteSpec, virtuals_of: VirtualsOf<'_>) -> Self {
        // No edge says what the root is for, so it may be for anything that it provides.
        let mut virtuals = FxHashMap::from_iter([(root, virtuals_of(root))]);
        for edge in root.edges(DepTypes::LINK_RUN) {
            let known = virtuals.entry(&edge.spec).or_default();
            known.extend_from_slice(&edge.virtuals);
        }
        Self {
            root,
            nodes: root.traverse(Order::Pre, DepTypes::LINK_RUN),
            virtuals,
        }
    }

    /// Whether `other`, a node of `theirs`, can stand where `node` does.
    fn is_played_by(&self, node: &ConcreteSpec, other: &ConcreteSpec, theirs: &Self) -> bool {
        let virtuals = self.virtuals.get(node).zip(theirs.virtuals.get(other));
        node.name == other.name
            || virtuals.is_some_and(|(needed, given)| {
                !needed.is_empty() && needed.iter().all(|name| given.contains(name))
            })
    }

    /// This graph, with the nodes of `donor` wherever one can stand.
    fn filled_from(&self, donor: &Self, purpose: Purpose<'_>) -> ConcreteSpec {
        self.root.substitute(purpose, |node| {
            let able = donor.nodes.iter().copied().rev();
            let able = able.filter(|other| self.is_played_by(node, other, donor));
            let best = able.max_by_key(|&other| (other.name == node.name, &other.version))?;
            (best != node).then(|| best.clone())
        })
    }
}
