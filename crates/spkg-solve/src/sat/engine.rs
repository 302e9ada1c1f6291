//! Drives PubGrub's state by hand: clauses in, a model or a core out.
//!
//! PubGrub takes only "these versions of A need those versions of B". A variable is a package, and
//! one that nothing needs has the value 0. Most literals hold at 0, so a clause of two is one such
//! dependency: failing the first needs the second. A longer clause gets a selector package: failing
//! the first literal needs the selector, and each of its versions needs one of the other literals.
//!
//! A search thus decides only the variables that cannot be 0, and pays nothing for the rest.

use pubgrub::{State, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::formula::{Clause, Conjunction, Formula, Group, Lit, Var};
use super::packages::{Package, Role, Types, Urgency};
use super::values::Values;

/// PubGrub looks at all of a package's dependencies whenever it loses a version. So the literals of
/// a longer clause are spread over a selector of selectors.
const WIDEST_SELECTOR: usize = 16;
/// PubGrub takes quadratic time over what one decision needs, so more assumptions are bundled.
const WIDEST_QUERY: usize = 64;

/// The caller is asked this often whether to stop, so that counting the questions measures work.
const DECISIONS_AT_A_TIME: usize = 150;

/// After this many conflicts a search stops shunning and steering, and goes by its conflicts alone.
const PATIENCE: u64 = 15;

/// A literal that can still go either way.
struct Open {
    holding: Lit,
    failing: Values,
}

/// Clauses that bind only in the searches that assume them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Assumption {
    package: Package,
    /// The package's versions are `0..versions`; needing any of them turns the clauses on.
    versions: u32,
}

/// The caller asked the search to stop.
#[derive(Debug)]
pub(crate) struct Interrupted;

/// The clauses contradict each other, whatever is assumed.
pub(super) struct Contradiction;

pub(super) enum Outcome {
    /// The clauses and the assumptions can all hold.
    Model,
    /// These assumptions cannot all hold. With none, the clauses themselves cannot.
    Core(Vec<Assumption>),
}

pub(super) struct Engine {
    state: State<Types>,
    /// By the number under which PubGrub knows the package.
    roles: Vec<Role>,
    /// The package of each variable, and all its values.
    variables: Vec<(Package, Values)>,
    /// The selectors of plain clauses, by their literals.
    selectors: FxHashMap<Conjunction, Assumption>,
    /// Packages with new incompatibilities that have not been propagated.
    touched: Vec<Package>,
    /// The package whose decision turns on the last search's assumptions.
    query: Option<(Package, Vec<Assumption>)>,
    /// That package, and the bundles through which it needs them.
    query_parts: FxHashSet<Package>,
    /// The assumptions that conflict resolution traced back to the query.
    blamed: FxHashSet<Package>,
    /// The number of the last conflict that was traced through each package.
    last_conflicts: FxHashMap<Package, u64>,
    pub(super) conflicts: u64,
    /// The number of conflicts at which the present search loses its patience.
    patient_until: u64,
    /// The size of what it has learned. PubGrub forgets nothing, and looks at all of it again and again.
    pub(super) learned: usize,
    /// Whether a clause that steers may have its way before the shunned variables are 0.
    pub(super) steers_first: bool,
}

impl Engine {
    pub(super) fn new() -> Self {
        let mut state = State::init(0, 0);
        let root = state.root_package;
        // The only incompatibility so far says "the root is needed", which cannot conflict.
        let _ = state.unit_propagation(root);
        state.partial_solution.add_decision(root, 0);
        Self {
            state,
            roles: vec![Role::Switch],
            variables: Vec::new(),
            selectors: FxHashMap::default(),
            touched: Vec::new(),
            query: None,
            query_parts: FxHashSet::default(),
            blamed: FxHashSet::default(),
            last_conflicts: FxHashMap::default(),
            conflicts: 0,
            patient_until: 0,
            learned: 0,
            steers_first: false,
        }
    }

    fn package(&mut self, role: Role) -> Package {
        self.roles.push(role);
        self.state.package_store.alloc(self.roles.len() as u32 - 1)
    }

    /// Makes `package` always have one of `values`.
    fn need(&mut self, package: Package, values: Values) {
        self.state
            .add_dependency(self.state.root_package, Values::one(0), (package, values));
        self.touched.push(package);
    }

