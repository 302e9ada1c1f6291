//! A scenario made ready for the solver and the checker.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use spkg_config::{Config, Unify};
use spkg_recipe::{Recipe, RuntimeRule};
use spkg_solve::{
    Catalog, CatalogError, Compiler, Costs, Criterion, Error, Externals, Problem, Refusal, Scope,
    Solution,
};
use spkg_spec::{Arch, ConcreteSpec, DepTypes, Name, Node, Order, Spec, traverse};

use crate::check::{Cost, Library, Rules, Term};
use crate::exhaustive::{Outcome, search};
use crate::scenario::Scenario;
use crate::settings;

/// The solver's criterion for each of the checker's terms.
const TERMS: [(Term, Criterion); 13] = [
    (Term::Requirements, Criterion::Requirements),
    (Term::Builds, Criterion::Builds),
    (Term::Duplicates, Criterion::Duplicates),
    (Term::BuildSets, Criterion::BuildSets),
    (Term::Deprecated, Criterion::Deprecated),
    (Term::RootVersions, Criterion::RootVersions),
    (Term::RootVariants, Criterion::RootVariants),
    (Term::RootDefaultsUnused, Criterion::RootDefaultsUnused),
    (Term::Variants, Criterion::Variants),
    (Term::Providers, Criterion::Providers),
    (Term::Versions, Criterion::Versions),
    (Term::DefaultsUnused, Criterion::DefaultsUnused),
    (Term::EdgeVersions, Criterion::EdgeVersions),
];

/// A scenario with its earlier requests installed.
pub struct World<'a> {
    scenario: &'a Scenario,
    host: Arch,
    installed: Vec<ConcreteSpec>,
}

/// What the solver found.
pub struct Solved {
    /// One for each request.
    pub roots: Vec<ConcreteSpec>,
    /// One for each solve that it took.
    costs: Vec<Costs>,
}

/// The solver's graph, or its explanation of why there is none.
pub type Answer = Result<Solved, Box<Refusal>>;

/// How far the solver's answer was confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    SameOptimum,
    BothRefuse,
    /// The checker accepts the solver's graph, and there was no search or it gave up.
    Solved,
    /// The solver refuses, and there was no search or it gave up.
    Refused,
}

impl<'a> World<'a> {
    /// Solves the earlier requests. One that has no solution installs nothing.
    pub fn new(scenario: &'a Scenario, defaults: &Config) -> Result<Self> {
        // A site's preferences change over time, but without its compilers nothing was built.
        let has_compilers = scenario.recipes.values().any(|it| it.has_tag("compiler"));
        let earlier = if has_compilers {
            &scenario.config
        } else {
            defaults
        };
        let mut world = Self {
            scenario,
            host: settings::host(),
            installed: Vec::new(),
        };
        let mut roots = Vec::new();
        for request in &scenario.installed {
            let solved = world.solve_with(earlier, std::slice::from_ref(request))?;
            roots.extend(
                solved
                    .iter()
                    .flat_map(|it| &it.roots)
                    .map(from_older_recipes),
            );
        }
        world.installed = traverse(&roots, Order::Pre, DepTypes::ALL)
            .into_iter()
            .cloned()
            .collect();
        Ok(world)
    }

    /// Another scenario, with what this one has installed.
    pub fn with<'b>(&self, scenario: &'b Scenario) -> World<'b> {
        World {
            scenario,
            host: self.host.clone(),
            installed: self.installed.clone(),
        }
    }

    pub fn solve(&self) -> Result<Answer> {
        self.solve_with(&self.scenario.config, &self.scenario.requests)
    }

    /// What the checker needs.
    pub fn rules(&self) -> Result<Rules<'_>> {
        let config = &self.scenario.config;
        Ok(Rules {
            library: self.scenario,
            packages: config.packages()?,
            concretizer: config.concretizer()?,
            host: &self.host,
            reusable: &self.installed,
            allow_deprecated: config.settings()?.deprecated,
        })
    }

    /// The cost of the roots of a solution, which must have no faults.
    pub fn check(&self, roots: &[ConcreteSpec]) -> Result<Cost> {
        let answers: Vec<_> = self.scenario.requests.iter().zip(roots).collect();
        let faults = self.rules()?.faults(&answers);
        ensure!(
            faults.is_empty(),
            "the checker refuses the graph: {}\n{}",
            faults.join("; "),
            describe(roots)
        );
        Ok(self.rules()?.cost(&answers))
    }

    /// The cost of a solution, which must have no faults and cost what the solver reports.
    pub fn check_solution(&self, solution: &Solved) -> Result<Cost> {
        let cost = self.check(&solution.roots)?;
        compare_costs(solution, &cost)
            .map_err(|error| anyhow!("{error}, for\n{}", describe(&solution.roots)))?;
        Ok(cost)
    }

    /// Fails unless the answer is a graph exactly when there is one, and then a best one.
    pub fn compare_with_search(&self, answer: &Answer) -> Result<Agreement> {
        match (answer, search(self.scenario, &self.rules()?)) {
            (Err(_), Outcome::Impossible) => Ok(Agreement::BothRefuse),
            (Err(_), Outcome::TooLarge) => Ok(Agreement::Refused),
            (Err(refusal), Outcome::Best(_, best)) => bail!(
                "the solver says: {refusal}\nbut this is a solution:\n{}",
                describe(&best)
            ),
            (Ok(solution), outcome) => {
                let (cost, found) = (self.check_solution(solution)?, describe(&solution.roots));
                match outcome {
                    Outcome::TooLarge => Ok(Agreement::Solved),
                    Outcome::Impossible => bail!("the search missed this solution:\n{found}"),
                    Outcome::Best(least, _) if cost == least => Ok(Agreement::SameOptimum),
                    Outcome::Best(least, best) => bail!(
                        "the solver's graph costs {cost:?}:\n{found}and the search's {least:?}:\n{}",
                        describe(&best)
                    ),
                }
            }
        }
    }

    fn solve_with(&self, config: &Config, requests: &[Spec]) -> Result<Answer> {
        let (packages, concretizer) = (config.packages()?, config.concretizer()?);
        let externals = Externals::new(self.scenario, packages, concretizer, &self.host, &[]);
        let mut compilers = Vec::new();
        for entry in packages
            .externals()
            .filter(|entry| entry.extra_attributes.contains_key("compilers"))
        {
            let spec = externals
                .of_entry(entry)
                .map_err(anyhow::Error::from_boxed)?;
            compilers.extend(spec.map(|spec| Compiler {
                spec,
                libc: None,
                rules: Vec::new(),
            }));
        }
        let problem = Problem {
            externals: &externals,
            compilers: &compilers,
            reusable: &self.installed,
            allow_deprecated: config.settings()?.deprecated,
            ..Problem::new(self.scenario, packages, concretizer, &self.host)
        };
        match solve_as_configured(&problem, requests) {
            Err(Error::Refused(refusal)) => Ok(Err(refusal)),
            other => Ok(Ok(other?)),
        }
    }
}

