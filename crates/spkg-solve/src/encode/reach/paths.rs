//! Whole paths to a goal, for the search to try first.
//!
//! Until variants cost something, nothing keeps a model from meeting each cut in another way, and
//! such a model seldom arrives. One path meets all the cuts at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_spec::DepTypes;

use super::Goal;
use super::cut::Gates;
use super::gates::{Gate, Tier};
use super::map::{NameId, Place, Step};
use crate::encode::Encoder;
use crate::encode::terms::KEPT;
use crate::sat::Lit;

/// Some paths are ruled out as soon as they are tried, so a few are offered together.
const PATHS_AT_A_TIME: usize = 3;
/// What a gate adds to the length of a path each time that it has been shut on one.
const DETOUR: u32 = 2;

/// The start and the end of the paths, and the edges that they may take.
struct Route {
    starts: Vec<NameId>,
    goal: NameId,
    types: DepTypes,
    /// What the goal always depends on.
    below: FxHashSet<NameId>,
    /// The copy that the working graph has on the route, for each package that it has there.
    copies: FxHashMap<NameId, usize>,
}

/// What a gate adds to the length of a path, unless it cannot open.
fn length(tier: Tier) -> Option<u32> {
    match tier {
        Tier::Open | Tier::Likely => Some(1),
        Tier::Earlier | Tier::Liked | Tier::Tried | Tier::Afforded | Tier::Version => Some(2),
        Tier::Provider | Tier::Variant | Tier::Root => Some(3),
        Tier::Refuted | Tier::Never => None,
    }
}

fn gates_of(place: Place, index: usize, step: &Step<'_>) -> impl Iterator<Item = Gate> {
    let paid = step.needs.iter().map(|&need| Gate::Paid(need));
    paid.chain([Gate::Step(place, index)])
}

impl<'a> Encoder<'a> {
    /// "The graph takes this path", for a few short paths unlike those that were offered before.
    pub(super) fn paths_to(&mut self, goal: Goal<'a>, gates: &mut Gates) -> Vec<Lit> {
        let (tops, name, types) = match goal {
            Goal::Kept(name) => (self.graph.working.root_nodes(), name, KEPT),
            Goal::Below { top, name, .. } => (vec![top], name, DepTypes::ALL),
            Goal::KeptOutsideBuild(..) | Goal::Present(_) | Goal::Set(..) => return Vec::new(),
        };
        let on_route = self.graph.working.below(&tops, types).into_iter();
        let places: Vec<_> = on_route.map(|node| self.place_of(node)).collect();
        let end = self.reach.map.id_of(name);
        let route = Route {
            starts: tops.iter().map(|&top| self.place_of(top).name).collect(),
            goal: end,
            below: self.always_below(end),
            types,
            copies: places.iter().map(|it| (it.name, it.copy)).collect(),
        };
        let mut paths = Vec::new();
        for _ in 0..PATHS_AT_A_TIME {
            let Some(path) = self.shortest_path(&route, gates) else {
                break;
            };
            let mut literals = Vec::new();
            for gate in path {
                let literal = self.gate_literal(gate, goal, gates.tier(gate));
                // A gate that the model has passed is not why a path fails.
                if !self.formula.holds(&literal) {
                    *self.reach.offered.entry(gate).or_default() += 1;
                }
                literals.push(literal);
            }
            paths.push(self.formula.all(&literals));
        }
        paths.retain(|path| !self.formula.holds(path));
        paths
    }

    /// The gates of the shortest path, by Dijkstra's algorithm.
    fn shortest_path(&mut self, route: &Route, gates: &mut Gates) -> Option<Vec<Gate>> {
        let place = |name| Place {
            name,
            copy: route.copies.get(&name).copied().unwrap_or(0),
        };
        // For each name, its distance and the step that leads to it.
        let mut best: FxHashMap<NameId, (u32, Option<(NameId, usize)>)> = FxHashMap::default();
        best.extend(route.starts.iter().map(|&name| (name, (0, None))));
        let mut queue: BinaryHeap<_> = route.starts.iter().map(|it| Reverse((0, it.0))).collect();
        loop {
            let Reverse((distance, name)) = queue.pop()?;
            let name = NameId(name);
            if name == route.goal {
                break;
            } else if best[&name].0 < distance || route.below.contains(&name) {
                continue;
            }
            for (index, step) in self.steps_from(name).iter().enumerate() {
                let known = best.get(&step.to).map_or(u32::MAX, |it| it.0);
                let is_compiler = step.language().is_some();
                if known <= distance + 1 || is_compiler || !step.types.intersects(route.types) {
                    continue;
                }
                let lengths = gates_of(place(name), index, step).map(|gate| {
                    let offered = self.reach.offered.get(&gate).copied().unwrap_or(0);
                    Some(length(gates.tier_in(self, gate))? + DETOUR * offered)
                });
                if let Some(added) = lengths.sum::<Option<u32>>()
                    && distance + added < known
                {
                    best.insert(step.to, (distance + added, Some((name, index))));
                    queue.push(Reverse((distance + added, step.to.0)));
                }
            }
        }
        let (mut path, mut name) = (Vec::new(), route.goal);
        while let (_, Some((from, index))) = best[&name] {
            path.extend(gates_of(place(from), index, &self.steps_from(from)[index]));
            name = from;
        }
        Some(path)
    }
}