    fn term(&self, package: Package) -> Option<&Term<Values>> {
        let solution = &self.state.partial_solution;
        solution.term_intersection_for_package(package)
    }

    /// The values that `var` can still take in the partial solution.
    fn values(&self, var: Var) -> Values {
        let (package, all) = &self.variables[var.index()];
        narrowed(all, self.term(*package))
    }

    /// The values that `var` can take whatever is decided, if the engine knows the variable.
    pub(super) fn unrefuted_values(&self, var: Var) -> Option<Values> {
        let (package, all) = self.variables.get(var.index())?;
        let solution = &self.state.partial_solution;
        Some(narrowed(
            all,
            solution.unchanging_term_for_package(*package),
        ))
    }

    /// Undoes every decision but the root's.
    fn rewind(&mut self) {
        let first = self.state.partial_solution.extract_solution().nth(1);
        if let Some((package, _)) = first {
            self.state.backtrack_package(package);
        }
    }

    /// Propagates a change to `package`. Returns whether a conflict undid decisions.
    fn propagate(&mut self, package: Package) -> Result<bool, Contradiction> {
        let steps = self
            .state
            .unit_propagation(package)
            .map_err(|_| Contradiction)?;
        let mut last = None;
        for (pivot, step) in steps {
            self.last_conflicts.insert(pivot, self.conflicts);
            if self
                .state
                .conflict_packages(&step)
                .any(|package| self.query_parts.contains(&package))
            {
                self.blamed.insert(pivot);
            }
            last = Some(step);
        }
        let Some(lesson) = last else {
            return Ok(false);
        };
        self.learned += self.state.conflict_packages(&lesson).count();
        self.conflicts += 1;
        Ok(true)
    }

    /// Draws the consequences of everything added since the last search.
    pub(super) fn settle(&mut self) -> Result<(), Contradiction> {
        let mut touched = std::mem::take(&mut self.touched);
        let mut seen = FxHashSet::default();
        touched.retain(|&package| seen.insert(package));
        touched
            .into_iter()
            .try_for_each(|package| self.propagate(package).map(drop))
    }

    /// Learns the formula's new variables. Call it before adding clauses or assumptions.
    pub(super) fn declare(&mut self, formula: &Formula) -> Result<(), Contradiction> {
        self.rewind();
        let known = self.variables.len();
        for (index, variable) in (0..).zip(&formula.variables).skip(known) {
            let package = self.package(Role::Variable(Var(index)));
            self.variables.push((package, variable.possible.clone()));
            if variable.is_shunned || !variable.possible.has(0) {
                self.need(package, variable.possible.clone());
            }
        }
        // Only a variable that is needed gets the chance to be true.
        for (index, variable) in formula.variables.iter().enumerate().skip(known) {
            let Some(condition) = &variable.wanted_when else {
                continue;
            };
            let (package, all) = self.variables[index].clone();
            if condition.values.has(0) {
                self.need(package, all);
            } else if !condition.is_false() {
                let (trigger, values) = &self.variables[condition.var.index()];
                self.state
                    .add_dependency(*trigger, values.and(&condition.values), (package, all));
                self.touched.push(package);
            }
        }
        self.settle()
    }

    /// The literals that can still go either way, or `None` if one must hold.
    fn open_literals(&self, clause: &[Lit]) -> Option<SmallVec<[Open; 4]>> {
        let mut open = SmallVec::new();
        for literal in clause {
            let possible = self.values(literal.var);
            if possible.within(&literal.values) {
                return None;
            }
            if !possible.avoids(&literal.values) {
                open.push(Open {
                    holding: Lit {
                        var: literal.var,
                        values: possible.and(&literal.values),
                    },
                    failing: possible.without(&literal.values),
                });
            }
        }
        Some(open)
    }

    fn dependency_on(&self, literal: &Lit) -> (Package, Values) {
        let (package, _) = self.variables[literal.var.index()];
        (package, literal.values.clone())
    }

