//! Walks over concrete graphs. Every walk meets a node once, and takes dependencies by name.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ConcreteSpec, Dependency, Node};
use crate::DepTypes;

/// The order in which a walk lists nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Depth first, each node before what is first reached through it.
    Pre,
    /// Depth first, each node after all its dependencies: an order to install in.
    Post,
    /// Nearest to the roots first.
    Breadth,
    /// Each node before all its dependencies, and otherwise nearest first.
    Topological,
}

/// The roots, and all that they reach through edges that have any of `deptypes`.
pub fn traverse<'a>(
    roots: impl IntoIterator<Item = &'a ConcreteSpec>,
    order: Order,
    deptypes: DepTypes,
) -> Vec<&'a ConcreteSpec> {
    let roots = roots.into_iter();
    match order {
        Order::Pre | Order::Post => depth_first(roots, order, deptypes),
        Order::Breadth => breadth_first(roots, deptypes),
        Order::Topological => topological(&breadth_first(roots, deptypes), deptypes),
    }
}

fn depth_first<'a>(
    roots: impl Iterator<Item = &'a ConcreteSpec>,
    order: Order,
    deptypes: DepTypes,
) -> Vec<&'a ConcreteSpec> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<(&ConcreteSpec, bool)> = roots.map(|root| (root, false)).collect();
    pending.reverse();
    while let Some((spec, finished)) = pending.pop() {
        if finished {
            found.push(spec);
        } else if seen.insert(spec) {
            match order {
                Order::Post => pending.push((spec, true)),
                _ => found.push(spec),
            }
            pending.extend(
                spec.dependencies_of(deptypes)
                    .rev()
                    .map(|edge| (&edge.spec, false)),
            );
        }
    }
    found
}

fn breadth_first<'a>(
    roots: impl Iterator<Item = &'a ConcreteSpec>,
    deptypes: DepTypes,
) -> Vec<&'a ConcreteSpec> {
    reachable(roots, |spec| {
        spec.dependencies_of(deptypes).map(|edge| &edge.spec)
    })
}

/// The roots and all that `next` leads to from them, each once, the nearest first.
///
/// This is for graphs that exist only as their nodes' references, where petgraph would need a
/// copy that takes the same walk to make.
pub fn reachable<N: Copy + Eq + Hash, I: IntoIterator<Item = N>>(
    roots: impl IntoIterator<Item = N>,
    mut next: impl FnMut(N) -> I,
) -> Vec<N> {
    let mut seen = FxHashSet::default();
    let mut found: Vec<N> = roots
        .into_iter()
        .filter(|root| seen.insert(*root))
        .collect();
    let mut position = 0;
    while let Some(&node) = found.get(position) {
        found.extend(next(node).into_iter().filter(|other| seen.insert(*other)));
        position += 1;
    }
    found
}

/// Ties fall as in Spack, because this order decides search paths and which file a view takes.
fn topological<'a>(nodes: &[&'a ConcreteSpec], deptypes: DepTypes) -> Vec<&'a ConcreteSpec> {
    let mut waiting: FxHashMap<&ConcreteSpec, usize> = FxHashMap::default();
    for edge in nodes.iter().flat_map(|spec| spec.dependencies_of(deptypes)) {
        *waiting.entry(&edge.spec).or_default() += 1;
    }
    let mut found: Vec<_> = nodes
        .iter()
        .copied()
        .filter(|spec| !waiting.contains_key(spec))
        .collect();
    let mut next = 0;
    while let Some(&spec) = found.get(next) {
        for edge in spec.dependencies_of(deptypes) {
            let parents = waiting.entry(&edge.spec).or_insert(1);
            *parents -= 1;
            if *parents == 0 {
                found.push(&edge.spec);
            }
        }
        next += 1;
    }
    found
}

impl Node {
    /// Every edge below this node that has any of `deptypes`, nearest first.
    pub fn edges(&self, deptypes: DepTypes) -> impl Iterator<Item = &Dependency> {
        let mut seen = FxHashSet::default();
        let mut pending: VecDeque<&Dependency> = self.dependencies_of(deptypes).collect();
        std::iter::from_fn(move || {
            let edge = pending.pop_front()?;
            if seen.insert(&edge.spec) {
                pending.extend(edge.spec.dependencies_of(deptypes));
            }
            Some(edge)
        })
    }

    /// The edge to `name`, a package or virtual: a direct build or test dependency, or else the
    /// nearest in the link and run closure.
    pub fn find_edge(&self, name: &str) -> Option<&Dependency> {
        let mut direct = self.dependencies_of(DepTypes::BUILD | DepTypes::TEST);
        let matches = |edge: &&Dependency| edge.answers_to(name);
        direct
            .find(matches)
            .or_else(|| self.edges(DepTypes::LINK_RUN).find(matches))
    }
}

impl ConcreteSpec {
    /// This node and all that it reaches through edges that have any of `deptypes`.
    pub fn traverse(&self, order: Order, deptypes: DepTypes) -> Vec<&ConcreteSpec> {
        traverse([self], order, deptypes)
    }

    /// What a recipe's `spec[name]` gives: this node, or the target of [`Node::find_edge`].
    pub fn find(&self, name: &str) -> Option<&ConcreteSpec> {
        if self.name == name {
            return Some(self);
        }
        self.find_edge(name).map(|edge| &edge.spec)
    }
}
