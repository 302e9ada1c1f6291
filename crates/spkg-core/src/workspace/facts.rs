//! What views, modules and queries ask of recipes.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use spkg_modules::{About, Answers};
use spkg_python::services::SpecServices;
use spkg_python::worker::Worker;
use spkg_recipe::{Recipe, Recipes};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Node, Spec};
use spkg_store::view::{ViewHooks, ViewRecipes};

use super::{Freshness, Workspace};

/// Opens the recipes when the first question is asked. An installed package may outlive its
/// recipe, and the answer about it is then no.
pub struct RecipeFacts<'a> {
    pub(super) workspace: &'a Workspace,
    recipes: OnceCell<Option<&'a Recipes>>,
    /// By namespace and name.
    about: RefCell<HashMap<(Name, Name), About>>,
    worker: RefCell<Option<Worker>>,
}

impl<'a> RecipeFacts<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            recipes: OnceCell::new(),
            about: RefCell::default(),
            worker: RefCell::default(),
        }
    }

    /// Whether `node` provides the virtual `wanted`.
    pub fn provides(&self, node: &Node, wanted: &Spec) -> bool {
        self.recipes()
            .is_some_and(|recipes| recipes.provides(node, wanted))
    }

    /// The packages that provide the virtual `name` under some condition.
    pub fn providers(&self, name: &str) -> Vec<Name> {
        let providers = self.recipes().map(|recipes| recipes.providers(name));
        providers.unwrap_or_default().to_vec()
    }

    /// What `{package.a.b}` stands for in a format string, or why it cannot be had.
    pub fn attribute(&self, spec: &ConcreteSpec, path: &[&str]) -> Result<String, String> {
        let ask = || -> crate::Result<String> {
            let recipes = self.workspace.recipes()?;
            if path == ["homepage"] {
                return Ok(recipes.about(spec)?.homepage.unwrap_or_default());
            }
            let (prefixes, _) = self.workspace.surroundings(std::slice::from_ref(spec))?;
            let mut worker = match self.worker.take() {
                Some(worker) => worker,
                None => recipes.launcher()?.spawn_quiet()?,
            };
            let answer = worker.run(
                "spkg_worker.questions:package_attribute",
                &serde_json::json!({ "dag_hash": spec.dag_hash(), "path": path }),
                &mut SpecServices::new(recipes, [spec], Some(&prefixes)),
            )?;
            self.worker.replace(Some(worker));
            Ok(answer)
        };
        ask().map_err(|error| format!("{error:#}"))
    }

    /// If they cannot be opened, [`spkg_modules::Recipes::environments`] says why.
    pub(super) fn recipes(&self) -> Option<&Recipes> {
        *self.recipes.get_or_init(|| self.workspace.recipes().ok())
    }

    fn recipe(&self, node: &Node) -> Option<Arc<Recipe>> {
        self.recipes()?.of_node(node).ok()
    }
}

impl spkg_modules::Recipes for RecipeFacts<'_> {
    fn provides(&self, node: &Node, wanted: &Spec) -> bool {
        self.provides(node, wanted)
    }

    fn is_compiler(&self, name: &str) -> bool {
        let recipe = self
            .recipes()
            .filter(|recipes| recipes.contains(name))
            .and_then(|r| r.get(name).ok());
        recipe.is_some_and(|recipe| recipe.has_tag("compiler"))
    }

    fn about(&self, node: &Node) -> About {
        let read = || {
            let recipe = self.recipes()?.of_node(node).ok()?;
            let about = self.recipes()?.about(node).ok()?;
            Some(About {
                description: about.description,
                homepage: about.homepage,
                tags: recipe.tags.iter().map(Name::to_string).collect(),
            })
        };
        let mut known = self.about.borrow_mut();
        let entry = known.entry((node.namespace.clone(), node.name.clone()));
        entry.or_insert_with(|| read().unwrap_or_default()).clone()
    }

    fn environments(&self, specs: &[ConcreteSpec]) -> spkg_modules::Result<Answers> {
        if specs.is_empty() {
            return Ok(Answers::default());
        }
        let answers = self
            .workspace
            .environments_or_failures(specs, Freshness::ForModules);
        let (environments, failures) =
            answers.map_err(|error| spkg_modules::Error::Recipes(error.into()))?;
        let failures = failures.into_iter();
        Ok(Answers {
            environments,
            failures: failures
                .map(|(spec, why)| (spec, why.to_string()))
                .collect(),
        })
    }

    fn attribute(&self, spec: &ConcreteSpec, path: &[&str]) -> Result<String, String> {
        self.attribute(spec, path)
    }
}

impl ViewRecipes for RecipeFacts<'_> {
    fn provides(&self, node: &Node, wanted: &Spec) -> bool {
        self.provides(node, wanted)
    }

    fn attribute(&self, spec: &ConcreteSpec, path: &[&str]) -> Result<String, String> {
        self.attribute(spec, path)
    }

    fn hooks(&self) -> Option<&dyn ViewHooks> {
        Some(self)
    }

    fn is_runtime(&self, spec: &ConcreteSpec) -> bool {
        self.recipe(spec)
            .is_some_and(|recipe| recipe.has_tag("runtime"))
    }

    fn extendee<'s>(&self, spec: &'s ConcreteSpec) -> Option<&'s ConcreteSpec> {
        let Some(recipe) = self.recipe(spec) else {
            // Only extensions of Python depend on python-venv.
            return spec
                .direct_dependency("python-venv")
                .and(spec.direct_dependency("python"));
        };
        let active = || {
            recipe
                .extendees
                .iter()
                .filter(|extendee| spec.satisfies(&extendee.when))
        };
        let mut dependencies = spec
            .dependencies_of(DepTypes::LINK_RUN)
            .map(|edge| &edge.spec);
        dependencies.find(|other| active().any(|extendee| other.satisfies(&extendee.spec)))
    }
}
