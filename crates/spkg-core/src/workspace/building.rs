//! What it takes to fetch, stage and build.

use std::sync::{Arc, PoisonError};

use nix::unistd::{Uid, User};
use spkg_build::{BuildOptions, BuildRecipes, Builder, SourcesBySpec, Stages, Templates, guard};
use spkg_python::worker::Worker;
use spkg_recipe::Recipes;

use super::Workspace;
use crate::{Result, ensure};

/// Call this first in the `main` of any program that builds packages.
///
/// Each build runs under a guard, which is the same program started again under another name. In
/// that process this call does the guard's work and exits. In any other it returns at once.
#[allow(clippy::exit)]
pub fn serve_as_build_guard() -> Result<()> {
    if is_guard() {
        std::process::exit(guard::run(std::env::args_os().skip(1))?.into());
    }
    Ok(())
}

fn is_guard() -> bool {
    let name = std::env::args_os().next();
    name.is_some_and(|name| name == guard::NAME)
}

impl Workspace {
    /// The folder of this user's stages.
    pub fn stages(&self) -> Result<Stages> {
        let id = Uid::effective();
        let user = User::from_uid(id).ok().flatten().map(|user| user.name);
        let user = user.unwrap_or_else(|| id.to_string());
        Ok(Stages::open(self.config()?.settings()?, &user)?)
    }

    /// How many jobs run at once unless the command line says.
    pub fn default_jobs(&self) -> Result<usize> {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(self.config()?.settings()?.build_jobs.min(processors))
    }

    /// What builds with these options fork their workers from. No Python starts yet.
    pub(crate) fn templates(&self, options: &BuildOptions) -> Result<Arc<Templates>> {
        let (config, variables) = (self.config()?, self.variables()?);
        let secrets = config.secret_variables()?;
        Ok(Templates::new(variables, &secrets, config.settings()?, options).into())
    }

    /// Lets other recipe code be forked from `templates` too, for as long as those live.
    pub(crate) fn share_templates(&self, templates: &Arc<Templates>) {
        *self
            .shared_templates
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Arc::downgrade(templates);
    }

    /// A worker in the user's environment, whose output is discarded.
    pub(super) fn quiet_worker(&self, recipes: &Recipes) -> Result<Worker> {
        let variables = self.variables()?;
        let templates = self
            .shared_templates
            .lock()
            .ok()
            .and_then(|it| it.upgrade());
        match templates.and_then(|it| it.warm_worker(recipes, variables)) {
            Some(worker) => Ok(worker),
            None => Ok(recipes.launcher()?.spawn_quiet()?),
        }
    }

    /// A builder for the specs that `sources` has.
    pub fn builder<'a>(
        &'a self,
        options: &'a BuildOptions,
        recipes: BuildRecipes<'a>,
        sources: SourcesBySpec,
        jobs: usize,
    ) -> Result<Builder<'a>> {
        // Otherwise the program would start itself without end.
        ensure!(
            !is_guard(),
            "this program must call `serve_as_build_guard` before it builds"
        );
        Ok(Builder {
            recipes,
            store: self.store()?,
            settings: self.config()?.settings()?,
            host: self.host()?,
            templates: self.templates(options)?,
            options,
            stages: self.stages()?,
            fetcher: self.fetcher(options.allow_unverified)?,
            sources,
            jobs,
        })
    }
}
