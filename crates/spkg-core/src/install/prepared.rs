//! The checks before an install, the install itself, and what follows it.

use std::sync::Arc;

use spkg_build::{BuildOptions, BuildRecipes, Builder, Observer, SourcesBySpec, Templates};
use spkg_build::{check_externals, check_recipes, has_changed, sources_of};
use spkg_env::Served;
use spkg_spec::ConcreteSpec;

use super::options::Venue;
use super::outcome::Installed;
use super::planning::InstallPlan;
use super::slurm;
use crate::consent::{consent_to_deprecated, consent_to_unverified};
use crate::workspace::Advance;
use crate::{Error, Result, Workspace};

/// A plan that has been checked, and that needs no more answers from the user.
pub struct Prepared<'a> {
    pub plan: InstallPlan<'a>,
    build: BuildOptions,
    /// `None` if nothing is built. The recipes are then not even opened.
    sources: Option<(BuildRecipes<'a>, SourcesBySpec, Arc<Templates>)>,
}

impl<'a> InstallPlan<'a> {
    /// Checks all that can be checked beforehand, and asks the reporter about deprecated versions
    /// and about sources that cannot be verified.
    pub fn prepare(self) -> Result<Prepared<'a>> {
        let (workspace, options) = (self.workspace, self.options);
        if options.dry_run {
            return Err(Error::usage("the plan of a dry run cannot be carried out"));
        }
        let recipes = self.recipes(&options.build)?;
        if let Some(recipes) = &recipes
            && !options.solve.deprecated
            && !workspace.config()?.settings()?.deprecated
        {
            consent_to_deprecated(
                workspace,
                recipes,
                self.steps.builds().map(|step| &step.spec),
            )?;
        }
        if options.fake {
            self.warn_of_changed_recipes()?;
        }
        self.check_builds(options.build.clone(), recipes)
    }

    pub(super) fn check_builds(
        self,
        mut build: BuildOptions,
        recipes: Option<BuildRecipes<'a>>,
    ) -> Result<Prepared<'a>> {
        let (workspace, steps) = (self.workspace, &self.steps);
        let mut sources = None;
        if let Some(recipes) = recipes {
            let templates = workspace.templates(&build)?;
            if self.options.venue == Venue::Here
                && let Some(first) = steps.builds().next()
            {
                templates.warm_up(recipes.of(&first.spec))?;
                workspace.share_templates(&templates);
            }
            // The kernel of a compute node may be another, so each job checks its own.
            if let Some(sandbox) = &workspace.config()?.settings()?.sandbox
                && self.options.venue == Venue::Here
            {
                let enforced = spkg_build::Enforced::here(sandbox)?;
                workspace
                    .reporter()
                    .status(format_args!("Building in a sandbox: {enforced}"));
            }
            if !build.allow_changed_recipes {
                check_recipes(steps, &recipes)?;
            }
            // Compute nodes can have software that the submitting host lacks.
            if self.options.venue == Venue::Here {
                check_externals(steps, recipes.current)?;
            }
            let found = sources_of(&recipes, steps.builds().map(|it| &it.spec))?;
            build.allow_unverified =
                consent_to_unverified(workspace, &recipes, &found, build.allow_unverified)?;
            sources = Some((recipes, found, templates));
        }
        Ok(Prepared {
            plan: self,
            build,
            sources,
        })
    }

    /// A fake install runs no recipe, so one that has changed is no reason to refuse it.
    fn warn_of_changed_recipes(&self) -> Result<()> {
        if self.workspace.environment()?.is_none() {
            return Ok(());
        }
        for spec in self.steps.steps.iter().map(|step| &step.spec) {
            let recipes = self.workspace.recipes()?;
            if !spec.is_external() && has_changed(spec, recipes).is_ok_and(|changed| changed) {
                self.workspace.reporter().warn(format_args!(
                    "the recipe of {} has changed since it was concretized",
                    spec.label()
                ));
            }
        }
        Ok(())
    }
}

impl Prepared<'_> {
    /// Takes the steps, drops `observer`, and brings views and modules into line. If the observer
    /// was interrupted, that last part is left to the next install.
    pub fn run(self, observer: impl Observer) -> Result<Installed> {
        let (plan, builder) = (&self.plan, self.builder()?);
        let affected = self.affected()?;
        // Only a build or a download needs a stage, so having none is no error here.
        let _ = plan.workspace.stages().map(|stages| stages.sweep());
        let steps = match &plan.options.venue {
            Venue::Here => plan.run_here(&plan.steps, builder.as_ref(), &observer)?,
            Venue::Slurm { program, detach } => {
                slurm::install(plan, builder.as_ref(), program, *detach, &observer)?
            }
        };
        let is_interrupted = observer.interrupted();
        drop(observer);
        let has_succeeded = steps.iter().all(|(_, outcome)| outcome.is_installed());
        let aftermath = match is_interrupted {
            true => Ok(()),
            false => converge(plan.workspace, &affected, has_succeeded),
        };
        Ok(Installed { steps, aftermath })
    }

    pub(super) fn builder(&self) -> Result<Option<Builder<'_>>> {
        let plan = &self.plan;
        let make = |(recipes, sources, templates)| -> Result<_> {
            let builder = (plan.workspace).builder(&self.build, recipes, sources, plan.jobs()?)?;
            Ok(Builder {
                templates,
                ..builder
            })
        };
        self.sources.clone().map(make).transpose()
    }

    /// The specs that are about to be installed or to become explicit.
    fn affected(&self) -> Result<Vec<ConcreteSpec>> {
        let plan = &self.plan.steps;
        let installs = self.plan.workspace.store()?.installs()?;
        let mut specs = Vec::new();
        for (spec, explicit) in &plan.present {
            let recorded = installs.installed(spec.dag_hash())?;
            let is_unchanged = recorded.is_some_and(|it| it.explicit || !explicit);
            if !is_unchanged {
                specs.push(spec.clone());
            }
        }
        specs.extend(plan.steps.iter().map(|step| step.spec.clone()));
        Ok(specs)
    }
}

/// Brings views, run environments and modules into line, even if nothing was installed just now.
fn converge(workspace: &Workspace, specs: &[ConcreteSpec], has_succeeded: bool) -> Result<()> {
    let viewed = workspace.converge_views(match has_succeeded {
        true => Advance::WhenNothingIsLost,
        false => Advance::WhenComplete,
    });
    workspace.after_install(specs)?;
    viewed?;
    if let Some(environment) = workspace.environment()?
        && matches!(environment.generation()?, Served::Earlier(_))
    {
        let news =
            "Views and modules keep the earlier packages until all of the lockfile is installed";
        workspace.reporter().status(news);
    }
    Ok(())
}
