//! Drives PubGrub's state by hand: clauses in, a model or a core out.
//!
//! PubGrub takes only "these versions of A need those versions of B". Every variable is a package
//! that the root needs, so a clause of two literals is one such dependency. A longer clause gets a
//! selector package that is never decided: failing the first literal needs the selector, and each
//! of its versions needs one of the other literals.

use std::convert::Infallible;

use pubgrub::{Dependencies, DependencyProvider, Id, PackageResolutionStatistics, State, Term};
use rustc_hash::FxHashSet;

use super::formula::{Formula, Group, Lit, Var};
use super::values::Values;

/// Names PubGrub's types. The engine feeds the state itself, so no method is ever asked.
struct Types;

impl DependencyProvider for Types {
    type P = u32;
    type V = u32;
    type VS = Values;
    type M = &'static str;
    type Priority = u8;
    type Err = Infallible;

    fn prioritize(&self, _: &u32, _: &Values, _: &PackageResolutionStatistics) -> u8 {
        0
    }

    fn choose_version(&self, _: &u32, values: &Values) -> Result<Option<u32>, Infallible> {
        Ok(values.iter().next())
    }

    fn get_dependencies(
        &self,
        _: &u32,
        _: &u32,
    ) -> Result<Dependencies<u32, Values, &'static str>, Infallible> {
        Ok(Dependencies::Available(Default::default()))
    }
}

type Package = Id<u32>;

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
    /// The formula's working model satisfies the clauses and the assumptions.
    Model,
    /// These assumptions cannot all hold. With none, the clauses themselves cannot.
    Core(Vec<Assumption>),
}

