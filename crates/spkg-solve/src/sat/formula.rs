//! Variables, clauses and costs as plain data, with a working model kept beside them.

use std::ops::{Not, Range};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::values::Values;

/// A variable over `0..size`. By convention 0 is "absent" or "false".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Var(pub(super) u32);

impl Var {
    /// Always 0. It carries the constant literals.
    const CONSTANT: Self = Self(0);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// "The variable takes one of these values."
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lit {
    pub(super) var: Var,
    pub(super) values: Values,
}

impl Lit {
    pub(crate) const TRUE: Self = Self {
        var: Var::CONSTANT,
        values: Values::ALL,
    };
    pub(crate) const FALSE: Self = Self {
        var: Var::CONSTANT,
        values: Values::NONE,
    };

    pub(crate) fn constant(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    pub(crate) fn is_about(&self, var: Var) -> bool {
        self.var == var
    }

    pub(crate) fn is_true(&self) -> bool {
        self.var == Var::CONSTANT && self.values.has(0)
    }

    pub(crate) fn is_false(&self) -> bool {
        self.var == Var::CONSTANT && !self.values.has(0)
    }
}

impl Not for &Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        Lit {
            var: self.var,
            values: self.values.others(),
        }
    }
}

/// Literals that all hold.
pub(crate) type Conjunction = SmallVec<[Lit; 3]>;

/// The fact that a clause states, for explanations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Cause(pub(crate) u32);

impl Cause {
    /// A clause that only defines variables, and so is never to blame.
    pub(crate) const DEFINITION: Self = Self(u32::MAX);
}

/// Variables that are watched together for changes in the working model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Group(u32);

impl Group {
    pub(crate) const UNWATCHED: Self = Self(0);
}

/// When `guard` holds, a model pays `weights[value of var]`.
#[derive(Clone, Debug)]
pub(crate) struct Cost {
    pub(crate) guard: Conjunction,
    pub(crate) var: Var,
    pub(crate) weights: Rc<[u32]>,
}

impl Cost {
    /// Pays `weight` when `guard` holds.
    pub(crate) fn flat(guard: Conjunction, weight: u32) -> Self {
        Self {
            guard,
            var: Var::CONSTANT,
            weights: Rc::new([weight]),
        }
    }
}

pub(super) struct Variable {
    /// The values not yet ruled out for good.
    pub(super) possible: Values,
    /// Those of them that the engine has not refuted. No clause is simplified by this.
    pub(super) unrefuted: Values,
    /// Values to try, best first. Without it, the lowest is the best.
    order: Option<Rc<[u32]>>,
    /// While this holds, the search prefers any other value to 0.
    pub(super) wanted_when: Option<Lit>,
    /// Whether the search tries 0 for it before any other choice.
    pub(super) is_shunned: bool,
    pub(super) group: Group,
}

impl Variable {
    /// The best of `values`.
    pub(super) fn best_of(&self, values: &Values) -> Option<u32> {
        let ordered = self.order.iter().flat_map(|order| order.iter().copied());
        ordered
            .chain(values.iter())
            .find(|&value| values.has(value))
    }
}

pub(super) struct Clause {
    literals: Range<u32>,
    pub(super) cause: Cause,
    /// Whether the search meets it before it makes any other choice.
    pub(super) steers: bool,
}

/// A growing set of clauses, and a value for each variable.
///
/// The values are the engine's last model. A new clause that they violate marks them
/// [broken](Self::is_broken) and patches them, so that the caller can keep looking ahead on a
/// plausible guess before it pays for another search.
pub(crate) struct Formula {
    pub(super) variables: Vec<Variable>,
    pub(super) clauses: Vec<Clause>,
    /// Costs that the optimiser has not taken yet, by level.
    pub(super) costs: Vec<Vec<Cost>>,
    /// Literals for the optimiser to try to refute.
    pub(super) doubts: Vec<Lit>,
    literals: Vec<Lit>,
    gates: FxHashMap<Conjunction, Lit>,
    model: Vec<u32>,
    broken: bool,
    models: u64,
    changed_at: Vec<u64>,
    clock: u64,
}

impl Formula {
    pub(crate) fn new(levels: usize) -> Self {
        let mut formula = Self {
            variables: Vec::new(),
            clauses: Vec::new(),
            costs: vec![Vec::new(); levels],
            doubts: Vec::new(),
            literals: Vec::new(),
            gates: FxHashMap::default(),
            model: Vec::new(),
            broken: false,
            models: 0,
            changed_at: vec![0],
            clock: 1,
        };
        formula.variable(1, Group::UNWATCHED);
        formula
    }

    pub(crate) fn group(&mut self) -> Group {
        self.changed_at.push(0);
        Group(self.changed_at.len() as u32 - 1)
    }

