//! The costs of one level, and how much of them the lower bound holds.

use super::engine::{Assumption, Engine};
use super::formula::{Cause, Conjunction, Cost, Formula, Lit, Var};
use super::sum::Sum;
use super::values::Values;

#[derive(Default)]
pub(super) struct Costs {
    pub(super) bound: u64,
    softs: Vec<Soft>,
    /// Sums make the search hard, so these wait for theirs until no other core is left.
    cores: Vec<Relaxed>,
}

impl Costs {
    pub(super) fn add(&mut self, cost: Cost) {
        self.softs.push(Soft::new(cost, None));
    }

    /// The variables that the costs are of.
    pub(super) fn variables(&self) -> impl Iterator<Item = Var> {
        self.softs.iter().map(|soft| soft.cost.var)
    }

    /// Adds to the bound what cannot be avoided, and drops the softs that can cost no more.
    pub(super) fn pay_what_is_certain(&mut self, formula: &mut Formula) {
        self.softs.retain_mut(|soft| {
            while soft.advance(formula) {
                let excess = soft.excess(formula);
                if !excess.iter().all(Lit::is_true) {
                    return !excess.iter().any(Lit::is_false);
                }
                self.bound += u64::from(std::mem::take(&mut soft.unclaimed));
            }
            false
        });
    }

    /// Whether the working model costs no more than the bound.
    pub(super) fn are_met(&self, formula: &Formula) -> bool {
        let is_exceeded = |soft: &Soft| formula.all_hold(&soft.excess(formula));
        self.cores.iter().all(|it| it.is_met(formula)) && !self.softs.iter().any(is_exceeded)
    }

    /// Assumptions under which nothing costs more than the bound holds, but for the waiting cores.
    pub(super) fn assumptions(
        &mut self,
        formula: &Formula,
        engine: &mut Engine,
    ) -> Vec<Assumption> {
        for soft in self.softs.iter_mut().filter(|it| it.assumption.is_none()) {
            let clause: Conjunction = soft.excess(formula).iter().map(|it| !it).collect();
            soft.assumption = engine.assumption(&clause);
        }
        self.softs
            .iter()
            .filter_map(|soft| soft.assumption)
            .collect()
    }

    /// Forgets the assumptions, which only the engine that made them knows.
    pub(super) fn drop_assumptions(&mut self) {
        self.softs
            .iter_mut()
            .for_each(|soft| soft.assumption = None);
    }

    /// Lets one soft of `core` exceed, and adds what that costs to the bound.
    pub(super) fn relax(&mut self, formula: &mut Formula, core: &[Assumption]) {
        let core = Relaxed::new(formula, &mut self.softs, core);
        self.bound += u64::from(core.weight);
        self.cores
            .extend(Some(core).filter(|it| it.exceeded.len() > 1));
    }

    /// Gives the waiting cores their sums. Returns whether the working model keeps within those.
    pub(super) fn sum_up(&mut self, formula: &mut Formula) -> bool {
        let are_met = self.cores.iter().all(|it| it.is_met(formula));
        let sums = self.cores.drain(..).filter_map(|it| it.into_sum(formula));
        self.softs.extend(sums);
        are_met
    }

    /// Holds every later model to the bound, and returns that.
    pub(super) fn freeze(mut self, formula: &mut Formula) -> u64 {
        self.sum_up(formula);
        self.pay_what_is_certain(formula);
        for soft in &self.softs {
            formula.forbid(&soft.excess(formula), Cause::DEFINITION);
        }
        self.bound
    }
}

/// Holds every later model to paying nothing of `cost`.
pub(super) fn forbid(formula: &mut Formula, cost: Cost) {
    formula.forbid(&Soft::new(cost, None).excess(formula), Cause::DEFINITION);
}

/// A cost whose weight up to `paid` is already in the lower bound.
struct Soft {
    cost: Cost,
    paid: u32,
    /// The values of the cost's variable that weigh more than `paid`.
    dearer: Values,
    /// The next weight above `paid`, and how much of that step no core has claimed.
    next: u32,
    unclaimed: u32,
    sum: Option<Sum>,
    assumption: Option<Assumption>,
}

fn dearer_values(cost: &Cost, paid: u32) -> Values {
    let weights = (0..).zip(cost.weights.iter());
    let dearer = weights.filter(|&(_, &weight)| weight > paid);
    dearer.map(|(value, _)| value).collect()
}

impl Soft {
    fn new(cost: Cost, sum: Option<Sum>) -> Self {
        Self {
            dearer: dearer_values(&cost, 0),
            cost,
            paid: 0,
            next: 0,
            unclaimed: 0,
            sum,
            assumption: None,
        }
    }

    /// What holds when the cost exceeds `paid`.
    fn excess(&self, formula: &Formula) -> Conjunction {
        let mut excess: Conjunction = self
            .cost
            .guard
            .iter()
            .map(|it| formula.settled(it))
            .collect();
        excess.push(formula.among(self.cost.var, self.dearer.clone()));
        excess
    }

    /// Moves to the next step once this one is used up. Returns false if there is none.
    fn advance(&mut self, formula: &mut Formula) -> bool {
        if self.unclaimed > 0 {
            return true;
        }
        if self.paid != self.next {
            (self.paid, self.dearer) = (self.next, dearer_values(&self.cost, self.next));
        }
        self.assumption = None;
        let weights = &self.cost.weights;
        let possible = formula.possible(self.cost.var).iter();
        let steps = possible.map(|value| (weights[value as usize], value));
        let Some((next, value)) = steps.filter(|&(weight, _)| weight > self.paid).min() else {
            return false;
        };
        (self.next, self.unclaimed) = (next, next - self.paid);
        if let Some(sum) = &mut self.sum {
            sum.extend(formula, value);
        }
        true
    }
}

/// A core whose weight is in the bound, so that one of its softs may exceed.
struct Relaxed {
    /// For each soft, "it exceeds".
    exceeded: Vec<Lit>,
    weight: u32,
}

impl Relaxed {
    fn new(formula: &mut Formula, softs: &mut [Soft], core: &[Assumption]) -> Self {
        let in_core = |soft: &&mut Soft| soft.assumption.is_some_and(|it| core.contains(&it));
        let members: Vec<_> = softs.iter_mut().filter(in_core).collect();
        let weight = members.iter().map(|soft| soft.unclaimed).min().unwrap_or(0);
        let mut exceeded = Vec::new();
        for soft in members {
            soft.unclaimed -= weight;
            exceeded.push(formula.all(&soft.excess(formula)));
        }
        Self { exceeded, weight }
    }

    fn is_met(&self, formula: &Formula) -> bool {
        self.exceeded.iter().filter(|it| formula.holds(it)).count() < 2
    }

    /// The cost of each soft that exceeds after the first.
    fn into_sum(self, formula: &mut Formula) -> Option<Soft> {
        let sum = Sum::new(formula, &self.exceeded);
        let counts = 0..=self.exceeded.len() as u32;
        let cost = Cost {
            guard: Conjunction::new(),
            var: sum.count()?,
            weights: counts
                .map(|it| it.saturating_sub(1) * self.weight)
                .collect(),
        };
        Some(Soft::new(cost, Some(sum)))
    }
}
