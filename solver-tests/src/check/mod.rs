//! Judges finished graphs by the rules of Spack's `concretize.lp`.
//!
//! It shares the vocabulary of specs and recipes with the solver, and none of its logic. Where
//! Spack's answer depends on a choice that a graph does not record, such as the version of a
//! virtual, either outcome is accepted. Compiler flags and splices are not checked.

mod cost;
mod edges;
mod graph;
mod node;
mod requirements;
mod truth;
mod variants;
mod whole;

use std::sync::Arc;

use spkg_config::{Concretizer, Packages, Unify};
use spkg_recipe::{Recipe, Recipes, RuntimeRule};
use spkg_spec::{Arch, ConcreteSpec, Spec};

pub use cost::{Cost, Term};
use graph::Graph;

/// Where the checker finds recipes.
pub trait Library {
    /// The recipe of a package.
    fn recipe(&self, name: &str) -> Option<Arc<Recipe>>;
    /// Whether `name` has providers and no recipe.
    fn is_virtual(&self, name: &str) -> bool;
    /// What a compiler imposes on the packages that it builds.
    fn runtime_rules(&self, compiler: &ConcreteSpec) -> Vec<RuntimeRule>;
}

impl Library for Recipes {
    fn recipe(&self, name: &str) -> Option<Arc<Recipe>> {
        self.get(name).ok()
    }

    fn is_virtual(&self, name: &str) -> bool {
        Recipes::is_virtual(self, name)
    }

    fn runtime_rules(&self, compiler: &ConcreteSpec) -> Vec<RuntimeRule> {
        Recipes::runtime_rules(self, compiler).unwrap_or_default()
    }
}

/// All that decides whether a graph is allowed, apart from the request.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub library: &'a dyn Library,
    pub packages: &'a Packages,
    pub concretizer: &'a Concretizer,
    pub host: &'a Arch,
    /// Specs that exist already. Like externals, they are held to few of their recipes' rules.
    pub reusable: &'a [ConcreteSpec],
    pub allow_deprecated: bool,
}

/// A request and the root that answers it.
pub type Answer<'a> = (&'a Spec, &'a ConcreteSpec);

/// The rules that have been found broken, in words.
#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn unless(&mut self, holds: bool, node: &ConcreteSpec, fault: impl FnOnce() -> String) {
        if !holds {
            self.0
                .push(format!("{}@{} {}", node.name, node.version, fault()));
        }
    }
}

impl Rules<'_> {
    /// Every rule that these answers break: together under `unify: true`, and else each alone.
    pub fn faults(&self, answers: &[Answer<'_>]) -> Vec<String> {
        let together = match self.concretizer.unify {
            Unify::Together => answers.len().max(1),
            Unify::Separately | Unify::WhenPossible => 1,
        };
        let solves = answers.chunks(together);
        solves
            .flat_map(|answers| self.faults_of_one_solve(answers))
            .collect()
    }

    fn faults_of_one_solve(&self, answers: &[Answer<'_>]) -> Vec<String> {
        let graph = Graph::new(self, answers);
        let mut faults = Faults::default();
        for node in &graph.nodes {
            graph.check_locally(node, &mut faults);
            graph.check_requirements(node, &mut faults);
            graph.check_sticky_variants(node, &mut faults);
        }
        graph.check_whole(&mut faults);
        faults.0
    }

    /// Whether `node` obeys the rules that need no knowledge of its dependents.
    pub fn could_be_a_dependency(&self, node: &ConcreteSpec) -> bool {
        let anything = Spec::default();
        let answers = [(&anything, node)];
        let graph = Graph::new(self, &answers);
        let mut faults = Faults::default();
        graph.check_locally(node, &mut faults);
        faults.0.is_empty()
    }

    /// What a graph without faults costs. See [`Term`] for the criteria that are counted.
    pub fn cost(&self, answers: &[Answer<'_>]) -> Cost {
        Graph::new(self, answers).cost()
    }
}
