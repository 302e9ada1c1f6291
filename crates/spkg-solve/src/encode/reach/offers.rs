//! Which gates of earlier cuts the models have taken.
//!
//! A gate that models take is cheap in truth, and one that they pass over is dear, whatever the
//! simpler problem makes of them. So the next cut opens the former first, and is made of the latter.
//! Otherwise a model could meet cut after cut with cheap bits of different paths.

use rustc_hash::FxHashMap;

use super::gates::Gate;
use crate::encode::terms::Progress;
use crate::sat::{Formula, Lit};

#[derive(Default)]
pub(super) struct Offers {
    /// Each gate's literal, and how many models of the present level have had it.
    gates: FxHashMap<Gate, (Lit, u32)>,
    level: Progress,
    /// When the last model was counted.
    counted_at: u64,
}

impl Offers {
    pub(super) fn note(&mut self, gate: Gate, literal: &Lit) {
        self.gates.entry(gate).or_insert((Lit::FALSE, 0)).0 = literal.clone();
    }

    pub(super) fn count_model(&mut self, formula: &Formula, level: Progress) {
        // What is cheap under one criterion need not be under the next.
        if std::mem::replace(&mut self.level, level) != level {
            self.gates.values_mut().for_each(|it| it.1 = 0);
        }
        if std::mem::replace(&mut self.counted_at, formula.models()) != formula.models() {
            for (literal, taken) in self.gates.values_mut() {
                *taken += u32::from(formula.holds(literal));
            }
        }
    }

    pub(super) fn times_taken(&self, gate: Gate) -> u32 {
        self.gates.get(&gate).map_or(0, |it| it.1)
    }
}
