//! Lexicographic minimisation by unsatisfiable cores (the OLL algorithm for MaxSAT).
//!
//! For one level, assume that nothing costs more than it is known to. A core of those assumptions
//! proves that one of them must: raise the lower bound, and let their sum exceed by one. A model
//! under the assumptions costs exactly the bound, so it is optimal, and the assumptions become
//! clauses for the levels below.

use std::rc::Rc;

use super::engine::{Assumption, Contradiction, Engine, Interrupted, Outcome};
use super::formula::{Cause, Conjunction, Cost, Formula, Lit, Var};
use super::sum::Sum;
use super::values::Values;

/// A problem too large to state at once.
pub(crate) trait Theory {
    /// Why the theory gave up on this formula.
    type Stop;

    fn formula(&mut self) -> &mut Formula;

    /// Adds clauses that the working model runs into. A model that stays unbroken is a solution.
    fn refine(&mut self) -> Result<(), Self::Stop>;

    /// Charges at least all that the working model pays at `level`, and has not been charged.
    fn price(&mut self, level: usize) -> Result<(), Self::Stop>;
}

pub(crate) enum Halt<Stop> {
    Unsatisfiable,
    /// Clauses contradicted each other after a solution was found: the theory is at fault.
    Inconsistent,
    Interrupted,
    Stopped(Stop),
}

impl<Stop> From<Interrupted> for Halt<Stop> {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}

impl<Stop> From<Contradiction> for Halt<Stop> {
    fn from(_: Contradiction) -> Self {
        Self::Inconsistent
    }
}

/// How much work a solve took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// Candidate graphs that were checked against the recipes.
    pub models: u64,
    /// Proofs that some cost cannot be avoided.
    pub cores: u64,
    pub conflicts: u64,
    /// Times the solve began anew because a recipe read late overturned an earlier conclusion.
    pub restarts: u64,
    pub variables: usize,
    pub clauses: usize,
}

/// A cost whose weight up to `paid` is already in the lower bound.
struct Soft {
    cost: Cost,
    paid: u32,
    /// The next weight above `paid`, and how much of that step no core has claimed.
    next: u32,
    unclaimed: u32,
    sum: Option<Sum>,
    assumption: Option<Assumption>,
}

impl Soft {
    fn new(cost: Cost, sum: Option<Sum>) -> Self {
        Self {
            cost,
            paid: 0,
            next: 0,
            unclaimed: 0,
            sum,
            assumption: None,
        }
    }

    fn dearer_values(&self) -> Values {
        let weights = (0..).zip(self.cost.weights.iter());
        weights
            .filter(|&(_, &weight)| weight > self.paid)
            .map(|(value, _)| value)
            .collect()
    }

    /// What holds when the cost exceeds `paid`.
    fn excess(&self, formula: &Formula) -> Conjunction {
        let mut excess: Conjunction = self
            .cost
            .guard
            .iter()
            .map(|it| formula.settled(it))
            .collect();
        excess.push(formula.among(self.cost.var, self.dearer_values()));
        excess
    }

    /// Moves to the next step once this one is used up. Returns false if there is none.
    fn advance(&mut self, formula: &mut Formula) -> bool {
        if self.unclaimed > 0 {
            return true;
        }
        self.paid = self.next;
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

struct Optimizer<'a, T> {
    theory: &'a mut T,
    engine: Engine,
    /// How many of the formula's clauses the engine has.
    loaded: usize,
    stop: &'a dyn Fn() -> bool,
    effort: &'a mut Effort,
}

/// Leaves a solution in the theory's formula that is optimal at the first `levels`, and returns its
/// cost at each of those.
pub(crate) fn minimize<T: Theory>(
    theory: &mut T,
    levels: usize,
    stop: &dyn Fn() -> bool,
    effort: &mut Effort,
) -> Result<Vec<u64>, Halt<T::Stop>> {
    let mut optimizer = Optimizer {
        theory,
        engine: Engine::new(),
        loaded: 0,
        stop,
        effort,
    };
    let costs = match optimizer.find_solution() {
        Ok(()) => (0..levels)
            .map(|level| optimizer.minimize_level(level))
            .collect(),
        Err(Halt::Inconsistent) => Err(Halt::Unsatisfiable),
        Err(halt) => Err(halt),
    };
    optimizer.effort.conflicts += optimizer.engine.conflicts;
    optimizer.effort.variables = optimizer.theory.formula().variables.len();
    optimizer.effort.clauses = optimizer.theory.formula().clauses.len();
    costs
}

impl<T: Theory> Optimizer<'_, T> {
    fn load(&mut self) -> Result<(), Contradiction> {
        let formula = self.theory.formula();
        self.engine.declare(formula)?;
        for clause in &formula.clauses[self.loaded..] {
            match clause.steers {
                true => self.engine.add_steering_clause(formula.literals(clause))?,
                false => self.engine.add_clause(formula.literals(clause))?,
            }
        }
        self.loaded = formula.clauses.len();
        Ok(())
    }

