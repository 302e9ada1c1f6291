//! Spack's rules as clauses, stated only as far as candidate graphs run into them.
//!
//! A package has a few copies, the [`Node`]s. A node is one variable: absent, built at a version,
//! or one of the package's concrete specs. Its variants, target and compilers become variables
//! when a clause first needs them, and have their defaults until then.
//!
//! Each model is walked from the roots. A directive whose condition may hold on a reached node is
//! turned into clauses, once. When a walk adds nothing that the model violates, the checks that
//! concern the whole graph run, and each violation adds a clause of its own.

mod arch;
mod check;
mod compilers;
mod concrete;
mod condition;
mod copies;
mod evaluate;
mod extract;
mod fact;
mod flags;
mod impose;
mod node;
mod package;
mod penalties;
mod price;
mod reach;
mod request;
mod requirements;
mod rocm;
mod runtimes;
mod setters;
mod variants;
mod virtuals;
mod waivers;
mod walk;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{ConcreteSpec, Name, Spec, Target};
use typed_arena::Arena;

pub(crate) use self::fact::{Fact, RequestPart, VariantLimit};
pub use self::flags::is_automatic;
pub(crate) use self::requirements::{Rule, RuleKind};
pub use self::variants::allows;
pub(crate) use self::variants::listed;
use self::{
    check::Checks,
    compilers::Compilers,
    node::{Node, NodeId},
    package::{Package, PackageId},
    price::Progress,
    reach::Reach,
    request::Request,
    runtimes::Runtimes,
    setters::Setters,
    variants::Variant,
    virtuals::{Virtual, VirtualId},
    walk::Graph,
};
use crate::criteria::LEVELS;
use crate::sat::{Cause, Formula, Theory};
use crate::{CatalogError, Problem, targets};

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

pub(crate) struct Encoder<'a> {
    problem: Problem<'a>,
    storage: &'a Storage,
    foresight: Foresight,
    /// Its size at the start.
    foreseen: usize,
    formula: Formula,
    facts: Vec<Fact<'a>>,
    specs: &'a [Spec],
    requests: Vec<Request<'a>>,
    /// The values that requests give variants: package, variant, values.
    requested: Vec<(&'a str, &'a str, &'a [Name])>,
    packages: Vec<Package<'a>>,
    package_ids: FxHashMap<&'a str, Option<PackageId>>,
    concretes: FxHashMap<&'a str, &'a [ConcreteSpec]>,
    nodes: Vec<Node<'a>>,
    variants: Vec<Variant<'a>>,
    virtuals: Vec<Virtual<'a>>,
    virtual_ids: FxHashMap<&'a str, Option<VirtualId>>,
    setters: Setters<'a>,
    reach: Reach<'a>,
    progress: Progress,
    compilers: Compilers<'a>,
    runtimes: Runtimes<'a>,
    targets: Vec<Target>,
    systems: arch::Systems,
    rocm: rocm::Stack,
    checks: Checks<'a>,
    /// Edges that are priced: level, parent, child.
    priced_edges: FxHashSet<(usize, NodeId, NodeId)>,
    /// The graph of the working model, as of the last walk.
    graph: Rc<Graph<'a>>,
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
            requests: Vec::new(),
            requested: request::requested_defaults(specs),
            packages: Vec::new(),
            package_ids: FxHashMap::default(),
            concretes: FxHashMap::default(),
            nodes: Vec::new(),
            variants: Vec::new(),
            virtuals: Vec::new(),
            virtual_ids: FxHashMap::default(),
            setters: Setters::default(),
            reach: Reach::default(),
            progress: Progress::default(),
            compilers: Compilers::default(),
            runtimes: Runtimes::new(&problem, storage),
            targets: targets::ranked_targets(&problem, specs),
            systems: arch::Systems::new(&problem, specs),
            rocm: rocm::Stack::default(),
            checks: Checks::default(),
            priced_edges: FxHashSet::default(),
            graph: Rc::default(),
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
        for package in self.packages.iter().filter(|it| !it.copies.is_empty()) {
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
            self.graph = Rc::new(self.walk(&[]));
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