    /// A variable over `0..size`, which starts at 0.
    pub(crate) fn variable(&mut self, size: usize, group: Group) -> Var {
        let possible = Values::below(size as u32);
        self.variables.push(Variable {
            unrefuted: possible.clone(),
            possible,
            order: None,
            wanted_when: None,
            is_shunned: false,
            group,
        });
        self.model.push(0);
        Var(self.variables.len() as u32 - 1)
    }

    /// A new variable of two values, as the literal "it is true".
    pub(crate) fn boolean(&mut self, group: Group) -> Lit {
        Lit {
            var: self.variable(2, group),
            values: Values::one(1),
        }
    }

    /// Makes the search try `order` first, whenever `var` cannot be 0.
    pub(crate) fn prefer(&mut self, var: Var, order: Rc<[u32]>) {
        self.variables[var.index()].order = Some(order);
    }

    /// Makes the search try a Boolean as true while `condition` holds.
    pub(crate) fn want(&mut self, boolean: &Lit, condition: Lit) {
        self.variables[boolean.var.index()].wanted_when = Some(condition);
    }

    /// Makes the search keep `var` at 0 for as long as any other choice can give way.
    pub(crate) fn shun(&mut self, var: Var) {
        self.variables[var.index()].is_shunned = true;
    }

    /// The values of `var` that are not ruled out for good.
    pub(crate) fn possible(&self, var: Var) -> &Values {
        &self.variables[var.index()].possible
    }

    /// The literal "`var` is among `values`", as a constant where that is settled.
    pub(crate) fn among(&self, var: Var, values: Values) -> Lit {
        let possible = self.possible(var);
        if possible.within(&values) {
            Lit::TRUE
        } else if possible.avoids(&values) {
            Lit::FALSE
        } else {
            Lit { var, values }
        }
    }

    pub(crate) fn equals(&self, var: Var, value: u32) -> Lit {
        self.among(var, Values::one(value))
    }

    pub(crate) fn nonzero(&self, var: Var) -> Lit {
        !&self.equals(var, 0)
    }

    /// `literal`, as a constant where that is settled.
    pub(crate) fn settled(&self, literal: &Lit) -> Lit {
        self.among(literal.var, literal.values.clone())
    }

    /// Asks for a search of its own to find out whether the clauses rule out `literal`.
    pub(crate) fn doubt(&mut self, literal: Lit) {
        self.doubts.push(literal);
    }

    /// Whether the clauses are known to rule out `literal`.
    pub(crate) fn is_refuted(&self, literal: &Lit) -> bool {
        let variable = &self.variables[literal.var.index()];
        variable.unrefuted.avoids(&literal.values)
    }

    pub(crate) fn value(&self, var: Var) -> u32 {
        self.model[var.index()]
    }

    pub(crate) fn holds(&self, literal: &Lit) -> bool {
        literal.values.has(self.value(literal.var))
    }

    pub(crate) fn all_hold(&self, literals: &[Lit]) -> bool {
        literals.iter().all(|literal| self.holds(literal))
    }

    /// Sets a value in the working model. Only a variable in no clause yet may be set freely.
    pub(crate) fn assign(&mut self, var: Var, value: u32) {
        if std::mem::replace(&mut self.model[var.index()], value) != value {
            self.clock += 1;
            self.changed_at[self.variables[var.index()].group.0 as usize] = self.clock;
        }
    }

    /// Makes `literal` hold in the working model, with the best value that does.
    pub(crate) fn assume(&mut self, literal: &Lit) {
        let variable = &self.variables[literal.var.index()];
        if !self.holds(literal)
            && let Some(value) = variable.best_of(&variable.possible.and(&literal.values))
        {
            self.assign(literal.var, value);
        }
    }

    /// Like [`assume`](Self::assume), for a new variable that only spells out what has held so far.
    /// That is no change to its group.
    pub(crate) fn start_with(&mut self, literal: &Lit) {
        if let Some(value) = self
            .possible(literal.var)
            .and(&literal.values)
            .iter()
            .next()
        {
            self.model[literal.var.index()] = value;
        }
    }

    /// A time that every later change to the working model exceeds.
    pub(crate) fn now(&self) -> u64 {
        self.clock
    }

    pub(crate) fn changed_since(&self, group: Group, time: u64) -> bool {
        self.changed_at[group.0 as usize] > time
    }

    /// Whether the working model may violate a clause.
    pub(crate) fn is_broken(&self) -> bool {
        self.broken
    }

    pub(super) fn meets_every_clause(&self) -> bool {
        let is_met = |clause| self.literals(clause).iter().any(|it| self.holds(it));
        self.clauses.iter().all(is_met)
    }

