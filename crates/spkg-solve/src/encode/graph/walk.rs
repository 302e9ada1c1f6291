//! Follows the working model from its roots, and states the directives that it runs into.

use std::collections::VecDeque;

use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{DepTypes, Name, Spec};

use crate::encode::Encoder;
use crate::encode::terms::{
    Candidate, KEPT, LANGUAGES, Language, Match, Needed, NodeId, Owner, Pending,
};
use crate::sat::{Conjunction, Lit, Values};

/// A node that has run into directives in this many walks is being moved from value to value.
const PATIENCE: u32 = 4;

/// Which of a node's pending directives to try.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scan {
    All,
    /// Those whose condition speaks of another package.
    AboutEdges,
}

/// A link whose guard holds, and where it leads.
#[derive(Clone, Copy)]
pub(crate) struct Edge<'a> {
    pub(crate) to: NodeId,
    pub(crate) types: DepTypes,
    pub(crate) virtuals: &'a [Name],
    pub(crate) link: usize,
}

impl Edge<'_> {
    pub(crate) fn is_for(&self, name: &str) -> bool {
        self.virtuals.iter().any(|it| it == name)
    }

    pub(crate) fn is_kept(&self) -> bool {
        self.types.intersects(KEPT)
    }
}

/// The part of the working model that its roots reach.
#[derive(Default)]
pub(crate) struct Graph<'a> {
    /// Each solved request with its root.
    pub(crate) roots: Vec<(usize, NodeId)>,
    /// Parents before children, but for `cycles`.
    pub(crate) top_down: Vec<NodeId>,
    pub(crate) cycles: Vec<Vec<NodeId>>,
    /// By node; `None` for those not reached.
    edges: Vec<Option<Vec<Edge<'a>>>>,
}

impl<'a> Graph<'a> {
    pub(crate) fn contains(&self, node: NodeId) -> bool {
        self.edges.get(node.0).is_some_and(Option::is_some)
    }

    pub(crate) fn edges(&self, node: NodeId) -> &[Edge<'a>] {
        self.edges
            .get(node.0)
            .and_then(Option::as_deref)
            .unwrap_or_default()
    }

    pub(crate) fn root_nodes(&self) -> Vec<NodeId> {
        self.roots.iter().map(|&(_, node)| node).collect()
    }

    /// `from` and all that edges with any of `types` lead to, breadth first.
    pub(crate) fn below(&self, from: &[NodeId], types: DepTypes) -> Vec<NodeId> {
        let mut seen = vec![false; self.edges.len()];
        let mut is_new = |node: &NodeId| {
            seen.get_mut(node.0)
                .is_some_and(|it| !std::mem::replace(it, true))
        };
        let mut found: Vec<_> = from.iter().copied().filter(&mut is_new).collect();
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            let edges = self
                .edges(node)
                .iter()
                .filter(|edge| edge.types.intersects(types));
            found.extend(edges.map(|edge| edge.to).filter(&mut is_new));
            next += 1;
        }
        found
    }

    /// Orders the nodes by a depth-first search, and notes a cycle for each edge that leads back.
    fn sort(&mut self, tops: Vec<NodeId>) {
        let mut seen = vec![false; self.edges.len()];
        let mut on_path = seen.clone();
        for root in tops {
            let mut path = Vec::new();
            let mut next = Some(root);
            loop {
                if let Some(node) = next.take() {
                    if on_path[node.0] {
                        let cycle = path
                            .iter()
                            .map(|&(it, _)| it)
                            .skip_while(|&it| it != node)
                            .collect();
                        self.cycles.push(cycle);
                    } else if !std::mem::replace(&mut seen[node.0], true) {
                        on_path[node.0] = true;
                        path.push((node, 0));
                    }
                }
                let Some((node, edge)) = path.last_mut() else {
                    break;
                };
                next = self.edges(*node).get(*edge).map(|it| it.to);
                *edge += 1;
                if next.is_none() {
                    on_path[node.0] = false;
                    self.top_down.push(*node);
                    path.pop();
                }
            }
        }
        self.top_down.reverse();
        self.cycles.dedup();
    }
}

