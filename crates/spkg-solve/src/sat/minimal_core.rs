//! Finds a few causes whose clauses cannot all hold.

use std::collections::BTreeMap;

use super::engine::{Assumption, Contradiction, Engine, Interrupted, Outcome};
use super::formula::{Cause, Formula};

/// Each suspect costs a search, and nobody reads more reasons than this.
const MOST_SUSPECTS: usize = 48;

/// Causes of an unsatisfiable formula that contradict each other. Unless they are very many, none
/// of them can be left out.
///
/// Where there is a choice, later causes are left out first: they lie further from the request.
pub(crate) fn minimal_core(
    formula: &mut Formula,
    stop: &dyn Fn() -> bool,
) -> Result<Vec<Cause>, Interrupted> {
    let mut engine = Engine::new();
    let Ok(mut suspects) = assume_each_cause(&mut engine, formula) else {
        return Ok(Vec::new());
    };
    let mut needed: Vec<(Cause, Assumption)> = Vec::new();
    let mut left_out = None;
    loop {
        let assumed: Vec<_> = needed
            .iter()
            .chain(&suspects)
            .map(|&(_, each)| each)
            .collect();
        match engine.search(formula, &assumed, stop)? {
            Outcome::Core(core) => suspects.retain(|(_, each)| core.contains(each)),
            Outcome::Model => needed.extend(left_out),
        }
        if left_out.is_none() && suspects.len() > MOST_SUSPECTS {
            return Ok(suspects.into_iter().map(|(cause, _)| cause).collect());
        }
        left_out = suspects.pop();
        if left_out.is_none() {
            return Ok(needed.into_iter().rev().map(|(cause, _)| cause).collect());
        }
    }
}

/// Loads the definitions as clauses, and the clauses of each other cause as one assumption.
fn assume_each_cause(
    engine: &mut Engine,
    formula: &Formula,
) -> Result<Vec<(Cause, Assumption)>, Contradiction> {
    engine.declare(formula)?;
    let mut parts: BTreeMap<Cause, Vec<Assumption>> = BTreeMap::new();
    for clause in &formula.clauses {
        let literals = formula.literals(clause);
        match clause.cause {
            Cause::DEFINITION => engine.add_clause(literals)?,
            cause => parts
                .entry(cause)
                .or_default()
                .extend(engine.assumption(literals)),
        }
    }
    let bundle = |(cause, parts): (Cause, Vec<_>)| Some((cause, engine.bundle(&parts)?));
    Ok(parts.into_iter().filter_map(bundle).collect())
}
