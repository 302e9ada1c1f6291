//! The variables with which the programs of a container image run.

use spkg_cache::Mirror;
use spkg_modules::run::{self, Inspections, RecipeEnvironments};
use spkg_shell::Changes;
use spkg_spec::ConcreteSpec;

use super::{Freshness, Workspace};
use crate::Result;

/// What the recipes of some installed specs say, with nothing from this user's own variables.
pub(crate) struct ImageVariables<'a> {
    workspace: &'a Workspace,
    /// `None` for a mirror that holds no images.
    answers: Option<RecipeEnvironments>,
}

impl Workspace {
    /// Asks at once about all that images of `specs` in `mirror` would hold. A recipe that fails
    /// gives a warning, since the images still serve as a cache.
    pub(crate) fn image_variables(
        &self,
        mirror: &Mirror,
        specs: &[ConcreteSpec],
    ) -> ImageVariables<'_> {
        let ask = || {
            let specs = run::closure(specs, &*self.store()?.installs()?);
            self.recipe_environments(&specs, Freshness::ForModules)
        };
        let answers = mirror.is_registry().then(|| {
            ask().unwrap_or_else(|error| {
                let text = format_args!("images lack the variables that recipes set: {error:#}");
                self.reporter().warn(text);
                RecipeEnvironments::default()
            })
        });
        ImageVariables {
            workspace: self,
            answers,
        }
    }
}

impl ImageVariables<'_> {
    /// The changes that make `roots` usable.
    pub(crate) fn of(&self, roots: &[ConcreteSpec]) -> Result<Changes> {
        let Some(answers) = &self.answers else {
            return Ok(Changes::new());
        };
        let installs = self.workspace.store()?.installs()?;
        let inspections = Inspections::read(self.workspace.config()?)?;
        Ok(run::changes(roots, &installs, &inspections, answers, None)?)
    }
}
