//! The recipes as the solver sees them, with the answers that need git or the module system.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use spkg_config::ModuleCommand;
use spkg_fetch::{Git, Source};
use spkg_recipe::{Recipe, Recipes, Validator, VariantDefinition};
use spkg_solve::CatalogError;
use spkg_spec::{ConcreteSpec, DepTypes, Name, Node};

use crate::session::Session;

pub(super) struct Catalog<'a> {
    session: &'a Session,
    recipes: &'a Recipes,
}

impl<'a> Catalog<'a> {
    pub(super) fn new(session: &'a Session) -> Result<Self> {
        Ok(Self {
            session,
            recipes: session.recipes()?,
        })
    }

    fn look_up_commit(&self, node: &Node) -> Result<Option<String>> {
        let package = format!("{}.{}", node.namespace, node.name);
        let sources = self
            .recipes
            .main_sources(&package, std::slice::from_ref(&node.version))?;
        let Some(Ok(Some(Source::Git(source)))) = sources.into_iter().next() else {
            return Ok(None);
        };
        let Some(reference) = source.tag.as_ref().or(source.branch.as_ref()) else {
            return Ok(None);
        };
        Ok(Git::new(&self.session.network()?).resolve(&source.url, reference)?)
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
        Ok(self
            .recipes
            .contains(name)
            .then(|| self.recipes.get(name))
            .transpose()?)
    }

    fn providers(&self, name: &str) -> Vec<Name> {
        self.recipes.providers(name).to_vec()
    }

    fn is_virtual(&self, name: &str) -> bool {
        self.recipes.is_virtual(name)
    }

    fn dependency_names(&self, name: &str) -> Vec<(Name, DepTypes)> {
        // A recipe that cannot be read leads nowhere; it is reported if the graph needs it.
        self.recipes.dependency_names(name).unwrap_or_default()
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
        Ok(Some(
            ModuleCommand::new(self.session.variables()?.clone()).prefix(modules)?,
        ))
    }

    fn commit(&self, node: &Node) -> Option<Name> {
        let found = self
            .look_up_commit(node)
            .inspect_err(|error| debug!("{error:#}"))
            .ok()
            .flatten();
        if found.is_none() {
            warning!(
                "cannot find the commit of {}@{}, so its sources are not pinned",
                node.name,
                node.version
            );
        }
        found.map(Name::from)
    }
}
