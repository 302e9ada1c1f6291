//! A node that must be in the graph and is not: some edge has to leave the part that is.
//!
//! "Some parent exists" would be as true, but sends the search through every possible parent.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{DepTypes, Name};

use super::Key;
use crate::encode::compilers::Language;
use crate::encode::concrete::binds;
use crate::encode::condition::Role;
use crate::encode::copies::Owner;
use crate::encode::impose::and;
use crate::encode::node::{Needed, NodeId};
use crate::encode::package::group_value;
use crate::encode::request::Mention;
use crate::encode::walk::KEPT;
use crate::encode::{Encoder, Fact, Stop};
use crate::sat::{Cause, Lit};

/// A few cuts settle most requests, and read no recipe on the way. The rest need trails as well.
const CUTS_BEFORE_TRAILS: usize = 10;

/// The question "how could `goal` be reached from `inside`?"
#[derive(Clone, Copy)]
struct Search<'s, 'a> {
    inside: &'s [NodeId],
    /// A package or a virtual.
    goal: &'a str,
    types: DepTypes,
    /// A node from which an edge of any type will do, if it leads straight to the goal.
    root: Option<NodeId>,
    /// Look only through recipes that have been read.
    known_only: bool,
}

/// The literals of which one must hold, and the directives behind them.
#[derive(Default)]
struct Ways<'a> {
    literals: Vec<Lit>,
    /// Those that count only if a node that is now out of reach is claimed to be in the graph.
    unclaimed: Vec<Lit>,
    directives: Vec<(&'a Recipe, &'a Dependency)>,
}

impl<'a> Encoder<'a> {
    /// Each `^` of a request is a direct dependency of its root, or one at run time.
    pub(super) fn check_mentions(&mut self) {
        let graph = self.graph.clone();
        if self
            .requests
            .iter()
            .all(|request| request.mentions.is_empty())
        {
            return;
        }
        let kept = graph.below(&graph.root_nodes(), KEPT);
        for &(request, root) in &graph.roots {
            for Mention {
                name,
                needed,
                mut guard,
            } in self.requests[request].mentions.clone()
            {
                let node = match needed {
                    Needed::Package(package) => self.chosen(Owner::Request(request), package),
                    _ => None,
                };
                let leads_there = |from: &[NodeId], types: DepTypes| {
                    let mut edges = from.iter().flat_map(|&it| graph.edges(it));
                    edges.any(|edge| {
                        edge.types.intersects(types) && (Some(edge.to) == node || edge.is_for(name))
                    })
                };
                if !self.formula.all_hold(&guard)
                    || node == Some(root)
                    || leads_there(&[root], DepTypes::ALL)
                {
                    continue;
                }
                let own = graph.below(&[root], DepTypes::ALL);
                let is_kept = leads_there(&kept, KEPT) || node.is_some_and(|it| kept.contains(&it));
                let (inside, types) = match (is_kept, leads_there(&own, DepTypes::ALL)) {
                    (true, true) => continue,
                    (true, false) => (&own, DepTypes::ALL),
                    (false, _) => (&kept, KEPT),
                };
                let asked = guard.clone();
                guard.extend(node.map(|node| self.chooses(Owner::Request(request), node)));
                let ways = self.closed_ways(
                    node,
                    &Search {
                        inside,
                        goal: name,
                        types,
                        root: Some(root),
                        known_only: false,
                    },
                );
                let cause = self.cause(Fact::Needed {
                    request,
                    name,
                    ways: ways.directives,
                    helps_build: !is_kept && leads_there(&own, DepTypes::ALL),
                });
                self.cut(&guard, &ways.literals, cause);
                self.checks.missed_mentions += 1;
                // A compiler is reached by its language, which trails do not follow.
                let is_compiler =
                    matches!(needed, Needed::Package(it) if self.compilers.include_package(it));
                if !is_kept && !is_compiler && self.checks.missed_mentions > CUTS_BEFORE_TRAILS {
                    self.follow_trail(request, root, name, &asked, &kept);
                }
            }
        }
    }

