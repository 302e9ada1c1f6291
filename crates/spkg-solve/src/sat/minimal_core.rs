//! Finds causes whose clauses cannot all hold, none of which can be left out.
//!
//! Each suspect is left out in turn. If the rest still clash, it goes, along with all that the new
//! proof does not use. If they have a model, it is needed. That model breaks only this one cause,
//! and mending it often breaks exactly one other, which is then needed too. This step, known as
//! model rotation, takes no search, and walks the whole length of a chain of dependencies.

use std::collections::{BTreeMap, BTreeSet};

use super::engine::{Assumption, Contradiction, Engine, Interrupted, Outcome};
use super::formula::{Cause, Clause, Formula, Lit, Var};

/// How many variables one rotation may change in order to keep the definitions true.
const MOST_CHANGES: usize = 64;

/// Causes of an unsatisfiable formula that contradict each other, and no longer do without any one.
///
/// Where there is a choice, later causes are left out first: they lie further from the request.
pub(crate) fn minimal_core(
    formula: &mut Formula,
    stop: &dyn Fn() -> bool,
) -> Result<Vec<Cause>, Interrupted> {
    let Ok((mut engine, mut suspects)) = assume_each_cause(formula, |_| true) else {
        return Ok(Vec::new());
    };
    let mut loaded = suspects.len();
    let mut needed = BTreeSet::new();
    let mut left_out = None;
    loop {
        let others = suspects.iter().filter(|it| Some(*it.0) != left_out);
        let assumed: Vec<_> = others.map(|(_, &each)| each).collect();
        match engine.search(formula, &assumed, stop)? {
            Outcome::Core(core) => {
                suspects.retain(|cause, each| needed.contains(cause) || core.contains(each));
                // Clauses that are no longer assumed, and what was learned from them, only slow it down.
                if suspects.len() * 2 < loaded
                    && let Ok(fewer) = assume_each_cause(formula, |it| suspects.contains_key(&it))
                {
                    (engine, suspects) = fewer;
                    loaded = suspects.len();
                }
            }
            Outcome::Model => {
                engine.hand_over(formula);
                needed.extend(left_out);
                Rotation::new(formula, &suspects).find_needed(&mut needed);
            }
        }
        left_out = suspects.keys().copied().rfind(|it| !needed.contains(it));
        if left_out.is_none() {
            return Ok(suspects.into_keys().collect());
        }
    }
}

/// An engine with the definitions as clauses, and the clauses of each suspect as one assumption.
fn assume_each_cause(
    formula: &Formula,
    is_suspect: impl Fn(Cause) -> bool,
) -> Result<(Engine, BTreeMap<Cause, Assumption>), Contradiction> {
    let mut engine = Engine::new();
    engine.declare(formula)?;
    let mut parts: BTreeMap<Cause, Vec<Assumption>> = BTreeMap::new();
    for clause in &formula.clauses {
        let literals = formula.literals(clause);
        match clause.cause {
            Cause::DEFINITION => engine.add_clause(literals)?,
            cause if !is_suspect(cause) => {}
            cause => parts
                .entry(cause)
                .or_default()
                .extend(engine.assumption(literals)),
        }
    }
    let bundle = |(cause, parts): (Cause, Vec<_>)| Some((cause, engine.bundle(&parts)?));
    let suspects = parts.into_iter().filter_map(bundle).collect();
    Ok((engine, suspects))
}

/// A model of the definitions and of all suspects but one, which is changed in small steps.
struct Rotation<'f> {
    formula: &'f Formula,
    /// The definitions and the suspects' clauses.
    clauses: Vec<&'f Clause>,
    /// For each variable, the places in `clauses` of those that speak of it.
    uses: Vec<Vec<usize>>,
    values: Vec<u32>,
}

impl<'f> Rotation<'f> {
    fn new(formula: &'f Formula, suspects: &BTreeMap<Cause, Assumption>) -> Self {
        let counts =
            |it: &&Clause| it.cause == Cause::DEFINITION || suspects.contains_key(&it.cause);
        let clauses: Vec<_> = formula.clauses.iter().filter(counts).collect();
        let mut uses = vec![Vec::new(); formula.variables.len()];
        for (at, clause) in clauses.iter().enumerate() {
            for literal in formula.literals(clause) {
                uses[literal.var.index()].push(at);
            }
        }
        let variables = (0..formula.variables.len() as u32).map(Var);
        Self {
            formula,
            clauses,
            uses,
            values: variables.map(|var| formula.value(var)).collect(),
        }
    }

