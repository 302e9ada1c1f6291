//! Keeps the active environment's views up to date.

use std::path::{Path, PathBuf};

use spkg_config::MANIFEST;
use spkg_env::{Environment, NamedView};
use spkg_recipe::Recipe;
use spkg_spec::{ConcreteSpec, DepTypes, Node, Spec};
use spkg_store::view::{UpdateOptions, Updated, ViewError, ViewRecipes, ViewUpdate};

use super::Workspace;
use crate::{Context, Level, Notice, Result};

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
        self.update_all(environment, UpdateOptions::new(environment.folder()))
    }

    /// As [`Self::update_views_of`], and also puts back files that were deleted from the views.
    pub fn regenerate_views(&self, environment: &Environment) -> Result<()> {
        let options = UpdateOptions {
            check_files: true,
            ..UpdateOptions::new(environment.folder())
        };
        self.update_all(environment, options)
    }

    /// Updates one view, which the environment's manifest need not name yet.
    pub fn update_view(&self, environment: &Environment, named: &NamedView) -> Result<()> {
        self.update_one(environment, named, UpdateOptions::new(environment.folder()))
    }

    /// Removes what spkg put in one of the environment's views.
    pub fn remove_view(&self, environment: &Environment, named: &NamedView) -> Result<()> {
        if !named.view.remove(environment.folder(), self.store()?)? {
            self.reporter().status(format_args!(
                "Kept {}, which holds files that are not this view's",
                named.view.root.display()
            ));
        }
        Ok(())
    }

    fn update_all(&self, environment: &Environment, options: UpdateOptions) -> Result<()> {
        let mut views = environment.views()?;
        // A new view needs an empty root, so one that holds another goes first.
        views.sort_by(|a, b| a.view.root.cmp(&b.view.root));
        let update = |view| self.update_one(environment, view, options);
        views.iter().try_for_each(update)
    }

    fn update_one(
        &self,
        environment: &Environment,
        named: &NamedView,
        options: UpdateOptions,
    ) -> Result<()> {
        let (view, roots, store) = (&named.view, environment.view_roots(named)?, self.store()?);
        let update = match view.update(&roots, store, &LazyRecipes(self), options) {
            Err(ViewError::Taken { root, owner }) if self.has_released(&owner, &root) => {
                let options = UpdateOptions {
                    released_by: Some(&owner),
                    ..options
                };
                view.update(&roots, store, &LazyRecipes(self), options)
            }
            update => update,
        };
        let update = update.with_context(|| format!("cannot update the view `{}`", named.name))?;
        if let ViewUpdate::Updated(updated) = update {
            self.report_update(&view.root, &updated);
        }
        Ok(())
    }

    /// Whether the environment in `owner` surely has no view at `root` any more.
    fn has_released(&self, owner: &Path, root: &Path) -> bool {
        let is_elsewhere =
            |named: &NamedView| named.view.root.canonicalize().ok() != root.canonicalize().ok();
        let views = || self.open_environment(owner.to_owned()).ok()?.views().ok();
        matches!(owner.join(MANIFEST).try_exists(), Ok(false))
            || views().is_some_and(|views| views.iter().all(is_elsewhere))
    }

    fn report_update(&self, root: &Path, updated: &Updated) {
        let reporter = self.reporter();
        if updated.packages > 0 {
            reporter.status(format_args!("Updated the view at {}", root.display()));
        }
        for file in &updated.hidden {
            reporter.detail(format_args!(
                "left out of the view, since another package has its name: {}",
                file.display()
            ));
        }
        if !updated.shadowing.is_empty() {
            let text = format!(
                "spkg did not make these, so they stay in place of the packages' own:{}",
                listed(root, &updated.shadowing)
            );
            let hint =
                "to use the packages' files, move them away and run `spkg env view regenerate`";
            reporter.notice(Notice::new(Level::Warning, text).with_hints([hint.to_owned()]));
        }
        if !updated.stranded.is_empty() {
            reporter.warn(format_args!(
                "no package has these folders any more, but they hold other files and so stay:{}",
                listed(root, &updated.stranded)
            ));
        }
    }
}

/// The first few of `paths`, each on a line of its own.
fn listed(root: &Path, paths: &[PathBuf]) -> String {
    const MOST: usize = 10;
    let lines = paths
        .iter()
        .take(MOST)
        .map(|path| format!("\n  {}", root.join(path).display()));
    let rest = (paths.len() > MOST).then(|| format!("\n  and {} more", paths.len() - MOST));
    lines.chain(rest).collect()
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
