//! The copies that have to be the one that the roots share.
//!
//! `unification` states its rules for every edge of the graph, which is dear. But most models with
//! a second copy fail for a plain reason, and one edge to each node is enough to say so.

use spkg_spec::DepTypes;

use super::{Key, Tag};
use crate::encode::Encoder;
use crate::encode::terms::{Fact, KEPT, NodeId, PackageId, and};
use crate::sat::{Cause, Conjunction};

impl<'a> Encoder<'a> {
    pub(super) fn cause_of_sharing(&mut self, name: &'a str) -> Cause {
        self.cause_once(Key::Holds(None, name), || {
            Fact::Other(format!(
                "the roots and all they link to or run share one {name}"
            ))
        })
    }

    /// The copy of a package that the node has an edge of `types` to, in the working graph.
    fn copy_below(&self, node: NodeId, package: PackageId, types: DepTypes) -> Option<NodeId> {
        let edges = self.graph.working.edges(node).iter();
        let mut children = edges
            .filter(|it| it.types.intersects(types))
            .map(|it| it.to);
        children.find(|it| self.graph.nodes[it.0].package == package)
    }

    fn extends(&self, node: NodeId, package: PackageId) -> bool {
        let mut extendees = self.package_of(node).recipe.extendees.iter();
        extendees.any(|it| it.spec.name_or_empty() == self.graph.packages[package.0].name())
    }

    /// Whether the roots link to or run two copies, or an extension and a dependency of it have two.
    pub(super) fn plainly_has_two(&self, package: PackageId) -> bool {
        let graph = &self.graph.working;
        let kept = graph.below(&graph.root_nodes(), KEPT);
        let is_copy = |it: &&NodeId| self.graph.nodes[it.0].package == package;
        let mut extensions = graph
            .top_down
            .iter()
            .filter(|&&it| self.extends(it, package));
        let copy = |node| self.copy_below(node, package, DepTypes::ALL);
        kept.iter().filter(is_copy).count() > 1
            || extensions.any(|&node| {
                let mut theirs = graph.edges(node).iter().filter_map(|edge| copy(edge.to));
                copy(node).is_some_and(|ours| theirs.any(|it| it != ours))
            })
    }

    /// "The node is held to the roots' copies", as all that they link to or run is.
    pub(crate) fn is_kept(&mut self, node: NodeId) -> Conjunction {
        let tags = self.checks.shared.clone().into_iter().map(Tag::Kept);
        tags.map(|tag| self.flag(Key::Marked(tag, node), false))
            .collect()
    }

    pub(crate) fn is_held_to_one_copy(&self, package: PackageId) -> bool {
        self.checks.shared.contains(&package)
    }

    fn cause_of_keeping(&mut self, package: PackageId, parent: NodeId, child: &'a str) -> Cause {
        self.cause(Fact::OneCopy {
            package: self.graph.packages[package.0].name(),
            parent: self.name_of(parent),
            child,
            to_build: false,
        })
    }

    /// Marks what the roots link to or run in the working graph, and returns that.
    fn mark_what_is_kept(&mut self, package: PackageId) -> Vec<NodeId> {
        let (graph, tag) = (self.graph.working.clone(), Tag::Kept(package));
        if !self.checks.shared.contains(&package) {
            self.checks.shared.push(package);
        }
        let mut is_marked = vec![false; self.graph.nodes.len()];
        for &(request, root) in &graph.roots {
            self.mark_root(tag, request, root);
        }
        let kept = graph.below(&graph.root_nodes(), KEPT);
        for &node in &kept {
            for edge in graph.edges(node).iter().filter(|it| it.is_kept()) {
                if !std::mem::replace(&mut is_marked[edge.to.0], true)
                    && self.first_time(Key::Passed(tag, node, usize::MAX, edge.to))
                {
                    let keeps = self.has_edge_to(node, edge.to, &|it| it.intersects(KEPT));
                    let [above, below] = [node, edge.to].map(|it| self.mark(tag, it));
                    let cause = self.cause_of_keeping(package, node, self.name_of(edge.to));
                    self.formula.require(&[above, keeps], below, cause);
                }
            }
        }
        kept
    }

    /// Holds what the roots link to or run to one copy, and each extension's dependencies to its own.
    pub(super) fn share_one_copy(&mut self, package: PackageId) {
        let name = self.graph.packages[package.0].name();
        let mut is_held = vec![false; self.graph.nodes.len()];
        for node in self.mark_what_is_kept(package) {
            let is_copy = self.graph.nodes[node.0].package == package;
            is_held[node.0] = is_copy || self.copy_below(node, package, KEPT).is_some();
            if !is_held[node.0] || !self.first_time(Key::Shares(node, node, package)) {
                continue;
            }
            let mark = self.mark(Tag::Kept(package), node);
            let cause = match is_copy {
                true => self.cause_of_sharing(name),
                false => self.cause_of_keeping(package, node, name),
            };
            for copy in self.copies(package) {
                let keeps = match copy == node {
                    true => self.is_present(node),
                    false => self.has_edge_to(node, copy, &|types| types.intersects(KEPT)),
                };
                let is_shared = self.is_shared_copy(copy);
                self.formula
                    .require(&[mark.clone(), keeps], is_shared, cause);
            }
        }
        self.hold_extensions(package, is_held);
    }

    /// States one edge to each node that is not yet held, and each edge that the model has wrong.
    fn hold_extensions(&mut self, package: PackageId, mut is_held: Vec<bool>) {
        let graph = self.graph.working.clone();
        let name = self.graph.packages[package.0].name();
        for &node in &graph.top_down {
            let ours = self.copy_below(node, package, DepTypes::ALL);
            if ours.is_none() || !self.extends(node, package) {
                continue;
            }
            for edge in graph.edges(node) {
                let theirs = self.copy_below(edge.to, package, DepTypes::ALL);
                let is_new = !std::mem::replace(&mut is_held[edge.to.0], true);
                if theirs.is_none()
                    || !(is_new || theirs != ours)
                    || !self.first_time(Key::Shares(node, edge.to, package))
                {
                    continue;
                }
                let (parent, child) = (self.name_of(node), self.name_of(edge.to));
                let cause = self.cause(Fact::Edges(
                    format!("{parent} and {child} must extend the same {name}"),
                    vec![(parent, name), (parent, child), (child, name)],
                ));
                let (copies, depends) = (
                    self.copies(package),
                    self.has_edge_to(node, edge.to, &|_| true),
                );
                for &copy in &copies {
                    let guard = and(&[self.has_edge_to(node, copy, &|_| true)], depends.clone());
                    for &other in copies.iter().filter(|&&it| it != copy) {
                        let differs = self.has_edge_to(edge.to, other, &|_| true);
                        self.formula.forbid(&and(&guard, differs), cause);
                    }
                }
            }
        }
    }
}
