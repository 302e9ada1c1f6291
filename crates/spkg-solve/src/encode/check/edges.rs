//! Rules on edges: one copy for each parent, and virtuals that come together.

use spkg_spec::DepTypes;

use crate::encode::Encoder;
use crate::encode::graph::walk::Edge;
use crate::encode::terms::{Fact, Needed, NodeId, Role};

impl<'a> Encoder<'a> {
    pub(super) fn check_edges(&mut self) {
        let graph = self.graph.working.clone();
        let has_duplicates = graph
            .top_down
            .iter()
            .any(|node| self.graph.nodes[node.0].copy > 0);
        for &node in &graph.top_down {
            for edge in graph.edges(node) {
                if !edge.virtuals.is_empty() {
                    self.check_provided_together(node, edge);
                }
                if has_duplicates && self.package_of(edge.to).copies.len() > 1 {
                    self.check_one_copy(node, edge);
                    self.check_same_extendee(node, edge);
                }
            }
        }
    }

    fn forbid_edges(&mut self, edges: &[(NodeId, &Edge<'a>)], text: String) {
        let reasons: Vec<_> = edges
            .iter()
            .flat_map(|&(node, edge)| self.reason(node, edge))
            .collect();
        let ends = edges
            .iter()
            .map(|&(node, edge)| (self.name_of(node), self.name_of(edge.to)));
        let cause = self.cause(Fact::Edges(text, ends.collect()));
        self.formula.forbid(&reasons, cause);
    }

    fn are_different_copies(&self, a: NodeId, b: NodeId) -> bool {
        a != b && self.graph.nodes[a.0].package == self.graph.nodes[b.0].package
    }

    fn check_one_copy(&mut self, node: NodeId, edge: &Edge<'a>) {
        let graph = self.graph.working.clone();
        let mut earlier = graph
            .edges(node)
            .iter()
            .filter(|other| other.link < edge.link);
        if let Some(other) = earlier.find(|other| self.are_different_copies(other.to, edge.to)) {
            let text = format!(
                "{} can depend on only one {}",
                self.name_of(node),
                self.name_of(edge.to)
            );
            self.forbid_edges(&[(node, edge), (node, other)], text);
        }
    }

    /// An extension and its dependencies extend the same interpreter.
    fn check_same_extendee(&mut self, node: NodeId, extendee: &Edge<'a>) {
        let name = self.name_of(extendee.to);
        if !self
            .package_of(node)
            .recipe
            .extendees
            .iter()
            .any(|it| it.spec.name_or_empty() == name)
        {
            return;
        }
        let graph = self.graph.working.clone();
        let mut children: Vec<_> = graph.edges(node).iter().collect();
        children.sort_by_key(|edge| edge.to);
        children.dedup_by_key(|edge| edge.to);
        for edge in children {
            if let Some(theirs) = graph
                .edges(edge.to)
                .iter()
                .find(|it| self.are_different_copies(it.to, extendee.to))
            {
                let text = format!(
                    "{} and {} must extend the same {name}",
                    self.name_of(node),
                    self.name_of(edge.to)
                );
                self.forbid_edges(&[(node, extendee), (node, edge), (edge.to, theirs)], text);
            }
        }
    }

    /// A dependent that takes one virtual of a `provides` takes the others it needs there too.
    fn check_provided_together(&mut self, node: NodeId, edge: &Edge<'a>) {
        let (graph, provider) = (self.graph.working.clone(), self.package_of(edge.to).recipe);
        for set in provider
            .provided_together
            .iter()
            .filter(|set| set.virtuals.iter().any(|it| edge.is_for(it)))
        {
            for other in graph
                .edges(node)
                .iter()
                .filter(|it| it.to != edge.to && it.types != DepTypes::empty())
            {
                let Needed::Virtual(id) = self.graph.nodes[node.0].links[other.link].needed else {
                    continue;
                };
                if !set.virtuals.contains(self.graph.virtuals[id.0].name) {
                    continue;
                }
                let applies = self.meets(edge.to, &set.when, Role::Trigger);
                if self.formula.all_hold(&applies) {
                    let text = format!(
                        "{} provides {} only together ({})",
                        provider.name,
                        set.virtuals.join(" and "),
                        provider.place(set.at)
                    );
                    let cause = self.cause(Fact::Other(text));
                    let guard = [
                        self.reason(node, edge),
                        self.graph.nodes[node.0].links[other.link].guard.clone(),
                        applies,
                    ];
                    self.formula.require(
                        &guard.concat(),
                        self.is_provider(id, &provider.name),
                        cause,
                    );
                }
            }
        }
    }
}