    /// Tells the formula what the engine has proved. With `fold`, it may turn that into constants.
    ///
    /// That must wait for the first solution: until then an explanation may need the clauses whole.
    fn share_proofs(&mut self, fold: bool) -> Result<(), Contradiction> {
        self.load()?;
        for (index, variable) in (0..).zip(&mut self.theory.formula().variables) {
            if !variable.possible.is_single()
                && let Some(values) = self.engine.unrefuted_values(Var(index))
            {
                if fold {
                    variable.possible.clone_from(&values);
                }
                variable.unrefuted = values;
            }
        }
        Ok(())
    }

    fn search(&mut self, assumptions: &[Assumption]) -> Result<Outcome, Halt<T::Stop>> {
        let outcome = self
            .engine
            .search(self.theory.formula(), assumptions, self.stop)?;
        match &outcome {
            Outcome::Core(core) if core.is_empty() => return Err(Halt::Inconsistent),
            Outcome::Core(_) => self.effort.cores += 1,
            Outcome::Model => {
                self.effort.models += 1;
                self.theory.refine().map_err(Halt::Stopped)?;
            }
        }
        Ok(outcome)
    }

    fn find_solution(&mut self) -> Result<(), Halt<T::Stop>> {
        self.theory.refine().map_err(Halt::Stopped)?;
        while self.theory.formula().is_broken() {
            self.share_proofs(false)?;
            self.search(&[])?;
        }
        Ok(())
    }

    /// Prices the working model. At the levels above, whose optimum is already paid for in full,
    /// anything new must cost nothing. The levels before `unpriced` have seen this model.
    fn price(
        &mut self,
        unpriced: usize,
        level: usize,
        softs: &mut Vec<Soft>,
    ) -> Result<(), Halt<T::Stop>> {
        for each in 0..=level {
            if each >= unpriced {
                self.theory.price(each).map_err(Halt::Stopped)?;
            }
            let formula = self.theory.formula();
            for cost in std::mem::take(&mut formula.costs[each]) {
                let soft = Soft::new(cost, None);
                if each == level {
                    softs.push(soft);
                } else {
                    formula.forbid(&soft.excess(formula), Cause::DEFINITION);
                }
            }
        }
        Ok(())
    }

    fn minimize_level(&mut self, level: usize) -> Result<u64, Halt<T::Stop>> {
        let (mut bound, mut softs) = (0, Vec::new());
        self.share_proofs(true)?;
        self.price(level, level, &mut softs)?;
        loop {
            let formula = self.theory.formula();
            bound += pay_what_is_certain(formula, &mut softs);
            let excesses: Vec<_> = softs.iter().map(|soft| soft.excess(formula)).collect();
            if !formula.is_broken() && !excesses.iter().any(|excess| formula.all_hold(excess)) {
                for excess in &excesses {
                    formula.forbid(excess, Cause::DEFINITION);
                }
                return Ok(bound);
            }
            self.load()?;
            for (soft, excess) in softs.iter_mut().zip(&excesses) {
                if soft.assumption.is_none() {
                    let clause: Vec<Lit> = excess.iter().map(|literal| !literal).collect();
                    soft.assumption = self.engine.assumption(&clause);
                }
            }
            let assumptions: Vec<_> = softs.iter().filter_map(|soft| soft.assumption).collect();
            match self.search(&assumptions)? {
                Outcome::Model => self.price(0, level, &mut softs)?,
                Outcome::Core(core) => bound += relax(self.theory.formula(), &mut softs, &core),
            }
            self.share_proofs(true)?;
        }
    }
}

/// Drops the softs that can cost no more, and returns the weight that the others cannot avoid.
fn pay_what_is_certain(formula: &mut Formula, softs: &mut Vec<Soft>) -> u64 {
    let mut certain = 0;
    softs.retain_mut(|soft| {
        while soft.advance(formula) {
            let excess = soft.excess(formula);
            if !excess.iter().all(Lit::is_true) {
                return !excess.iter().any(Lit::is_false);
            }
            certain += u64::from(std::mem::take(&mut soft.unclaimed));
        }
        false
    });
    certain
}

/// Lets one soft of `core` exceed, and returns what that costs.
fn relax(formula: &mut Formula, softs: &mut Vec<Soft>, core: &[Assumption]) -> u64 {
    let in_core = |soft: &&mut Soft| soft.assumption.is_some_and(|it| core.contains(&it));
    let members: Vec<_> = softs.iter_mut().filter(in_core).collect();
    let weight = members.iter().map(|soft| soft.unclaimed).min().unwrap_or(0);
    let mut exceeded = Vec::new();
    for soft in members {
        soft.unclaimed -= weight;
        exceeded.push(formula.all(&soft.excess(formula)));
    }
    let sum = Sum::new(formula, &exceeded);
    if let Some(var) = sum.count() {
        let counts = 0..=exceeded.len() as u32;
        let weights: Rc<[u32]> = counts
            .map(|count| count.saturating_sub(1) * weight)
            .collect();
        softs.push(Soft::new(
            Cost {
                guard: Conjunction::new(),
                var,
                weights,
            },
            Some(sum),
        ));
    }
    u64::from(weight)
}
