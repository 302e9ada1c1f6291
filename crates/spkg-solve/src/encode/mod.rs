//! Spack's rules as clauses, stated only as far as candidate graphs run into them.
//!
//! A package has a few copies, its nodes. A node is one variable: absent, built at a version,
//! or one of the package's concrete specs. Its variants, target and compilers become variables
//! when a clause first needs them, and have their defaults until then.
//!
//! Each model is walked from the roots. A directive whose condition may hold on a reached node is
//! turned into clauses, once. When a walk adds nothing that the model violates, the checks that
//! concern the whole graph run, and each violation adds a clause of its own.
//!
//! `graph` has the nodes and their edges, `variants` their variants, `check` the rules about the
//! whole graph, `reach` the ways to what a graph lacks, and `cost` the criteria. `terms` has the
//! words that they share, and docs/concretizer.md defines them.

mod check;
mod cost;
mod graph;
mod reach;
mod terms;
mod variants;

use std::rc::Rc;
use std::sync::Arc;

use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{ConcreteSpec, Name, Spec};
use typed_arena::Arena;

use self::check::Checks;
use self::cost::CostState;
use self::graph::GraphState;
use self::reach::Reach;
pub(crate) use self::terms::{Fact, RequestPart, Rule, RuleKind, VariantLimit, listed};
pub use self::terms::{allows, is_automatic};
use self::variants::Variants;
use crate::criteria::LEVELS;
use crate::sat::{Cause, Formula, Theory};
use crate::{CatalogError, Problem};

/// Keeps what the encoder reads or derives in place, so that it can be borrowed freely.
#[derive(Default)]
pub(crate) struct Storage {
    recipes: Arena<Arc<Recipe>>,
    concretes: Arena<ConcreteSpec>,
    dependencies: Arena<Dependency>,
    names: Arena<Name>,
    rules: Arena<Rule>,
    specs: Arena<Spec>,
}

/// What an abandoned attempt found out too late, for the next one to know from the start.
#[derive(Clone, Default)]
pub(crate) struct Foresight {
    /// Packages whose directives may propagate a variant.
    packages: Vec<Name>,
    /// Values of variants that take any: package, variant, value.
    values: Vec<[Name; 3]>,
}

impl Foresight {
    fn size(&self) -> usize {
        self.packages.len() + self.values.len()
    }
}

/// Why the encoder cannot go on with its formula.
pub(crate) enum Stop {
    Catalog(CatalogError),
    /// A clause was written as if all were known that bears on it, and more has turned up.
    Restart(Foresight),
    Fault(&'static str),
}

/// The formula for one attempt at a solve. Each subject has a folder, and a field for its state.
pub(crate) struct Encoder<'a> {
    problem: Problem<'a>,
    specs: &'a [Spec],
    storage: &'a Storage,
    foresight: Foresight,
    /// Its size at the start.
    foreseen: usize,
    formula: Formula,
    facts: Vec<Fact<'a>>,
    graph: GraphState<'a>,
    variants: Variants<'a>,
    checks: Checks<'a>,
    reach: Reach<'a>,
    cost: CostState,
    failure: Option<Stop>,
    outdated: bool,
}

impl<'a> Encoder<'a> {
    /// States `specs` as roots. If they are `optional`, at least one and as many as possible hold.
    pub(crate) fn new(
        problem: Problem<'a>,
        specs: &'a [Spec],
        optional: bool,
        storage: &'a Storage,
        foresight: Foresight,
    ) -> Self {
        let mut encoder = Self {
            problem,
            storage,
            foreseen: foresight.size(),
            foresight,
            formula: Formula::new(LEVELS),
            facts: Vec::new(),
            specs,
            graph: GraphState::new(&problem, specs, storage),
            variants: Variants::default(),
            checks: Checks::default(),
            reach: Reach::default(),
            cost: CostState::default(),
            failure: None,
            outdated: false,
        };
        encoder.find_compilers();
        encoder.state_requests(optional);
        let foreseen = encoder.foresight.packages.clone();
        for name in &*storage.names.alloc_extend(foreseen) {
            if let Some(package) = encoder.package(name) {
                encoder.state_propagations(package);
            }
        }
        encoder
    }

    fn cause(&mut self, fact: Fact<'a>) -> Cause {
        self.facts.push(fact);
        Cause(self.facts.len() as u32 - 1)
    }

    pub(crate) fn fact(&self, cause: Cause) -> &Fact<'a> {
        &self.facts[cause.0 as usize]
    }

    fn fail(&mut self, failure: Stop) {
        self.failure.get_or_insert(failure);
    }

    /// Reports what went wrong since the last call. Rules are written on past a failure, so that
    /// none of them has to pass it up.
    fn status(&mut self) -> Result<(), Stop> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        if !self.outdated {
            return Ok(());
        }
        let mut foresight = self.foresight.clone();
        for package in self
            .graph
            .packages
            .iter()
            .filter(|it| !it.copies.is_empty())
        {
            if !foresight.packages.contains(&package.recipe.name) {
                foresight.packages.push(package.recipe.name.clone());
            }
        }
        // With nothing new to know, the next attempt would only repeat this one.
        if foresight.size() == self.foreseen {
            return Err(Stop::Fault("a restart would teach it nothing"));
        }
        Err(Stop::Restart(foresight))
    }
}

impl Theory for Encoder<'_> {
    type Stop = Stop;

    fn formula(&mut self) -> &mut Formula {
        &mut self.formula
    }

    fn refine(&mut self) -> Result<(), Stop> {
        loop {
            self.graph.working = Rc::new(self.walk(&[]));
            let links = self.link_count();
            self.check_graph();
            // A check may state a directive ahead of its time, which the next walk must see.
            if self.formula.is_broken() || self.link_count() == links {
                return self.status();
            }
        }
    }

    fn price(&mut self, level: usize) -> Result<(), Stop> {
        self.price_level(level);
        self.status()
    }
}
