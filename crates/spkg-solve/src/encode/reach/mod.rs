//! What a graph must do to reach a package that it lacks, or a recipe that sets a variant.
//!
//! The question is asked of a simpler problem, in which nothing conflicts and a package has all its
//! versions at once. There, every way from the roots is a chain of steps (`map`), and each step is
//! behind gates: a condition, a provider, a variant that has to be paid for (`gates`). The gates are
//! opened one by one, the cheapest first, except those that would let the goal be reached (`cut`).
//! Every real graph that reaches the goal passes one of those, and that is the clause.
//!
//! So the search never visits the hundreds of packages that lead nowhere, and the clause holds
//! whichever recipes are read later.

mod cut;
mod gates;
mod knots;
mod last_steps;
mod map;
mod offers;
mod paths;
mod steps;

use rustc_hash::FxHashMap;
use spkg_spec::{Name, Spec};

use self::cut::{Cut, Gates, Search};
use self::gates::{Gate, Tier};
use self::knots::Knot;
use self::last_steps::LastSteps;
use self::map::Map;
use self::offers::Offers;
use super::terms::{NodeId, VariantId};
use super::{Encoder, Stop};
use crate::sat::Lit;
use crate::{Criterion, Names, Tests};

/// A goal that takes several choices gets a clause for each, up to this many at a time.
const MOST_CUTS: usize = 5;
/// A cut after the first is not needed, and a wide one costs more than it proves.
const WIDEST_FURTHER_CUT: usize = 160;

/// Something that the working graph lacks.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// The roots link to or run this package or virtual.
    Kept(&'a str),
    /// Likewise, but not by way of anything that this node builds with.
    KeptOutsideBuild(&'a str, NodeId),
    /// The node is in the graph.
    Present(NodeId),
    /// A package or virtual lies below `top`, and is this `copy` if one is given.
    Below {
        top: NodeId,
        name: &'a str,
        copy: Option<NodeId>,
    },
    /// Another package of the graph gives the variant this value, or with none, any value.
    Set(VariantId, Option<usize>),
}

#[derive(Default)]
pub(crate) struct Reach<'a> {
    map: Map<'a>,
    /// The conditions of steps that some clause speaks of.
    conditions: FxHashMap<Gate, Lit>,
    /// How often each gate has been shut on a path that was offered to the search.
    offered: FxHashMap<Gate, u32>,
    offers: Offers,
    knots: Vec<Knot>,
    last_steps: FxHashMap<&'a str, LastSteps>,
    /// The names that some chain of directives leads to from the roots.
    possible_names: Option<Names<'a>>,
}

impl Reach<'_> {
    /// Whether any search has been made.
    pub(crate) fn is_used(&self) -> bool {
        !self.map.is_empty()
    }
}

impl<'a> Encoder<'a> {
    /// Sets of literals, of each of which one holds in every graph that reaches the goal, and none
    /// in the working model. The last set starts with the most promising.
    pub(crate) fn cuts_before(&mut self, goal: Goal<'a>) -> Vec<Vec<Lit>> {
        self.reach
            .offers
            .count_model(&self.formula, self.cost.progress);
        let mut gates = Gates::default();
        if let Goal::Kept(name) | Goal::KeptOutsideBuild(name, _) = goal {
            self.doubt_last_steps(name, &mut gates);
        }
        let mut cuts: Vec<(Cut, Vec<Lit>)> = Vec::new();
        let mut tier = Tier::Likely;
        for _ in 0..MOST_CUTS {
            let Some((cut, literals)) = self.next_cut(goal, &mut gates, tier) else {
                break;
            };
            let before = cuts.len();
            cuts.retain(|(earlier, _)| !cut.gates.iter().all(|it| earlier.gates.contains(it)));
            let is_last =
                cuts.len() < before || cut.has_a_whole_way || !gates.try_first(&cut.gates);
            cuts.push((cut, literals));
            if is_last {
                break;
            }
            tier = Tier::Earlier;
        }
        if cuts.is_empty() && !self.formula.is_broken() {
            self.fail(Stop::Fault("a graph both reaches and lacks something"));
        }
        let mut cuts: Vec<_> = cuts.into_iter().map(|(_, literals)| literals).collect();
        if let Some(last) = cuts
            .last()
            .filter(|_| !self.cost.progress.has_reached(Criterion::Variants))
        {
            let paths = self.paths_to(goal, &mut gates);
            if !paths.is_empty() {
                cuts.push([&paths[..], last].concat());
            }
        }
        cuts
    }

    /// A cut with its literals, unless the gates below `tier` already lead to the goal or it is of no use.
    fn next_cut(
        &mut self,
        goal: Goal<'a>,
        gates: &mut Gates,
        tier: Tier,
    ) -> Option<(Cut, Vec<Lit>)> {
        loop {
            let cut = Search::new(self, Some(goal), gates, tier).cut()?;
            if tier == Tier::Earlier && cut.gates.len() > WIDEST_FURTHER_CUT {
                return None;
            }
            let literal = |&gate: &Gate| self.gate_literal(gate, goal, gates.tier(gate));
            let literals: Vec<_> = cut.gates.iter().map(literal).collect();
            // The working model may have opened a gate in a way that only its literal shows.
            let mut is_passed = false;
            for (&gate, literal) in cut.gates.iter().zip(&literals) {
                if self.formula.holds(literal) {
                    gates.set_tier(gate, Tier::Open);
                    is_passed = true;
                } else if literal.is_false() {
                    gates.set_tier(gate, Tier::Never);
                }
            }
            if !is_passed {
                for (&gate, literal) in cut.gates.iter().zip(&literals) {
                    self.reach.offers.note(gate, literal);
                }
                return Some((cut, literals));
            }
        }
    }

    /// Those of `values` that no package can set any more, at the costs that are already fixed.
    pub(crate) fn never_set(&mut self, values: Vec<(VariantId, usize)>) -> Vec<(VariantId, usize)> {
        let sources: Vec<_> = values
            .iter()
            .map(|&(id, value)| self.sources_of_value(id, Some(value)))
            .collect();
        let mut gates = Gates::default();
        let set = Search::new(self, None, &mut gates, Tier::Never).all_that_is_set();
        let is_set = |id: &map::SettingId| set.get(id.0) == Some(&true);
        let never = values.into_iter().zip(sources);
        never
            .filter(|(_, sources)| !sources.iter().any(is_set))
            .map(|(value, _)| value)
            .collect()
    }

    /// Whether any of `names` could be in some graph. This reads no recipe.
    pub(crate) fn may_need_any(&mut self, names: &[Name]) -> bool {
        if names.is_empty() {
            return false;
        }
        if self.reach.possible_names.is_none() {
            let runtimes = self.graph.runtimes.dependencies.iter().map(|it| &*it.spec);
            let starts = self.specs.iter().chain(runtimes);
            let starts: Vec<_> = starts.map(Spec::name_or_empty).collect();
            let with_tests = !matches!(self.problem.tests, Tests::None);
            match self.problem.recipes.possible_from(&starts, with_tests) {
                Ok(possible) => self.reach.possible_names = Some(possible),
                Err(error) => self.fail(Stop::Catalog(error)),
            }
        }
        let possible = self.reach.possible_names.as_ref();
        possible.is_none_or(|is_possible| names.iter().any(|name| is_possible(name)))
    }
}