    /// "The node is in the graph", for a clause that gains by it. The claim is checked when used.
    pub(in crate::encode) fn is_in_graph(&mut self, node: NodeId) -> Lit {
        match self.is_root(node) {
            certain if certain.is_true() => certain,
            _ => self.flag(Key::InGraph(node), self.graph.contains(node)),
        }
    }

    pub(super) fn check_claims_of_presence(&mut self) {
        let graph = self.graph.clone();
        // Reached by none of the ways that were known: a recipe read since has opened another.
        let was_cut_off = |(node, ways): &(NodeId, Vec<Lit>)| {
            graph.contains(*node) && !ways.iter().any(|it| self.formula.holds(it))
        };
        self.outdated |= self.checks.cuts.iter().any(was_cut_off);
        for node in (0..self.nodes.len())
            .map(NodeId)
            .filter(|&node| !graph.contains(node))
        {
            let claim = self
                .checks
                .variables
                .get(&Key::InGraph(node))
                .map(|&var| self.formula.nonzero(var));
            let Some(claim) = claim.filter(|claim| self.formula.holds(claim)) else {
                continue;
            };
            let goal = self.name_of(node);
            let search = Search {
                inside: &graph.top_down,
                goal,
                types: DepTypes::ALL,
                root: None,
                known_only: true,
            };
            let ways = self.closed_ways(Some(node), &search);
            self.cut(&[claim], &ways.literals, Cause::DEFINITION);
            self.checks
                .cuts
                .push((node, [ways.literals, ways.unclaimed].concat()));
        }
    }

    fn cut(&mut self, guard: &[Lit], ways: &[Lit], cause: Cause) {
        self.formula.require_any(guard, ways, cause);
        if !self.formula.is_broken() {
            self.fail(Stop::Fault("an edge out of the graph was overlooked"));
        }
    }