/// Whether a condition in the recipe speaks of no other package.
fn is_about_itself(recipe: &Recipe, spec: &Spec) -> bool {
    spec.dependencies.is_empty() && spec.name.as_ref().is_none_or(|it| *it == recipe.name)
}

impl<'a> Encoder<'a> {
    /// The graph below the roots, and below `others` as if something depended on them.
    pub(crate) fn walk(&mut self, others: &[NodeId]) -> Graph<'a> {
        self.split_duplicates();
        let mut graph = Graph::default();
        for request in 0..self.graph.requests.len() {
            if self.formula.holds(&self.graph.requests[request].active)
                && let Some(needed) = self.graph.requests[request].root
                && let Some((root, _)) = self.resolve(Owner::Request(request), needed)
            {
                graph.roots.push((request, root));
            }
        }
        let tops = [&graph.root_nodes(), others].concat();
        let mut queue = VecDeque::from(tops.clone());
        while let Some(node) = queue.pop_front() {
            if !graph.contains(node) {
                let edges = self.visit(node);
                queue.extend(
                    edges
                        .iter()
                        .map(|edge| edge.to)
                        .filter(|&it| !graph.contains(it)),
                );
                graph.edges.resize(self.graph.nodes.len(), None);
                graph.edges[node.0] = Some(edges);
            }
        }
        graph.sort(tops);
        graph
    }

    /// The node that a dependency leads to, and the virtual that it stands for there.
    fn resolve(&mut self, owner: Owner, needed: Needed) -> Option<(NodeId, &'a [Name])> {
        let (node, virtuals) = match (needed, owner) {
            (Needed::Package(package), _) => (self.chosen(owner, package)?, &[][..]),
            (Needed::Virtual(id), _) => {
                let provider = self.provider(id)?;
                (
                    self.chosen(Owner::Virtual(id), provider)?,
                    std::slice::from_ref(self.graph.virtuals[id.0].name),
                )
            }
            (Needed::Language(language), Owner::Node(node)) => {
                let value = self.compiler_of(node, language)?;
                self.guess_compiler_node(value);
                let compiler = self.compiler_node(value)?;
                (compiler, &LANGUAGES[language.0..=language.0])
            }
            (Needed::Language(_), _) => return None,
        };
        // Only a guess that is already broken can lead to an absent node.
        if self.formula.is_broken() {
            self.formula.assume(&self.is_present(node));
        }
        Some((node, virtuals))
    }

    /// The literals that, holding now, make this edge.
    pub(crate) fn reason(&mut self, node: NodeId, edge: &Edge<'a>) -> Conjunction {
        let link = &self.graph.nodes[node.0].links[edge.link];
        let mut reason = link.guard.clone();
        match link.needed {
            Needed::Package(_) => reason.push(self.chooses(Owner::Node(node), edge.to)),
            Needed::Virtual(id) => {
                reason.push(self.is_provider(id, self.name_of(edge.to)));
                reason.push(self.chooses(Owner::Virtual(id), edge.to));
            }
            Needed::Language(language) => {
                let compiler = self
                    .as_compiler(edge.to)
                    .and_then(|it| self.graph.compilers.value_of(it));
                let value = Values::one(self.formula.value(self.graph.nodes[edge.to.0].var));
                reason.push(compiler.map_or(Lit::FALSE, |it| {
                    self.compiled_by(node, language, &Values::one(it))
                }));
                reason.push(self.takes(edge.to, value));
            }
        }
        reason
    }

    fn visit(&mut self, node: NodeId) -> Vec<Edge<'a>> {
        self.prepare(node);
        let mut edges = Vec::new();
        let mut followed = 0;
        let mut surprised = false;
        loop {
            while let Some(link) = self.graph.nodes[node.0].links.get(followed) {
                let (types, own, link_index) = (link.types, link.virtuals, followed);
                followed += 1;
                if self.formula.all_hold(&link.guard)
                    && let Some((to, virtuals)) = self.resolve(Owner::Node(node), link.needed)
                {
                    // The provider of a reused spec answers to the same rules as any other.
                    for name in own {
                        if let Some(id) = self.virtual_named(name) {
                            self.provider(id);
                        }
                    }
                    let virtuals = if own.is_empty() { virtuals } else { own };
                    edges.push(Edge {
                        to,
                        types,
                        virtuals,
                        link: link_index,
                    });
                }
            }
            let Some(scan) = self.scan_for(node, &edges) else {
                break;
            };
            self.graph.nodes[node.0].scanned = Some((self.formula.now(), edges.len()));
            if !self.state_triggered(node, &edges, Match::Strict, scan) {
                break;
            }
            surprised = true;
        }
        self.graph.nodes[node.0].surprises += u32::from(surprised);
        // A node that keeps running into directives is being moved from version to version. State
        // what the other versions would run into, or each of them costs a search.
        if surprised && self.graph.nodes[node.0].surprises > 1 {
            self.state_triggered(node, &edges, Match::AnyVersion, Scan::All);
            if self.graph.nodes[node.0].surprises.is_multiple_of(PATIENCE) {
                self.state_all_at_hand(node);
            }
        }
        edges
    }

    /// States what other variants would run into, as far as that brings in no other package.
    fn state_all_at_hand(&mut self, node: NodeId) {
        let recipe = self.package_of(node).recipe;
        let is_own = |spec: &Spec| is_about_itself(recipe, spec);
        for (index, conflict) in recipe.conflicts.iter().enumerate() {
            if is_own(&conflict.when) && is_own(&conflict.spec) {
                self.state_now(node, Pending::Conflict(index));
            }
        }
        for (index, dependency) in recipe.dependencies.iter().enumerate() {
            if is_own(&dependency.when) && self.has_node(dependency.spec.name_or_empty()) {
                self.state_now(node, Pending::Dependency(index));
            }
        }
    }

    /// States the plainest of what a node would run into, though no walk has reached it.
    pub(crate) fn state_ahead(&mut self, node: NodeId) {
        let rules = self.package_rules(self.graph.nodes[node.0].package);
        for (index, _) in rules
            .iter()
            .enumerate()
            .filter(|(_, it)| it.when.is_unconstrained())
        {
            self.state_now(node, Pending::Rule(index));
        }
        self.graph.nodes[node.0].is_offered = true;
    }

    fn has_node(&self, package: &str) -> bool {
        let id = self.graph.package_ids.get(package).copied().flatten();
        id.is_some_and(|id| !self.graph.packages[id.0].copies.is_empty())
    }

    /// The directives whose condition may have come to hold since the last look, if any.
    fn scan_for(&self, node: NodeId, edges: &[Edge<'a>]) -> Option<Scan> {
        let own = &self.graph.nodes[node.0];
        let Some((time, edge_count)) = own.scanned else {
            return Some(Scan::All);
        };
        let changed = |group| self.formula.changed_since(group, time);
        let leads_elsewhere = |edge: &Edge<'a>| {
            changed(self.graph.nodes[edge.to.0].group)
                || matches!(own.links[edge.link].needed,
                    Needed::Virtual(id) if changed(self.graph.virtuals[id.0].group))
        };
        if changed(own.group) {
            return Some(Scan::All);
        }
        (changed(own.edge_group) || edges.len() != edge_count || edges.iter().any(leads_elsewhere))
            .then_some(Scan::AboutEdges)
    }

    /// States what does not wait for a condition.
    fn prepare(&mut self, node: NodeId) {
        self.pending(node);
        match self.candidate(node) {
            Candidate::Built(_) if !self.graph.nodes[node.0].prepared => {
                self.graph.nodes[node.0].prepared = true;
                self.state_delicate_variants(node);
                for language in Language::all() {
                    self.language_var(node, language);
                }
            }
            Candidate::Concrete(_) => {
                self.link_concrete(node, self.formula.value(self.graph.nodes[node.0].var))
            }
            _ => {}
        }
    }

    fn pending(&mut self, node: NodeId) -> &mut Vec<(Pending, bool)> {
        if self.graph.nodes[node.0].pending.is_none() {
            let rules = self.package_rules(self.graph.nodes[node.0].package);
            let recipe = self.package_of(node).recipe;
            let of_others = |spec: &Spec| !is_about_itself(recipe, spec);
            let rules = (0..)
                .zip(rules)
                .map(|(at, it)| (Pending::Rule(at), of_others(&it.when)));
            let dependencies = (0..).zip(self.dependencies(node));
            let dependencies = dependencies
                .filter(|(_, it)| !self.types_of(node, it).is_empty())
                .map(|(at, it)| (Pending::Dependency(at), of_others(&it.when)));
            let conflicts = (0..).zip(&recipe.conflicts).map(|(at, it)| {
                (
                    Pending::Conflict(at),
                    of_others(&it.when) || of_others(&it.spec),
                )
            });
            let pending = rules.chain(dependencies).chain(conflicts).collect();
            self.graph.nodes[node.0].pending = Some(pending);
            self.judge_earlier_compilers(node);
        }
        self.graph.nodes[node.0].pending.get_or_insert_default()
    }

    /// States a directive whether or not its condition holds, unless that is done.
    pub(crate) fn state_now(&mut self, node: NodeId, directive: Pending) {
        // A language's variable is defined by all its directives at once.
        if let Pending::Dependency(index) = directive
            && let Some(language) =
                Language::named(self.dependency(node, index).spec.name_or_empty())
        {
            self.language_var(node, language);
        }
        let pending = self.pending(node);
        let Some(at) = pending.iter().position(|it| it.0 == directive) else {
            return;
        };
        pending.remove(at);
        let package = self.package_of(node);
        match directive {
            Pending::Dependency(index) => self.state_dependency(node, index),
            Pending::Conflict(index) => self.state_conflict(node, &package.recipe.conflicts[index]),
            Pending::Rule(index) => {
                self.state_rule(node, &[], &package.rules.unwrap_or_default()[index])
            }
        }
    }

    /// States the pending directives that may apply. Returns whether there were any.
    fn state_triggered(
        &mut self,
        node: NodeId,
        edges: &[Edge<'a>],
        how: Match,
        scan: Scan,
    ) -> bool {
        let mut any = false;
        let mut next = 0;
        while let Some(&(directive, is_about_edges)) = self.graph.nodes[node.0]
            .pending
            .as_ref()
            .and_then(|it| it.get(next))
        {
            if (is_about_edges || scan == Scan::All)
                && self.is_triggered(node, edges, directive, how)
            {
                self.state_now(node, directive);
                any = true;
            } else {
                next += 1;
            }
        }
        any
    }

    fn is_triggered(
        &self,
        node: NodeId,
        edges: &[Edge<'a>],
        directive: Pending,
        how: Match,
    ) -> bool {
        let package = self.package_of(node);
        let holds = |spec| self.may_hold(node, edges, spec, how);
        // Stating a dependency reads its recipe, which only a real need justifies.
        let is_at_hand =
            |it: &Dependency| how == Match::Strict || self.has_node(it.spec.name_or_empty());
        match directive {
            Pending::Rule(index) => holds(&package.rules.unwrap_or_default()[index].when),
            _ if !package
                .built
                .has(self.formula.value(self.graph.nodes[node.0].var)) =>
            {
                false
            }
            Pending::Dependency(index) => {
                let dependency = self.dependency(node, index);
                holds(&dependency.when) && is_at_hand(dependency)
            }
            Pending::Conflict(index) => {
                let conflict = &package.recipe.conflicts[index];
                holds(&conflict.when) && holds(&conflict.spec)
            }
        }
    }
}