    /// A package whose every version needs one of `literals`.
    fn selector(&mut self, literals: &[Open], urgency: Urgency) -> Assumption {
        let mut needs: SmallVec<[_; 4]> = SmallVec::new();
        let mut idle = Values::NONE;
        let is_idle = |it: &Open| it.holding.values.has(0);
        let group = match literals.len() {
            ..=WIDEST_SELECTOR => 1,
            all => all.isqrt(),
        };
        for run in literals.chunk_by(|a, b| !is_idle(a) && !is_idle(b)) {
            for part in run.chunks(group) {
                if is_idle(&part[0]) {
                    idle = idle.or(&Values::one(needs.len() as u32));
                }
                needs.push(self.need_for(part, urgency));
            }
        }
        let package = self.package(Role::Selector {
            literals: literals.iter().map(|it| it.holding.clone()).collect(),
            idle,
            urgency,
        });
        let versions = needs.len() as u32;
        for (version, needed) in (0..).zip(needs) {
            self.state
                .add_dependency(package, Values::one(version), needed);
        }
        Assumption { package, versions }
    }

    /// The dependency that makes one of `literals` hold.
    fn need_for(&mut self, literals: &[Open], urgency: Urgency) -> (Package, Values) {
        if let [only] = literals {
            return self.dependency_on(&only.holding);
        }
        // Many clauses end alike, and each selector is work whenever one of its variables changes.
        let key: Conjunction = literals.iter().map(|it| it.holding.clone()).collect();
        let selector = match self.selectors.get(&key) {
            _ if urgency != Urgency::Selector => self.selector(literals, urgency),
            Some(&known) => known,
            None => {
                let selector = self.selector(literals, urgency);
                *self.selectors.entry(key).or_insert(selector)
            }
        };
        (selector.package, Values::below(selector.versions))
    }

    fn turn_on(&mut self, package: Package, values: Values, assumption: Assumption) {
        let needed = (assumption.package, Values::below(assumption.versions));
        self.state.add_dependency(package, values, needed);
    }

    pub(super) fn add_clause(&mut self, clause: &[Lit]) -> Result<(), Contradiction> {
        self.add_with_urgency(clause, Urgency::Selector)
    }

    /// The search meets a clause that steers first, by the first literal that can hold.
    pub(super) fn add(&mut self, formula: &Formula, clause: &Clause) -> Result<(), Contradiction> {
        let urgency = match clause.steers {
            true => Urgency::Steering(self.roles.len() as u32),
            false => Urgency::Selector,
        };
        self.add_with_urgency(formula.literals(clause), urgency)
    }

    fn add_with_urgency(&mut self, clause: &[Lit], urgency: Urgency) -> Result<(), Contradiction> {
        let Some(mut open) = self.open_literals(clause) else {
            return Ok(());
        };
        // A literal that holds at 0 can only fail if its package is needed.
        let trigger = open.iter().position(|it| !it.failing.has(0));
        let trigger = trigger.map(|at| open.remove(at));
        let needed = (!open.is_empty()).then(|| self.need_for(&open, urgency));
        // Each open literal can go either way, so only a clause of one has a consequence yet.
        match (trigger, needed) {
            (None, None) => return Err(Contradiction),
            (None, Some((package, values))) => self.need(package, values),
            (Some(Open { holding, failing }), needed) => {
                let (package, _) = self.dependency_on(&holding);
                let Some(needed) = needed else {
                    self.state.add_no_versions(package, failing);
                    return self.propagate(package).map(drop);
                };
                self.state.add_dependency(package, failing, needed);
                return Ok(());
            }
        }
        self.settle()
    }

    /// An assumption that `clause` holds, or `None` if it holds anyway.
    pub(super) fn assumption(&mut self, clause: &[Lit]) -> Option<Assumption> {
        let open = self.open_literals(clause)?;
        Some(self.selector(&open, Urgency::Selector))
    }

    /// An assumption that all of `parts` hold.
    pub(super) fn bundle(&mut self, parts: &[Assumption]) -> Option<Assumption> {
        let package = (!parts.is_empty()).then(|| self.package(Role::Switch))?;
        for &part in parts {
            self.turn_on(package, Values::one(0), part);
        }
        self.touched.push(package);
        Some(Assumption {
            package,
            versions: 1,
        })
    }

