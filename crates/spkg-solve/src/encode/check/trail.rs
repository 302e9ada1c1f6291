//! A `^` dependency that nothing needs yet: some trail of link and run edges has to lead to it.
//!
//! Each package gets a Boolean, "the trail passes here", which needs a next step. A dead end is
//! then learned once and for all, where a cut would meet it again in every graph that holds it.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use spkg_spec::Name;

use super::Key;
use crate::encode::compilers::Language;
use crate::encode::concrete::binds;
use crate::encode::node::{Needed, NodeId};
use crate::encode::package::group_value;
use crate::encode::walk::KEPT;
use crate::encode::{Encoder, Fact};
use crate::sat::{Cause, Group, Lit};

/// Most trails are found in this many searches, without reading a recipe in vain.
const PATIENT_ROUNDS: usize = 12;

/// What is known of the trails to one package or virtual.
pub(super) struct Trail<'a> {
    goal: &'a str,
    cause: Cause,
    /// For each name from which the goal may be reached, in how many steps.
    distances: Rc<FxHashMap<Name, u32>>,
    /// Packages that a step leads to, and whose own steps may not be stated.
    frontier: VecDeque<&'a str>,
    rounds: usize,
}

/// A next step: where to, and what it takes.
type Step<'a> = (&'a str, Lit);

impl<'a> Encoder<'a> {
    /// While `guard` holds, `root` needs `goal` itself, or a trail leads there from some root.
    /// `kept` is what the roots link to or run now.
    pub(super) fn follow_trail(
        &mut self,
        request: usize,
        root: NodeId,
        goal: &'a str,
        guard: &[Lit],
        kept: &[NodeId],
    ) {
        let known = self.checks.trails.remove(goal);
        let mut trail = known.unwrap_or_else(|| self.new_trail(request, goal));
        if self.first_time(Key::Trailhead(goal, request, root)) {
            let mut steps = self.build_steps(&trail, root);
            let starts = self.root_names().into_iter().zip(&self.requests);
            steps.extend(starts.filter_map(|(name, it)| Some((name?, it.active.clone()))));
            let guard = [guard, &[self.is_root_of(request, root)]].concat();
            self.require_step(&mut trail, &guard, steps);
        }
        self.single_out_copies(goal, kept);
        for &node in kept {
            self.go_on_from(&mut trail, node);
        }
        // Each package that the search has to ask about costs a round, so look ever further ahead.
        for _ in PATIENT_ROUNDS..trail.rounds {
            let name = trail.frontier.pop_front();
            let package = name.and_then(|name| self.package(name));
            if let Some(package) = package.filter(|it| self.packages[it.0].max_copies == 1) {
                let node = self.copy(package, 0);
                self.go_on_from(&mut trail, node);
            }
        }
        trail.rounds += 1;
        self.checks.trails.insert(goal, trail);
    }

