//! The steps into a goal, some of which no graph can take.
//!
//! Each that is ruled out takes with it all the paths that end in it, which the search would
//! otherwise refute one by one. So once a goal has proved hard, each step gets a search of its own.

use super::Goal;
use super::cut::Gates;
use super::gates::{Gate, Tier};
use super::map::Subject;
use crate::encode::Encoder;
use crate::encode::terms::{NodeId, and};
use crate::sat::Lit;

/// The steps are tried after this many models have lacked the goal, and again after as many more.
const PATIENCE: u32 = 6;
/// With more steps than this, ruling out a few is of little use.
const MOST_STEPS: usize = 24;

#[derive(Default)]
pub(super) struct LastSteps {
    misses: u32,
    /// Each step with "it is taken, from a node that the roots link to or run".
    steps: Vec<(Gate, Lit)>,
}

impl<'a> Encoder<'a> {
    /// Shuts those steps into `name` that are ruled out, and from time to time has the others tried.
    pub(super) fn doubt_last_steps(&mut self, name: &'a str, gates: &mut Gates) {
        let goal = self.reach.map.id_of(name);
        let has_copies = matches!(self.subject(goal),
            Subject::Package(id) if self.graph.packages[id.0].max_copies > 1);
        // A refusal would have to say why each is ruled out.
        if has_copies || !self.cost.progress.has_solution() {
            return;
        }
        let mut last = self.reach.last_steps.remove(name).unwrap_or_default();
        last.misses += 1;
        if last.misses.is_multiple_of(PATIENCE) {
            last.steps.clear();
            let mut steps = Vec::new();
            // Only of a node that some model has had is enough known.
            for node in (0..self.graph.nodes.len()).map(NodeId) {
                if self.graph.nodes[node.0].prepared {
                    let place = self.place_of(node);
                    let all = self.steps_from(place.name);
                    let into = all
                        .iter()
                        .enumerate()
                        .filter(|(_, it)| it.to == goal && !it.types.is_empty());
                    steps.extend(into.map(|(index, _)| (node, Gate::Step(place, index))));
                }
            }
            steps.truncate(MOST_STEPS);
            for (node, gate) in steps {
                let taken = self.gate_literal(gate, Goal::Kept(name), Tier::Variant);
                let parts = and(&self.is_kept(node), taken);
                let literal = self.formula.all(&parts);
                self.formula.doubt(literal.clone());
                last.steps.push((gate, literal));
            }
        }
        for (gate, _) in last
            .steps
            .iter()
            .filter(|(_, it)| self.formula.settled(it).is_false())
        {
            gates.set_tier(*gate, Tier::Never);
        }
        self.reach.last_steps.insert(name, last);
    }
}
