//! Lexicographic minimisation by unsatisfiable cores (the OLL algorithm for MaxSAT).
//!
//! For one level, assume that nothing costs more than it is known to. A core of those assumptions
//! proves that one of them must: raise the lower bound, and let their sum exceed by one. A model
//! under the assumptions costs exactly the bound, so it is optimal, and the assumptions become
//! clauses for the levels below.

use super::costs::{self, Costs};
use super::engine::{Assumption, Contradiction, Engine, Interrupted, Outcome};
use super::formula::{Formula, Lit, Var};

/// A level starts with a new engine if the old one has learned more than this.
const MOST_LEARNED_ABOVE: usize = 300;
/// And so does the search after a core, which makes most of that useless.
const MOST_LEARNED: usize = 6000;
/// Most solves end within this many models. In one that does not, the way that the clauses steer to
/// may well need a second copy of a package, so shunning those stops being the first concern.
const MODELS_BEFORE_STEERING_LEADS: u64 = 15;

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

struct Optimizer<'a, T> {
    theory: &'a mut T,
    engine: Engine,
    /// How many of the formula's clauses the engine has.
    loaded: usize,
    /// The clauses and conflicts that the engine had when it last told the formula its proofs.
    shared: Option<(usize, u64, bool)>,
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
        shared: None,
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
            self.engine.add(formula, clause)?;
        }
        self.loaded = formula.clauses.len();
        Ok(())
    }

    /// Tells the formula what the engine has proved. With `fold`, it may turn that into constants.
    ///
    /// That must wait for the first solution: until then an explanation may need the clauses whole.
    fn share_proofs(&mut self, fold: bool) -> Result<(), Halt<T::Stop>> {
        self.load()?;
        for literal in std::mem::take(&mut self.theory.formula().doubts) {
            self.try_to_refute(&literal)?;
        }
        // Most levels add no clause and have no conflict.
        let news = (self.loaded, self.engine.conflicts, fold);
        if self.shared.replace(news) != Some(news) {
            let count = self.theory.formula().variables.len() as u32;
            self.share_proofs_about((0..count).map(Var), fold);
        }
        Ok(())
    }

    fn share_proofs_about(&mut self, vars: impl Iterator<Item = Var>, fold: bool) {
        let formula = self.theory.formula();
        for var in vars {
            let variable = &mut formula.variables[var.index()];
            if !variable.possible.is_single()
                && let Some(values) = self.engine.unrefuted_values(var)
            {
                if fold {
                    variable.possible.clone_from(&values);
                }
                variable.unrefuted = values;
            }
        }
    }

    fn try_to_refute(&mut self, literal: &Lit) -> Result<(), Halt<T::Stop>> {
        let Some(holds) = self.engine.assumption(std::slice::from_ref(literal)) else {
            return Ok(());
        };
        let outcome = self
            .engine
            .search(self.theory.formula(), &[holds], self.stop)?;
        // This also takes the search's decisions back.
        self.load()?;
        if let Outcome::Core(_) = outcome {
            self.engine.add_clause(&[!literal])?;
            self.shared = None;
        }
        Ok(())
    }

    fn search(&mut self, assumptions: &[Assumption]) -> Result<Outcome, Halt<T::Stop>> {
        self.engine.steers_first = self.effort.models >= MODELS_BEFORE_STEERING_LEADS;
        let outcome = self
            .engine
            .search(self.theory.formula(), assumptions, self.stop)?;
        match &outcome {
            Outcome::Core(core) if core.is_empty() => return Err(Halt::Inconsistent),
            Outcome::Core(_) => self.effort.cores += 1,
            Outcome::Model => {
                self.effort.models += 1;
                self.engine.hand_over(self.theory.formula());
                debug_assert!(self.theory.formula().meets_every_clause());
            }
        }
        Ok(outcome)
    }

    fn refine(&mut self) -> Result<(), Halt<T::Stop>> {
        self.theory.refine().map_err(Halt::Stopped)
    }

    fn find_solution(&mut self) -> Result<(), Halt<T::Stop>> {
        self.refine()?;
        while self.theory.formula().is_broken() {
            self.share_proofs(false)?;
            self.search(&[])?;
            self.refine()?;
        }
        Ok(())
    }

    /// Prices the working model. At the levels above, whose optimum is already paid for in full,
    /// anything new must cost nothing. The levels before `unpriced` have seen this model.
    fn price(
        &mut self,
        unpriced: usize,
        level: usize,
        costs: &mut Costs,
    ) -> Result<(), Halt<T::Stop>> {
        for each in 0..=level {
            if each >= unpriced {
                self.theory.price(each).map_err(Halt::Stopped)?;
            }
            let formula = self.theory.formula();
            for cost in std::mem::take(&mut formula.costs[each]) {
                match each == level {
                    true => costs.add(cost),
                    false => costs::forbid(formula, cost),
                }
            }
        }
        Ok(())
    }

    fn minimize_level(&mut self, level: usize) -> Result<u64, Halt<T::Stop>> {
        let mut costs = Costs::default();
        self.share_proofs(true)?;
        if self.engine.learned > MOST_LEARNED_ABOVE {
            self.renew_engine(&mut costs)?;
        }
        self.price(level, level, &mut costs)?;
        // Whether the theory has seen the working model.
        let mut is_refined = true;
        loop {
            let formula = self.theory.formula();
            costs.pay_what_is_certain(formula);
            if is_refined && !formula.is_broken() && costs.are_met(formula) {
                return Ok(costs.freeze(formula));
            }
            self.load()?;
            let assumptions = costs.assumptions(self.theory.formula(), &mut self.engine);
            match self.search(&assumptions)? {
                Outcome::Model => {
                    is_refined = costs.sum_up(self.theory.formula());
                    if is_refined {
                        self.refine()?;
                        self.price(0, level, &mut costs)?;
                    }
                    self.share_proofs(true)?;
                }
                Outcome::Core(core) => {
                    costs.relax(self.theory.formula(), &core);
                    self.share_proofs_about(costs.variables(), true);
                    if self.engine.learned > MOST_LEARNED {
                        self.renew_engine(&mut costs)?;
                    }
                }
            }
        }
    }

    /// Starts a new engine, which has the clauses in their simplest form, and of all that the old
    /// one learned only what it proved for good.
    fn renew_engine(&mut self, costs: &mut Costs) -> Result<(), Halt<T::Stop>> {
        self.share_proofs(true)?;
        self.effort.conflicts += self.engine.conflicts;
        (self.engine, self.loaded, self.shared) = (Engine::new(), 0, None);
        costs.drop_assumptions();
        Ok(())
    }
}
