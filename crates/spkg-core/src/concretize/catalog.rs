//! The recipes as the solver sees them, with the answers that need git or the module system.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Context, Error, Result};
use spkg_fetch::{Git, Source, Sources};
use spkg_host::{GpuSources, ModuleCommand};
use spkg_recipe::{Recipe, Recipes, Validator, VariantDefinition};
use spkg_solve::{CatalogError, Names};
use spkg_spec::{ConcreteSpec, Name, Node};

use super::attempt::Attempt;
use crate::{Reporter, Workspace};

pub(super) struct Catalog<'a> {
    workspace: &'a Workspace,
    recipes: &'a Recipes,
    reporter: &'a dyn Reporter,
    /// The languages that no compiler provides. Old recipes, which only imply theirs, do without.
    missing_languages: Vec<&'static str>,
    /// Such recipes, without the dependencies on those languages.
    trimmed: Mutex<HashMap<Name, Arc<Recipe>>>,
}

impl<'a> Catalog<'a> {
    pub(super) fn new(attempt: &'a Attempt<'a>, missing_languages: Vec<&'static str>) -> Self {
        Self {
            workspace: attempt.workspace,
            recipes: attempt.recipes,
            reporter: attempt.reporter(),
            missing_languages,
            trimmed: Mutex::default(),
        }
    }

    fn without_missing_languages(&self, name: &str, recipe: Arc<Recipe>) -> Arc<Recipe> {
        let missing = &self.missing_languages;
        if missing.is_empty() || !recipe.implies_languages {
            return recipe;
        }
        let trim = || {
            let mut copy = Recipe::clone(&recipe);
            (copy.dependencies).retain(|edge| !missing.contains(&edge.spec.name_or_empty()));
            Arc::new(copy)
        };
        let mut trimmed = self.trimmed.lock().unwrap_or_else(PoisonError::into_inner);
        trimmed.entry(name.into()).or_insert_with(trim).clone()
    }

    /// The commit of the node's branch or tag, from its repository or else from a source mirror.
    fn look_up_commit(&self, node: &Node) -> Result<Option<String>> {
        let package = format!("{}.{}", node.namespace, node.name);
        let versions = std::slice::from_ref(&node.version);
        let sources = self.recipes.main_sources(&package, versions)?;
        let step = || {
            format!(
                "cannot tell where {}@{} comes from",
                node.name, node.version
            )
        };
        let main = sources
            .into_iter()
            .next()
            .transpose()
            .with_context(step)?
            .flatten();
        let Some(Source::Git(source)) = &main else {
            return Ok(None);
        };
        let Some(reference) = source.tag.as_ref().or(source.branch.as_ref()) else {
            return Ok(None);
        };
        match Git::new(&self.workspace.network()?).resolve(&source.url, reference) {
            Ok(Some(commit)) => return Ok(Some(commit)),
            Ok(None) => {}
            Err(error) => self
                .reporter
                .detail(format_args!("{:#}", Error::from(error))),
        }
        let sources = Sources {
            name: node.name.to_string(),
            version: node.version.to_string(),
            main,
            ..Sources::default()
        };
        let fetcher = self.workspace.fetcher(false)?;
        Ok(fetcher.mirrored_commit(&sources, self.workspace))
    }
}

impl spkg_solve::Catalog for Catalog<'_> {
    fn recipe(
        &self,
        name: &str,
        namespace: Option<&str>,
    ) -> Result<Option<Arc<Recipe>>, CatalogError> {
        let qualified = namespace.map(|namespace| format!("{namespace}.{name}"));
        let name = qualified.as_deref().unwrap_or(name);
        let recipe = self.recipes.get_if_any(name)?;
        Ok(recipe.map(|recipe| self.without_missing_languages(name, recipe)))
    }

    fn providers(&self, name: &str) -> Vec<Name> {
        self.recipes.providers(name).to_vec()
    }

    fn is_virtual(&self, name: &str) -> bool {
        self.recipes.is_virtual(name)
    }

    fn possible_from(&self, starts: &[&str], with_tests: bool) -> Result<Names<'_>, CatalogError> {
        let possible = self.recipes.possible_from(starts, with_tests)?;
        Ok(Box::new(move |name| possible.contains(name)))
    }

    fn setters(
        &self,
        package: &str,
        variant: &str,
        value: Option<&str>,
    ) -> Result<Vec<Name>, CatalogError> {
        Ok(self.recipes.setters(package, variant, value)?)
    }

    fn names(&self) -> Vec<Name> {
        self.recipes
            .names()
            .into_iter()
            .chain(self.recipes.virtuals().cloned())
            .collect()
    }

    fn package_hash(&self, node: &Node) -> Result<Name, CatalogError> {
        Ok(self.recipes.package_hash(node)?)
    }

    fn check_variant(
        &self,
        recipe: &Recipe,
        variant: &VariantDefinition,
        values: &[Name],
    ) -> Result<Option<String>, CatalogError> {
        for (applies, as_group) in [
            (variant.validator == Validator::Function, false),
            (variant.has_group_validator, true),
        ] {
            if applies
                && let Some(complaint) = self
                    .recipes
                    .check_variant(recipe, variant, values, as_group)?
            {
                return Ok(Some(complaint));
            }
        }
        Ok(None)
    }

    fn external_prefix(&self, spec: &ConcreteSpec) -> Result<Option<PathBuf>, CatalogError> {
        if self.recipes.of_node(spec)?.has_external_prefix
            && let Some(prefix) = self.recipes.external_prefix(spec)?
        {
            return Ok(Some(prefix));
        }
        let modules = spec
            .external
            .as_ref()
            .map_or(&[][..], |external| &external.modules);
        // The module may exist only where the graph will be installed, which is when it is needed.
        let prefix = ModuleCommand::new(self.workspace.variables()?.clone()).prefix(modules);
        let unknown = format_args!("the prefix of {}@{} is unknown", spec.name, spec.version);
        Ok(prefix
            .map_err(|error| self.reporter.warn_of(unknown, error))
            .ok())
    }

    fn commit(&self, node: &Node) -> Result<Option<Name>, CatalogError> {
        let found = self.look_up_commit(node)?;
        if found.is_none() {
            self.reporter.warn(format_args!(
                "cannot find the commit of {}@{}, so its sources are not pinned",
                node.name, node.version
            ));
        }
        Ok(found.map(Name::from))
    }

    fn gpu_targets(&self, variant: &str) -> Vec<Name> {
        let values = GpuSources::default().values_of(variant);
        values.into_iter().map(Name::from).collect()
    }
}