    fn is_refuted(&self, assumption: Assumption) -> bool {
        let term = self.term(assumption.package);
        assumption.versions == 0
            || matches!(term, Some(Term::Negative(no)) if Values::below(assumption.versions).within(no))
    }

    /// The package whose version 1 needs all of `assumptions`.
    fn query_for(&mut self, assumptions: &[Assumption]) -> Package {
        if let Some((query, assumed)) = &self.query {
            if assumed == assumptions {
                return *query;
            }
            self.state.add_no_versions(*query, Values::one(1));
            self.touched.push(*query);
        }
        let query = self.package(Role::Switch);
        self.need(query, Values::below(2));
        self.query_parts = FxHashSet::from_iter([query]);
        let mut parts = assumptions.to_vec();
        if assumptions.len() > WIDEST_QUERY {
            let groups = assumptions.chunks(assumptions.len().isqrt());
            parts = groups.filter_map(|group| self.bundle(group)).collect();
            self.query_parts.extend(parts.iter().map(|it| it.package));
        }
        for part in parts {
            self.turn_on(query, Values::one(1), part);
        }
        self.query = Some((query, assumptions.to_vec()));
        self.blamed.clear();
        query
    }

    /// Looks for a model in which `assumptions` hold.
    pub(super) fn search(
        &mut self,
        formula: &Formula,
        assumptions: &[Assumption],
        stop: &dyn Fn() -> bool,
    ) -> Result<Outcome, Interrupted> {
        self.rewind();
        self.patient_until = self.conflicts + PATIENCE;
        let query = self.query_for(assumptions);
        loop {
            if stop() {
                return Err(Interrupted);
            }
            match self.descend(formula, query) {
                Err(Contradiction) => return Ok(Outcome::Core(Vec::new())),
                Ok(Descent::Refuted) => return Ok(Outcome::Core(self.core(assumptions))),
                Ok(Descent::Backjumped) if self.conflicts == self.patient_until => self.rewind(),
                Ok(Descent::Backjumped | Descent::Paused) => {}
                Ok(Descent::Complete) => return Ok(Outcome::Model),
            }
        }
    }

    /// The value of `var` in the model that the last search found.
    fn value(&self, var: Var) -> u32 {
        self.values(var).iter().next().unwrap_or(0)
    }

    /// Makes the model that the last search found the formula's working model.
    pub(super) fn hand_over(&self, formula: &mut Formula) {
        for var in (0..self.variables.len() as u32).map(Var) {
            formula.assign(var, self.value(var));
        }
        formula.mark_sound();
    }

    fn core(&self, assumptions: &[Assumption]) -> Vec<Assumption> {
        let assumptions = assumptions.iter().copied();
        match assumptions
            .clone()
            .find(|&assumption| self.is_refuted(assumption))
        {
            Some(alone) => vec![alone],
            None => assumptions
                .filter(|each| self.blamed.contains(&each.package))
                .collect(),
        }
    }

    fn decide(&mut self, package: Package, value: u32) -> Result<bool, Contradiction> {
        self.state.partial_solution.add_decision(package, value);
        self.propagate(package)
    }

    /// Decides for a while, until all that is left can be 0, or until a conflict undoes decisions.
    fn descend(&mut self, formula: &Formula, query: Package) -> Result<Descent, Contradiction> {
        self.settle()?;
        let choices = narrowed(&Values::below(2), self.term(query));
        if !choices.has(1) {
            return Ok(Descent::Refuted);
        }
        if choices.has(0) && self.decide(query, 1)? {
            return Ok(Descent::Backjumped);
        }
        for _ in 0..DECISIONS_AT_A_TIME {
            let Some((package, values)) = self.most_urgent(formula) else {
                return Ok(Descent::Complete);
            };
            if let Some(value) = self.choice(formula, package, &values)
                && self.decide(package, value)?
            {
                return Ok(Descent::Backjumped);
            }
        }
        Ok(Descent::Paused)
    }