    fn root_names(&self) -> Vec<Option<&'a str>> {
        let name = |root| match root {
            Needed::Package(id) => self.packages[id.0].name(),
            Needed::Virtual(id) => self.virtuals[id.0].name.as_str(),
            Needed::Language(language) => language.name(),
        };
        self.requests.iter().map(|it| it.root.map(name)).collect()
    }

    fn new_trail(&mut self, request: usize, goal: &'a str) -> Trail<'a> {
        let starts = self
            .root_names()
            .into_iter()
            .flatten()
            .map(Name::from)
            .collect();
        Trail {
            goal,
            cause: self.cause(Fact::Needed {
                request,
                name: goal,
                ways: Vec::new(),
                helps_build: false,
            }),
            distances: Rc::new(self.distances(starts, goal, KEPT, false, &Default::default())),
            frontier: VecDeque::new(),
            rounds: 0,
        }
    }

    /// "The trail passes through this package or virtual."
    fn passes(&mut self, trail: &mut Trail<'a>, name: &'a str) -> Lit {
        if name == trail.goal {
            return Lit::TRUE;
        }
        let key = Key::OnTrail(trail.goal, name);
        let passes = self.flag(key, false);
        if !self.first_time(key) {
            return passes;
        }
        let steps = if Language::named(name).is_some() {
            let built = self
                .compilers
                .entries()
                .filter(|(_, it)| !it.spec.is_external());
            built
                .map(|(_, it)| (it.spec.node().name.as_str(), Lit::TRUE))
                .collect()
        } else if let Some(id) = self.virtual_named(name) {
            let providers = self.virtuals[id.0].providers.iter();
            providers
                .map(|it| (it.as_str(), self.is_provider(id, it)))
                .collect()
        } else {
            trail.frontier.push_back(name);
            return passes;
        };
        self.require_step(trail, std::slice::from_ref(&passes), steps);
        passes
    }

    fn passes_node(&mut self, goal: &'a str, node: NodeId) -> Lit {
        let key = match self.package_of(node).max_copies {
            1 => Key::OnTrail(goal, self.name_of(node)),
            _ => Key::CopyOnTrail(goal, node),
        };
        self.flag(key, false)
    }

    /// The roots and all they link to or run share each copy, so any edge among them names it.
    fn single_out_copies(&mut self, goal: &'a str, kept: &[NodeId]) {
        let graph = self.graph.clone();
        let mut pointers = Vec::new();
        for &(request, root) in &graph.roots {
            if self.package_of(root).max_copies > 1
                && self.first_time(Key::TrailEdge(goal, root, request, root))
            {
                pointers.push((vec![self.is_root_of(request, root)], root));
            }
        }
        for &node in kept {
            for edge in graph.edges(node).iter().filter(|edge| edge.is_kept()) {
                if self.package_of(edge.to).max_copies > 1
                    && self.first_time(Key::TrailEdge(goal, node, edge.link, edge.to))
                {
                    let guard = [
                        &self.reason(node, edge)[..],
                        &[self.passes_node(goal, node)],
                    ]
                    .concat();
                    pointers.push((guard, edge.to));
                }
            }
        }
        for (mut guard, copy) in pointers {
            guard.push(self.flag(Key::OnTrail(goal, self.name_of(copy)), false));
            let passes = self.passes_node(goal, copy);
            self.formula.require(&guard, passes, Cause::DEFINITION);
        }
    }

    /// States the steps from a node, once.
    fn go_on_from(&mut self, trail: &mut Trail<'a>, node: NodeId) {
        if !trail.distances.contains_key(self.name_of(node))
            || !self.first_time(Key::CopyOnTrail(trail.goal, node))
        {
            return;
        }
        let mut steps: Vec<Step<'a>> = Vec::new();
        for dependency in self.dependencies(node) {
            let name = dependency.spec.name_or_empty();
            if !self.types_of(node, dependency).intersects(KEPT)
                || !trail.distances.contains_key(name)
            {
                continue;
            }
            let recipe = self.package_of(node).recipe;
            if let Fact::Needed { ways, .. } = &mut self.facts[trail.cause.0 as usize] {
                ways.push((recipe, dependency));
            }
            if steps.iter().all(|(known, _)| *known != name) {
                steps.push((name, self.depends_on(node, name, &|it| it.intersects(KEPT))));
            }
        }
        let mut by_child: Vec<(&'a str, Vec<u32>)> = Vec::new();
        for (value, spec) in self.package_of(node).reusable() {
            for edge in spec.node().dependencies.iter().filter(|edge| binds(edge)) {
                let name = if edge.provides(trail.goal) {
                    trail.goal
                } else {
                    &edge.spec.name
                };
                group_value(&mut by_child, name, value);
            }
        }
        steps.extend(
            by_child
                .into_iter()
                .map(|(name, values)| (name, self.takes(node, values.into_iter().collect()))),
        );
        let passes = self.passes_node(trail.goal, node);
        self.require_step(trail, &[passes], steps);
    }

    /// The steps from a root straight to the goal, for which an edge of any type will do.
    fn build_steps(&mut self, trail: &Trail<'a>, root: NodeId) -> Vec<Step<'a>> {
        let mut ways = vec![self.depends_on(root, trail.goal, &|_| true)];
        for id in self.virtuals_provided_by(root, trail.goal) {
            let needed = self.depends_on(root, self.virtuals[id.0].name, &|_| true);
            ways.push(
                self.formula
                    .all(&[needed, self.is_provider(id, trail.goal)]),
            );
        }
        ways.into_iter().map(|way| (trail.goal, way)).collect()
    }

    /// While `guard` holds, one of `steps` is taken.
    fn require_step(&mut self, trail: &mut Trail<'a>, guard: &[Lit], mut steps: Vec<Step<'a>>) {
        let distances = trail.distances.clone();
        steps.retain(|(name, condition)| distances.contains_key(*name) && !condition.is_false());
        steps.sort_by_key(|(name, _)| distances[*name]);
        // The search tries the lowest value first, which is the shortest step.
        let taken = self.formula.variable(steps.len() + 1, Group::FIRST);
        for (value, (name, condition)) in (1..).zip(steps) {
            let step = [self.formula.equals(taken, value)];
            for consequence in [condition, self.passes(trail, name)] {
                self.formula.require(&step, consequence, Cause::DEFINITION);
            }
        }
        self.formula
            .require(guard, self.formula.nonzero(taken), trail.cause);
    }
}