    /// The ways to the goal, none of which the working model takes.
    ///
    /// A cut around the nodes themselves is dodged by swapping any of them for another copy, one
    /// search at a time. So the first choice is a cut around all copies of their packages.
    fn closed_ways(&mut self, goal: Option<NodeId>, search: &Search<'_, 'a>) -> Ways<'a> {
        let mut widened = search.inside.to_vec();
        for &node in search.inside {
            for copy in self.copies(self.nodes[node.0].package) {
                let is_goal = goal.map_or(self.name_of(copy) == search.goal, |it| it == copy);
                if !is_goal && !widened.contains(&copy) {
                    widened.push(copy);
                }
            }
        }
        let inside = &widened;
        let ways = self.ways_out(&Search { inside, ..*search });
        if ways.literals.iter().any(|it| self.formula.holds(it)) {
            return self.ways_out(search);
        }
        ways
    }

    fn ways_out(&mut self, search: &Search<'_, 'a>) -> Ways<'a> {
        let leading = self.leading_names(search);
        let mut ways = Ways::default();
        for request in 0..self.requests.len() {
            let root = self
                .graph
                .roots
                .iter()
                .find(|(solved, _)| *solved == request);
            ways.literals.push(match root {
                Some(&(_, root)) => !&self.is_root_of(request, root),
                None => self.requests[request].active.clone(),
            });
        }
        for &node in search.inside {
            let mut own = Vec::new();
            for dependency in self.dependencies(node) {
                let (name, types) = (
                    dependency.spec.name_or_empty(),
                    self.types_of(node, dependency),
                );
                let onward = types.intersects(search.types);
                if types.is_empty() || !(onward || search.root == Some(node)) {
                    continue;
                }
                let leads = |name: &str| name == search.goal || (onward && leading.contains(name));
                let outside = self.leads_outside(node, name, search.inside, &leads);
                if !outside.is_false() {
                    let guard = and(
                        &self.built_and(node, &dependency.when, Role::Trigger),
                        outside,
                    );
                    own.push(self.formula.all(&guard));
                    ways.directives
                        .push((self.package_of(node).recipe, dependency));
                }
            }
            own.extend(self.concrete_ways_out(node, search, &leading));
            if self.graph.contains(node) {
                ways.literals.extend(own);
            } else if own.iter().any(|it| !it.is_false()) {
                let through = [self.formula.any(&own), self.is_in_graph(node)];
                ways.unclaimed.push(through[0].clone());
                ways.literals.push(self.formula.all(&through));
            }
        }
        ways
    }

    /// "A dependency on `name` goes to a node outside, whose name `leads` accepts."
    fn leads_outside(
        &mut self,
        node: NodeId,
        name: &'a str,
        inside: &[NodeId],
        leads: &dyn Fn(&str) -> bool,
    ) -> Lit {
        let mut ways = Vec::new();
        if Language::named(name).is_some() {
            let packages = self
                .compilers
                .entries()
                .filter(|(_, it)| leads(&it.spec.name))
                .map(|it| it.1.package);
            for package in packages.collect::<Vec<_>>() {
                let outside = self
                    .copies(package)
                    .into_iter()
                    .filter(|copy| !self.is_inside(*copy, node, inside));
                for copy in outside.collect::<Vec<_>>() {
                    ways.extend(self.compiler_edges(node, copy));
                }
            }
        } else if let Some(id) = self.virtual_named(name) {
            let providers = self.virtuals[id.0].providers;
            if leads(name) && !self.is_provided_inside(name, inside) {
                return Lit::TRUE;
            }
            for provider in providers.iter().filter(|it| leads(it)) {
                let route = [
                    self.is_provider(id, provider),
                    self.chooses_outside(Owner::Virtual(id), provider, node, inside),
                ];
                ways.push(self.formula.all(&route));
            }
        } else if leads(name) {
            return self.chooses_outside(Owner::Node(node), name, node, inside);
        }
        self.formula.any(&ways)
    }

    /// Whether `copy` is inside, or is as good as that because `parent` leads to it now. A root's
    /// build edge to another copy of the goal is of that kind.
    fn is_inside(&self, copy: NodeId, parent: NodeId, inside: &[NodeId]) -> bool {
        inside.contains(&copy) || self.graph.edges(parent).iter().any(|edge| edge.to == copy)
    }

    fn is_provided_inside(&self, name: &str, inside: &[NodeId]) -> bool {
        inside
            .iter()
            .flat_map(|&it| self.graph.edges(it))
            .any(|edge| edge.is_for(name) && inside.contains(&edge.to))
    }

    fn chooses_outside(
        &mut self,
        owner: Owner,
        name: &'a str,
        parent: NodeId,
        inside: &[NodeId],
    ) -> Lit {
        let Some(&Some(package)) = self.package_ids.get(name) else {
            return Lit::TRUE;
        };
        let mut copies = self.packages[package.0].copies.clone();
        copies.retain(|copy| self.is_inside(*copy, parent, inside));
        if copies.len() == self.packages[package.0].max_copies {
            return Lit::FALSE;
        }
        let avoids = |copy| !&self.chooses(owner, copy);
        let elsewhere: Vec<_> = copies.into_iter().map(avoids).collect();
        self.formula.all(&elsewhere)
    }

    fn concrete_ways_out(
        &mut self,
        node: NodeId,
        search: &Search<'_, 'a>,
        leading: &FxHashSet<Name>,
    ) -> Vec<Lit> {
        let mut by_child: Vec<((&'a str, bool), Vec<u32>)> = Vec::new();
        for (value, spec) in self.package_of(node).reusable() {
            for edge in spec.node().dependencies.iter().filter(|edge| binds(edge)) {
                let (name, provides_goal) = (edge.spec.name.as_str(), edge.provides(search.goal));
                if provides_goal || name == search.goal || leading.contains(name) {
                    group_value(&mut by_child, (name, provides_goal), value);
                }
            }
        }
        let mut way = |((name, provides_goal), values): ((&'a str, bool), Vec<u32>)| {
            let outside = if provides_goal {
                Lit::TRUE
            } else {
                self.chooses_outside(Owner::Node(node), name, node, search.inside)
            };
            let in_full = if self.is_toolchain(node) {
                self.is_library(node)
            } else {
                Lit::TRUE
            };
            self.formula.all(&[
                self.takes(node, values.into_iter().collect()),
                outside,
                in_full,
            ])
        };
        by_child.into_iter().map(&mut way).collect()
    }

    /// The packages and virtuals from which some chain of directives leads to the goal without
    /// passing through what is inside.
    fn leading_names(&mut self, search: &Search<'_, 'a>) -> FxHashSet<Name> {
        let mut closed: FxHashSet<&str> = FxHashSet::default();
        let mut queue: Vec<Name> = Vec::new();
        for &node in search.inside {
            if self
                .package_of(node)
                .copies
                .iter()
                .filter(|it| search.inside.contains(it))
                .count()
                == self.package_of(node).max_copies
            {
                closed.insert(self.name_of(node));
            }
            let provided = self
                .graph
                .edges(node)
                .iter()
                .filter(|edge| search.inside.contains(&edge.to));
            closed.extend(provided.flat_map(|edge| edge.virtuals).map(Name::as_str));
            let onward = self
                .dependencies(node)
                .filter(|it| self.types_of(node, it).intersects(search.types));
            queue.extend(onward.filter_map(|it| it.spec.name.clone()));
        }
        let distances =
            self.distances(queue, search.goal, search.types, search.known_only, &closed);
        distances
            .into_keys()
            .filter(|it| it != search.goal)
            .collect()
    }

    /// How many edges of `types` lie between `goal` and each name at or below `starts` that may
    /// lead to it, by chains that avoid `closed`.
    pub(super) fn distances(
        &mut self,
        starts: Vec<Name>,
        goal: &str,
        types: DepTypes,
        known_only: bool,
        closed: &FxHashSet<&str>,
    ) -> FxHashMap<Name, u32> {
        let mut parents: FxHashMap<Name, Vec<Name>> = FxHashMap::default();
        let (mut stack, mut seen) = (starts, FxHashSet::default());
        while let Some(name) = stack.pop() {
            if name != goal && seen.insert(name.clone()) {
                for child in self.possible_children(&name, types, known_only) {
                    parents.entry(child.clone()).or_default().push(name.clone());
                    stack.push(child);
                }
            }
        }
        let mut distances = FxHashMap::default();
        let mut queue = VecDeque::from([(Name::from(goal), 0)]);
        while let Some((name, distance)) = queue.pop_front() {
            let above = parents.remove(&name).unwrap_or_default().into_iter();
            queue.extend(
                above
                    .filter(|it| !closed.contains(it.as_str()))
                    .map(|it| (it, distance + 1)),
            );
            distances.entry(name).or_insert(distance);
        }
        distances
    }

    fn possible_children(&mut self, name: &Name, types: DepTypes, known_only: bool) -> Vec<Name> {
        let recipes = self.problem.recipes;
        if Language::named(name).is_some() {
            return self
                .compilers
                .entries()
                .map(|(_, it)| it.spec.name.clone())
                .collect();
        }
        if recipes.is_virtual(name) {
            return recipes.providers(name);
        }
        if known_only && !self.package_ids.contains_key(name.as_str()) {
            return Vec::new();
        }
        let types = if self.problem.tests.include(name) {
            types
        } else {
            types - DepTypes::TEST
        };
        let known = self.checks.dependency_names.entry(name.clone());
        let all = known.or_insert_with(|| recipes.dependency_names(name));
        all.iter()
            .filter(|(_, its)| its.intersects(types))
            .map(|(name, _)| name.clone())
            .collect()
    }
}