    pub(super) fn mark_sound(&mut self) {
        self.broken = false;
        self.models += 1;
    }

    /// How many models the search has left here.
    pub(crate) fn models(&self) -> u64 {
        self.models
    }

    pub(super) fn literals(&self, clause: &Clause) -> &[Lit] {
        &self.literals[clause.literals.start as usize..clause.literals.end as usize]
    }

    /// Stores "if all of `guard`, then one of `options`". Returns whether the model violates it.
    fn store(&mut self, guard: &[Lit], options: &[Lit], cause: Cause) -> bool {
        let Some(clause) =
            self.disjunction(guard.iter().map(Not::not).chain(options.iter().cloned()))
        else {
            return false;
        };
        let violated = !clause.iter().any(|literal| self.holds(literal));
        let start = self.literals.len() as u32;
        self.literals.extend(clause);
        self.clauses.push(Clause {
            literals: start..self.literals.len() as u32,
            cause,
            steers: false,
        });
        violated
    }

    /// One literal for each variable and no constants, or `None` if the disjunction always holds.
    pub(super) fn disjunction(&self, literals: impl Iterator<Item = Lit>) -> Option<Conjunction> {
        let mut merged = Conjunction::new();
        for literal in literals {
            let possible = self.possible(literal.var);
            if possible.avoids(&literal.values) {
                continue;
            }
            let at = merged.iter().position(|other| other.var == literal.var);
            let at = at.unwrap_or_else(|| {
                merged.push(Lit {
                    var: literal.var,
                    values: Values::NONE,
                });
                merged.len() - 1
            });
            merged[at].values = merged[at].values.or(&literal.values);
            if possible.within(&merged[at].values) {
                return None;
            }
        }
        Some(merged)
    }

    /// If all of `guard` hold, one of `options` does.
    pub(crate) fn require_any(&mut self, guard: &[Lit], options: &[Lit], cause: Cause) {
        if self.store(guard, options, cause) {
            self.broken = true;
            if let Some(option) = options.iter().find(|option| !option.is_false()) {
                self.assume(option);
            }
        }
    }

    /// Like [`require_any`](Self::require_any), for options that the search would not take by
    /// itself. It takes the first that it can, before the usual choices have ruled that out.
    pub(crate) fn steer(&mut self, guard: &[Lit], options: &[Lit], cause: Cause) {
        let stored = self.clauses.len();
        self.require_any(guard, options, cause);
        if let Some(clause) = self.clauses.get_mut(stored) {
            clause.steers = true;
        }
    }

    /// If all of `guard` hold, so does `consequence`.
    pub(crate) fn require(&mut self, guard: &[Lit], consequence: Lit, cause: Cause) {
        self.require_any(guard, &[consequence], cause);
    }

    /// Not all of `guard` hold.
    pub(crate) fn forbid(&mut self, guard: &[Lit], cause: Cause) {
        self.require_any(guard, &[], cause);
    }

    /// Like [`require`](Self::require), where making `consequence` true can violate no clause.
    pub(crate) fn define(&mut self, guard: &[Lit], consequence: Lit) {
        if self.store(guard, std::slice::from_ref(&consequence), Cause::DEFINITION) {
            self.assume(&consequence);
        }
    }

    /// A literal that holds exactly when all of `literals` do.
    pub(crate) fn all(&mut self, literals: &[Lit]) -> Lit {
        !&self.any_of(literals.iter().map(Not::not))
    }

    /// A literal that holds exactly when one of `literals` does.
    pub(crate) fn any(&mut self, literals: &[Lit]) -> Lit {
        self.any_of(literals.iter().cloned())
    }

    fn any_of(&mut self, literals: impl Iterator<Item = Lit>) -> Lit {
        let Some(inputs) = self.disjunction(literals) else {
            return Lit::TRUE;
        };
        if inputs.len() < 2 {
            return inputs.into_iter().next().unwrap_or(Lit::FALSE);
        }
        if let Some(gate) = self.gates.get(&inputs) {
            return gate.clone();
        }
        // The gate's variable is 0 while those of its inputs are, so that the search can ignore it.
        let mut gate = self.boolean(Group::UNWATCHED);
        if inputs.iter().any(|input| input.values.has(0)) {
            self.assume(&gate);
            gate = !&gate;
        }
        for input in &inputs {
            self.define(std::slice::from_ref(input), gate.clone());
        }
        self.store(std::slice::from_ref(&gate), &inputs, Cause::DEFINITION);
        self.gates.insert(inputs, gate.clone());
        gate
    }

    /// Adds `cost` to the sum that is minimised at `level`.
    pub(crate) fn charge(&mut self, level: usize, cost: Cost) {
        if !cost.guard.iter().any(Lit::is_false) {
            self.costs[level].push(cost);
        }
    }
}
