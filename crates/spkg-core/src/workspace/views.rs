//! Keeps the active environment's views up to date.

use crate::{Context, Result};
use spkg_env::{Environment, NamedView};
use spkg_recipe::Recipe;
use spkg_spec::{ConcreteSpec, DepTypes, Node, Spec};
use spkg_store::view::{ViewRecipes, ViewUpdate};

use super::Workspace;

impl Workspace {
    /// Makes every view of the active environment show what is now locked and installed.
    pub fn update_views(&self) -> Result<()> {
        let Some(active) = self.environment()? else {
            return Ok(());
        };
        if active.views()?.is_empty() {
            return Ok(());
        }
        // This command may have written a new lockfile.
        let environment =
            Environment::active(active.config().clone()).context("the environment did not load")?;
        self.update_views_of(&environment)
    }

    /// The same for any environment.
    pub fn update_views_of(&self, environment: &Environment) -> Result<()> {
        let mut views = environment.views()?;
        // Rebuilding a view removes any view inside it, so outer ones go first.
        views.sort_by(|a, b| a.view.root.cmp(&b.view.root));
        views
            .iter()
            .try_for_each(|view| self.update_view(environment, view))
    }

    pub fn update_view(&self, environment: &Environment, named: &NamedView) -> Result<()> {
        let update = named.view.update(
            &environment.view_roots(named)?,
            self.store()?,
            &LazyRecipes(self),
        );
        let update = update.with_context(|| format!("cannot update the view `{}`", named.name))?;
        if let ViewUpdate::Rebuilt {
            packages: 1..,
            hidden,
        } = update
        {
            self.reporter().status(format_args!(
                "Updated the view at {}",
                named.view.root.display()
            ));
            for file in hidden {
                self.reporter().detail(format_args!(
                    "left out of the view, since another package has its name: {}",
                    file.display()
                ));
            }
        }
        Ok(())
    }
}

/// Opens the recipes only if a view asks. An installed package may outlive its recipe.
struct LazyRecipes<'a>(&'a Workspace);

impl LazyRecipes<'_> {
    fn recipe(&self, node: &Node) -> Option<std::sync::Arc<Recipe>> {
        self.0.recipes().ok()?.of_node(node).ok()
    }
}

impl ViewRecipes for LazyRecipes<'_> {
    fn provides(&self, node: &Node, wanted: &Spec) -> bool {
        self.0
            .recipes()
            .is_ok_and(|recipes| recipes.provides(node, wanted))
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