/// The graph with other package hashes, so that a node that is built again is not taken for reused.
fn from_older_recipes(spec: &ConcreteSpec) -> ConcreteSpec {
    if spec.is_external() {
        return spec.clone();
    }
    let mut node = spec.node().clone();
    node.package_hash = Some("older".into());
    for edge in &mut node.dependencies {
        edge.spec = from_older_recipes(&edge.spec);
    }
    ConcreteSpec::new(node)
}

fn solve_as_configured(problem: &Problem<'_>, requests: &[Spec]) -> Result<Solved, Error> {
    let with_roots = |solutions: Vec<Solution>| {
        let roots = solutions.iter().flat_map(|it| it.roots.clone()).collect();
        (roots, solutions)
    };
    let (roots, solutions) = match problem.concretizer.unify {
        Unify::Together => with_roots(vec![problem.solve(requests)?]),
        Unify::WhenPossible => problem.solve_when_possible(requests)?,
        Unify::Separately => with_roots(problem.solve_separately(requests, 2)?),
    };
    let costs = solutions.into_iter().map(|it| it.costs).collect();
    Ok(Solved { roots, costs })
}

/// The criteria that the solver reports must be those of the graph that it gives.
fn compare_costs(solution: &Solved, cost: &Cost) -> Result<()> {
    for (criterion, scope, reported) in solution.costs.iter().flat_map(Costs::iter) {
        if let Some((term, _)) = TERMS.iter().find(|(_, same)| *same == criterion) {
            let counted = cost.get(*term, scope == Scope::Built) as u64;
            ensure!(
                reported == counted,
                "the solver reports {reported} for {criterion} ({scope:?}), not {counted}"
            );
        }
    }
    Ok(())
}

/// A refusal and its hints, as the command line prints them.
pub fn explain(refusal: &Refusal) -> String {
    let hints = refusal.hints.iter().map(|hint| format!("\nhint: {hint}"));
    format!("{refusal}{}", hints.collect::<String>())
}

/// Graphs as trees, for a message.
pub fn describe(roots: &[ConcreteSpec]) -> String {
    let tree = spkg_spec::Tree {
        format: "{name}{@version}{compiler_flags}{variants}",
        cover: spkg_spec::Cover::Edges,
        show_types: true,
        ..Default::default()
    };
    tree.render(roots).unwrap_or_default()
}

impl Library for Scenario {
    fn recipe(&self, name: &str) -> Option<Arc<Recipe>> {
        self.recipes.get(name).cloned()
    }

    fn is_virtual(&self, name: &str) -> bool {
        !self.recipes.contains_key(name) && !self.providers(name).is_empty()
    }

    fn runtime_rules(&self, _: &ConcreteSpec) -> Vec<RuntimeRule> {
        Vec::new()
    }
}

impl Catalog for Scenario {
    fn recipe(&self, name: &str, _: Option<&str>) -> Result<Option<Arc<Recipe>>, CatalogError> {
        Ok(Library::recipe(self, name))
    }

    fn providers(&self, name: &str) -> Vec<Name> {
        Scenario::providers(self, name)
    }

    fn is_virtual(&self, name: &str) -> bool {
        Library::is_virtual(self, name)
    }

    fn names(&self) -> Vec<Name> {
        self.recipes.keys().cloned().collect()
    }

    /// A stand-in: these recipes have no source to hash.
    fn package_hash(&self, node: &Node) -> Result<Name, CatalogError> {
        Ok(node.name.clone())
    }
}