pub(super) struct Engine {
    state: State<Types>,
    packages: u32,
    /// The package of each variable.
    variables: Vec<Package>,
    /// Packages with new incompatibilities that have not been propagated.
    touched: Vec<Package>,
    /// The package whose decision turns on the last search's assumptions.
    query: Option<(Package, Vec<Assumption>)>,
    /// The assumptions that conflict resolution traced back to the query.
    blamed: FxHashSet<Package>,
    pub(super) conflicts: u64,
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
            packages: 1,
            variables: Vec::new(),
            touched: Vec::new(),
            query: None,
            blamed: FxHashSet::default(),
            conflicts: 0,
        }
    }

    fn package(&mut self) -> Package {
        self.packages += 1;
        self.state.package_store.alloc(self.packages - 1)
    }

    /// A package that always has one of `values`.
    fn needed_package(&mut self, values: Values) -> Package {
        let package = self.package();
        self.state
            .add_dependency(self.state.root_package, Values::one(0), (package, values));
        self.touched.push(package);
        package
    }

    fn domain(&self, package: Package) -> Option<&Values> {
        match self
            .state
            .partial_solution
            .term_intersection_for_package(package)?
        {
            Term::Positive(values) => Some(values),
            Term::Negative(_) => None,
        }
    }

    /// The values that `var` can still take in the partial solution.
    pub(super) fn values(&self, var: Var) -> Option<&Values> {
        self.domain(*self.variables.get(var.index())?)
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
        let query = self.query.as_ref().map(|(query, _)| *query);
        let mut conflicted = false;
        for (pivot, step) in steps {
            conflicted = true;
            if self
                .state
                .conflict_packages(&step)
                .any(|package| Some(package) == query)
            {
                self.blamed.insert(pivot);
            }
        }
        self.conflicts += u64::from(conflicted);
        Ok(conflicted)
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
        for variable in &formula.variables[self.variables.len()..] {
            let package = self.needed_package(variable.possible.clone());
            self.variables.push(package);
        }
        self.settle()
    }

    /// The literals that can still hold, each with the values that fail it; `None` if one must.
    fn open_literals(&self, clause: &[Lit]) -> Option<Vec<(Package, Values, Values)>> {
        let mut open = Vec::with_capacity(clause.len());
        for literal in clause {
            let package = self.variables[literal.var.index()];
            let domain = self.domain(package)?;
            if domain.within(&literal.values) {
                return None;
            }
            if !domain.avoids(&literal.values) {
                open.push((
                    package,
                    domain.and(&literal.values),
                    domain.without(&literal.values),
                ));
            }
        }
        Some(open)
    }

    /// A package whose every version needs one of `literals`.
    fn selector(&mut self, literals: Vec<(Package, Values, Values)>) -> Assumption {
        let package = self.package();
        let versions = literals.len() as u32;
        for (version, (needed, values, _)) in (0..).zip(literals) {
            self.state
                .add_dependency(package, Values::one(version), (needed, values));
        }
        Assumption { package, versions }
    }

    fn turn_on(&mut self, package: Package, values: Values, assumption: Assumption) {
        let needed = (assumption.package, Values::below(assumption.versions));
        self.state.add_dependency(package, values, needed);
    }

    pub(super) fn add_clause(&mut self, clause: &[Lit]) -> Result<(), Contradiction> {
        let Some(mut open) = self.open_literals(clause) else {
            return Ok(());
        };
        if open.is_empty() {
            return Err(Contradiction);
        }
        let (package, _, failing) = open.remove(0);
        // Each open literal can go either way, so only a clause of one has a consequence yet.
        match open.as_slice() {
            [] => {
                self.state.add_no_versions(package, failing);
                self.propagate(package)?;
            }
            [(other, values, _)] => {
                self.state
                    .add_dependency(package, failing, (*other, values.clone()));
            }
            _ => {
                let selector = self.selector(open);
                self.turn_on(package, failing, selector);
            }
        }
        Ok(())
    }

    /// An assumption that `clause` holds, or `None` if it holds anyway.
    pub(super) fn assumption(&mut self, clause: &[Lit]) -> Option<Assumption> {
        let open = self.open_literals(clause)?;
        Some(self.selector(open))
    }

    /// An assumption that all of `parts` hold.
    pub(super) fn bundle(&mut self, parts: &[Assumption]) -> Option<Assumption> {
        let package = (!parts.is_empty()).then(|| self.package())?;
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
        let term = self
            .state
            .partial_solution
            .term_intersection_for_package(assumption.package);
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
        let query = self.needed_package(Values::below(2));
        for &assumption in assumptions {
            self.turn_on(query, Values::one(1), assumption);
        }
        self.query = Some((query, assumptions.to_vec()));
        self.blamed.clear();
        query
    }

    /// Looks for a model in which `assumptions` hold, and leaves it in the formula.
    pub(super) fn search(
        &mut self,
        formula: &mut Formula,
        assumptions: &[Assumption],
        stop: &dyn Fn() -> bool,
    ) -> Result<Outcome, Interrupted> {
        self.rewind();
        let query = self.query_for(assumptions);
        let mut open = None;
        loop {
            if stop() {
                return Err(Interrupted);
            }
            match self.descend(formula, query, &mut open) {
                Err(Contradiction) => return Ok(Outcome::Core(Vec::new())),
                Ok(Descent::Refuted) => return Ok(Outcome::Core(self.core(assumptions))),
                Ok(Descent::Backjumped) => {}
                Ok(Descent::Complete) => break,
            }
        }
        for var in (0..self.variables.len() as u32).map(Var) {
            if let Some(value) = self.values(var).and_then(|values| values.iter().next()) {
                formula.assign(var, value);
            }
        }
        formula.mark_sound();
        Ok(Outcome::Model)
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

    /// Decides until every variable has one value or a conflict undoes decisions.
    ///
    /// `open` caches the variables that the root leaves undecided.
    fn descend(
        &mut self,
        formula: &Formula,
        query: Package,
        open: &mut Option<Vec<Var>>,
    ) -> Result<Descent, Contradiction> {
        self.settle()?;
        let Some(choices) = self.domain(query).filter(|choices| choices.has(1)) else {
            return Ok(Descent::Refuted);
        };
        let undecided = choices.has(0);
        let open = open.get_or_insert_with(|| {
            let variables = (0..self.variables.len() as u32).map(Var);
            let mut open: Vec<_> = variables
                .filter(|&var| !formula.possible(var).is_single())
                .collect();
            // Helpers follow from the real choices. Deciding one first would dictate those.
            open.sort_by_key(|var| match formula.variables[var.index()].group {
                Group::FIRST => 0,
                Group::UNWATCHED => 2,
                _ => 1,
            });
            open
        });
        if undecided && self.decide(query, 1)? {
            return Ok(Descent::Backjumped);
        }
        // What must be there is chosen before anything is ruled absent: the other way round, an
        // absent package would push its dependents off their defaults.
        let mut waiting = open.clone();
        let mut only_needed = true;
        while !waiting.is_empty() {
            let mut postponed = Vec::new();
            for &var in &waiting {
                let Some(value) = self.choice(formula, var) else {
                    continue;
                };
                if value == 0 && only_needed {
                    postponed.push(var);
                } else if self.decide(self.variables[var.index()], value)? {
                    return Ok(Descent::Backjumped);
                }
            }
            only_needed = postponed.len() < waiting.len();
            waiting = postponed;
        }
        Ok(Descent::Complete)
    }

    /// The value to try for `var`, unless it has only one left.
    fn choice(&self, formula: &Formula, var: Var) -> Option<u32> {
        let values = self.values(var).filter(|values| !values.is_single())?;
        let variable = &formula.variables[var.index()];
        if !values.has(0) {
            return variable.best_of(values);
        }
        let certain = |it: &Lit| {
            self.values(it.var)
                .is_some_and(|now| now.within(&it.values))
        };
        Some(u32::from(
            variable.wanted_when.as_ref().is_some_and(certain),
        ))
    }
}

enum Descent {
    Complete,
    Backjumped,
    Refuted,
}
