//! What module files depend on besides their configuration.

use spkg_spec::{ConcreteSpec, Node, Spec};
use spkg_store::{Installs, Store};

use crate::Result;
use crate::run::{RecipeEnvironments, View};

/// What a recipe says about its package in words.
#[derive(Clone, Debug, Default)]
pub struct About {
    /// The docstring.
    pub description: String,
    /// The project's page.
    pub homepage: Option<String>,
    /// The recipe's tags.
    pub tags: Vec<String>,
}

/// What recipe code says about some specs.
#[derive(Default)]
pub struct Answers {
    /// For those whose recipes ran.
    pub environments: RecipeEnvironments,
    /// Those whose recipes raised, each with the message.
    pub failures: Vec<(ConcreteSpec, String)>,
}

/// The questions that only recipes can answer. A package without one has no to all of them.
pub trait Recipes {
    /// Whether `node` provides a virtual such as `mpi@3:`.
    fn provides(&self, node: &Node, wanted: &Spec) -> bool;

    /// Whether the package is a compiler.
    fn is_compiler(&self, name: &str) -> bool;

    /// The description of a package.
    fn about(&self, node: &Node) -> About;

    /// What recipe code does to the environment of each spec.
    fn environments(&self, specs: &[ConcreteSpec]) -> Result<Answers>;

    /// What `{package.a.b}` stands for in a format string, or why it cannot be had.
    fn attribute(&self, spec: &ConcreteSpec, path: &[&str]) -> Result<String, String>;
}

/// The software that modules are made for.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The store.
    pub store: &'a Store,
    /// What it holds.
    pub installs: &'a Installs,
    /// The recipes.
    pub recipes: &'a dyn Recipes,
    /// The view that paths point into, for a set with `use_view`.
    pub view: Option<View<'a>>,
}