    /// The next package that may have to be decided, with the values that it has left.
    fn most_urgent(&mut self, formula: &Formula) -> Option<(Package, Values)> {
        let (roles, numbers) = (&self.roles, &self.state.package_store);
        let is_patient = self.conflicts < self.patient_until;
        let usual = |package: Package, values: &Values| match &roles[numbers[package] as usize] {
            _ if values.is_single() => Urgency::None,
            Role::Variable(var) => match &formula.variables[var.index()] {
                it if values.has(0) && it.is_shunned && is_patient => match self.steers_first {
                    true => Urgency::Steering(0),
                    false => Urgency::Shunned,
                },
                it if values.has(0) && it.wanted_when.is_none() => Urgency::None,
                it if it.group == Group::UNWATCHED => Urgency::Helper,
                _ => Urgency::Choice,
            },
            Role::Selector { idle, urgency, .. } if values.avoids(idle) => *urgency,
            _ => Urgency::None,
        };
        let urgency = |package: Package, values: &Values| match usual(package, values) {
            kept @ (Urgency::None | Urgency::Shunned) => kept,
            kept @ Urgency::Steering(_) if is_patient => kept,
            usual => match self.last_conflicts.get(&package) {
                Some(&conflict) => Urgency::Conflicted(conflict),
                None => usual.min(Urgency::Conflicted(0)),
            },
        };
        let is_shunned = |package: Package| {
            matches!(roles[numbers[package] as usize],
                Role::Variable(var) if formula.variables[var.index()].is_shunned)
        };
        loop {
            let solution = &mut self.state.partial_solution;
            let (package, values) = solution.pick_highest_priority_pkg(urgency)?;
            if urgency(package, values) != Urgency::None {
                return Some((package, values.clone()));
            }
            // PubGrub still has such a one at the urgency that it had while the search was patient.
            if !is_shunned(package) {
                return None;
            }
        }
    }

    /// The value to try for `package`, unless it needs no decision after all.
    fn choice(&self, formula: &Formula, package: Package, values: &Values) -> Option<u32> {
        let is_certain = |it: &Lit| self.values(it.var).within(&it.values);
        match &self.roles[self.state.package_store[package] as usize] {
            Role::Variable(var) if values.has(0) && formula.variables[var.index()].is_shunned => {
                Some(0)
            }
            Role::Variable(var) if values.has(0) => {
                let condition = formula.variables[var.index()].wanted_when.as_ref()?;
                is_certain(condition).then_some(1)
            }
            Role::Variable(var) => formula.variables[var.index()].best_of(values),
            Role::Selector { literals, .. } => {
                let is_met = literals.iter().any(is_certain);
                values.iter().next().filter(|_| !is_met)
            }
            Role::Switch => None,
        }
    }
}

/// What `term` leaves of `all`.
fn narrowed(all: &Values, term: Option<&Term<Values>>) -> Values {
    match term {
        Some(Term::Positive(values)) => values.clone(),
        Some(Term::Negative(values)) => all.without(values),
        None => all.clone(),
    }
}

enum Descent {
    Complete,
    Paused,
    Backjumped,
    Refuted,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sat::Cause;

    #[test]
    fn a_search_that_loses_its_patience_still_meets_every_clause() {
        let mut formula = Formula::new(0);
        let [trap, exit, shunned] = [(); 3].map(|()| formula.boolean(Group::UNWATCHED));
        formula.shun(shunned.var);
        // The trap steers seven to six chairs, which takes many conflicts to refute.
        let sits = [(); 7].map(|()| [(); 6].map(|()| formula.boolean(Group::UNWATCHED)));
        for (position, own) in sits.iter().enumerate() {
            formula.steer(std::slice::from_ref(&trap), own, Cause::DEFINITION);
            for (a, b) in sits[..position].iter().flat_map(|it| it.iter().zip(own)) {
                formula.forbid(&[a.clone(), b.clone()], Cause::DEFINITION);
            }
        }
        formula.steer(&[], &[trap, exit], Cause::DEFINITION);
        let mut engine = Engine::new();
        engine.steers_first = true;
        assert!(engine.declare(&formula).is_ok());
        for clause in &formula.clauses {
            assert!(engine.add(&formula, clause).is_ok());
        }
        let outcome = engine.search(&formula, &[], &|| false);
        assert!(matches!(outcome, Ok(Outcome::Model)));
        assert!(engine.conflicts >= PATIENCE, "{}", engine.conflicts);
        engine.hand_over(&mut formula);
        assert!(formula.meets_every_clause());
    }
}