    fn literals(&self, clause: usize) -> &'f [Lit] {
        self.formula.literals(self.clauses[clause])
    }

    fn is_broken(&self, clause: usize) -> bool {
        let holds = |it: &Lit| it.values.has(self.values[it.var.index()]);
        !self.literals(clause).iter().any(holds)
    }

    /// The values that make `literal` hold.
    fn mending(&self, literal: &'f Lit) -> impl Iterator<Item = u32> + use<'f> {
        let possible = self.formula.possible(literal.var).iter();
        possible.filter(|&value| literal.values.has(value))
    }

    /// Adds each cause that some model within reach breaks alone.
    fn find_needed(mut self, needed: &mut BTreeSet<Cause>) {
        let broken: Vec<_> = (0..self.clauses.len())
            .filter(|&it| self.is_broken(it))
            .collect();
        let mut pending = vec![(self.values.clone(), broken)];
        while let Some((values, broken)) = pending.pop() {
            self.values = values;
            for literal in broken.first().map_or(&[][..], |&it| self.literals(it)) {
                for value in self.mending(literal) {
                    let mut changed = Vec::new();
                    if let Some(now) = self.step(literal.var, value, &broken, &mut changed)
                        && needed.insert(self.clauses[now[0]].cause)
                    {
                        pending.push((self.values.clone(), now));
                    }
                    for (var, before) in changed {
                        self.values[var.index()] = before;
                    }
                }
            }
        }
    }

    /// Sets `var`, and then whatever the definitions call for. Returns the clauses that are broken
    /// afterwards, if they are all of one cause. `changed` gets the values from before.
    fn step(
        &mut self,
        mut var: Var,
        mut value: u32,
        broken: &[usize],
        changed: &mut Vec<(Var, u32)>,
    ) -> Option<Vec<usize>> {
        let mut broken = broken.to_vec();
        while changed.len() < MOST_CHANGES {
            changed.push((var, std::mem::replace(&mut self.values[var.index()], value)));
            broken.extend(&self.uses[var.index()]);
            broken.retain(|&it| self.is_broken(it));
            broken.sort_unstable();
            broken.dedup();
            let cause = |clause: &usize| self.clauses[*clause].cause;
            let Some(&definition) = broken.iter().find(|it| cause(it) == Cause::DEFINITION) else {
                let first = cause(broken.first()?);
                return broken.iter().all(|it| cause(it) == first).then_some(broken);
            };
            // A variable is made after those that define it.
            let is_free = |it: &&Lit| changed.iter().all(|(other, _)| *other != it.var);
            let free = self.literals(definition).iter().filter(is_free);
            let defined = free.max_by_key(|it| it.var)?;
            (var, value) = (defined.var, self.mending(defined).next()?);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::sat::Group;

    /// Whether some assignment of values below 3 meets the definitions and `causes`.
    fn has_model(formula: &Formula, causes: &[Cause]) -> bool {
        let count = formula.variables.len() as u32;
        (0..3u32.pow(count - 1)).any(|digits| {
            let value = |var: Var| digits * 3 / 3u32.pow(var.0) % 3;
            let is_possible = |var| formula.possible(Var(var)).has(value(Var(var)));
            let counts = |it: &&Clause| it.cause == Cause::DEFINITION || causes.contains(&it.cause);
            let holds = |it: &Clause| {
                let mut literals = formula.literals(it).iter();
                literals.any(|literal| literal.values.has(value(literal.var)))
            };
            (0..count).all(is_possible) && formula.clauses.iter().filter(counts).all(holds)
        })
    }

    #[test]
    fn a_core_clashes_and_needs_each_of_its_causes() {
        let (mut state, mut checked) = (1u64, 0);
        let mut below = |limit: usize| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            (state >> 33) as usize % limit
        };
        for _ in 0..150 {
            let mut formula = Formula::new(0);
            let mut literals = Vec::new();
            for _ in 0..4 {
                let var = formula.variable(3, Group::UNWATCHED);
                literals.extend((0..3).map(|value| formula.equals(var, value)));
            }
            for _ in 0..2 {
                let gate = formula.any(&[0; 2].map(|_| literals[below(12)].clone()));
                literals.extend([!&gate, gate]);
            }
            for _ in 0..30 {
                let [a, b, c] = [0; 3].map(|_| literals[below(literals.len())].clone());
                formula.require_any(&[a], &[b, c][..=below(2)], Cause(below(20) as u32));
            }
            if has_model(&formula, &Vec::from_iter((0..20).map(Cause))) {
                continue;
            }
            let core = minimal_core(&mut formula, &|| false).unwrap();
            assert!(!has_model(&formula, &core));
            for at in 0..core.len() {
                assert!(has_model(
                    &formula,
                    &[&core[..at], &core[at + 1..]].concat()
                ));
            }
            checked += 1;
        }
        assert!(checked >= 30, "only {checked} formulas had no model");
    }

    #[test]
    fn a_long_chain_is_minimised_in_a_few_searches() {
        let mut formula = Formula::new(0);
        let steps: Vec<_> = (0..400)
            .map(|_| formula.boolean(Group::UNWATCHED))
            .collect();
        formula.require(&[], steps[0].clone(), Cause(0));
        for (at, pair) in (1..).zip(steps.windows(2)) {
            formula.require(&pair[..1], pair[1].clone(), Cause(at));
        }
        formula.forbid(&steps[399..], Cause(400));
        let searches = Cell::new(0);
        let count = || searches.replace(searches.get() + 1) > 20;
        assert_eq!(minimal_core(&mut formula, &count).unwrap().len(), 401);
    }
}
