//! Counts how many of some literals hold: a totalizer whose nodes are integer variables.

use super::formula::{Formula, Group, Lit, Var};
use super::values::Values;

/// A tree of partial counts. Its clauses are written only up to the count that matters so far.
pub(super) enum Sum {
    Leaf(Lit),
    Branch {
        count: Var,
        size: u32,
        exact_up_to: u32,
        halves: Box<[Sum; 2]>,
    },
}

impl Sum {
    pub(super) fn new(formula: &mut Formula, inputs: &[Lit]) -> Self {
        if inputs.len() < 2 {
            return Self::Leaf(inputs.first().cloned().unwrap_or(Lit::FALSE));
        }
        let (left, right) = inputs.split_at(inputs.len() / 2);
        let halves = Box::new([Self::new(formula, left), Self::new(formula, right)]);
        let count = formula.variable(inputs.len() + 1, Group::UNWATCHED);
        Self::Branch {
            count,
            size: inputs.len() as u32,
            exact_up_to: 0,
            halves,
        }
    }

    /// The variable that is at least the number of true inputs, up to the last bound extended to.
    pub(super) fn count(&self) -> Option<Var> {
        match self {
            Self::Leaf(_) => None,
            Self::Branch { count, .. } => Some(*count),
        }
    }

    fn at_least(&self, formula: &Formula, number: u32) -> Lit {
        match self {
            Self::Leaf(input) if number == 1 => input.clone(),
            Self::Leaf(_) => Lit::constant(number == 0),
            Self::Branch { count, .. } => formula.among(*count, Values::below(number).others()),
        }
    }

    /// Makes the count reach `bound` whenever that many inputs hold.
    pub(super) fn extend(&mut self, formula: &mut Formula, bound: u32) {
        let Self::Branch {
            count,
            size,
            exact_up_to,
            halves,
        } = self
        else {
            return;
        };
        for half in halves.iter_mut() {
            half.extend(formula, bound);
        }
        while *exact_up_to < bound.min(*size) {
            *exact_up_to += 1;
            let total = *exact_up_to;
            for left in 0..=total {
                let parts = [
                    halves[0].at_least(formula, left),
                    halves[1].at_least(formula, total - left),
                ];
                formula.define(&parts, formula.among(*count, Values::below(total).others()));
            }
        }
    }
}
