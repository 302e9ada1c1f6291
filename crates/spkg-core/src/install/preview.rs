//! All that is known of a plan's steps before any has been taken.

use std::path::PathBuf;

use spkg_build::{Action, Step, check_externals, check_recipes, sources_of};
use spkg_fetch::Sources;
use spkg_python::build::Description;
use spkg_spec::{ConcreteSpec, Name};

use super::planning::InstallPlan;
use crate::Result;

/// The answer of a dry run.
pub struct Preview {
    /// The needed specs that are installed or external, each with its prefix.
    pub present: Vec<(ConcreteSpec, PathBuf)>,
    /// In the order that one job at a time would take them.
    pub steps: Vec<PreviewedStep>,
    /// What would stop the install before its first step, if anything.
    pub verdict: Result<()>,
}

pub struct PreviewedStep {
    pub step: Step,
    pub prefix: PathBuf,
    /// The packages of the steps that must be done first.
    pub after: Vec<Name>,
    /// Only for a build from source.
    pub build: Option<(Sources, Description)>,
}

impl InstallPlan<'_> {
    pub fn preview(&self) -> Result<Preview> {
        let (workspace, plan) = (self.workspace, &self.steps);
        let installs = workspace.store()?.installs()?;
        let ordered: Vec<_> = plan.order().into_iter().map(|at| &plan.steps[at]).collect();
        let is_build = |step: &&Step| step.action == Action::Build;
        let builds: Vec<_> = ordered.iter().copied().filter(is_build).collect();
        let (mut details, mut verdict) = (Vec::new(), Ok(()));
        let options = &self.options.build;
        if let Some(recipes) = self.recipes(options)? {
            let sources = sources_of(&recipes, builds.iter().map(|step| &step.spec))?;
            let builder = workspace.builder(options, recipes.clone(), sources, self.jobs()?)?;
            let sources = builds.iter().map(|step| builder.sources.get(&step.spec));
            let sources = sources.map(|found| found.cloned().unwrap_or_default());
            details.extend(sources.zip(builder.describe(&builds)?));
            verdict = check_externals(plan, recipes.current);
            if !options.allow_changed_recipes {
                verdict = verdict.and_then(|()| check_recipes(plan, &recipes));
            }
        }
        let mut details = details.into_iter();
        let describe = |step: &Step| {
            let needs = step.needs.iter().map(|&need| &plan.steps[need].spec);
            Ok(PreviewedStep {
                step: step.clone(),
                prefix: installs.prefix(&step.spec)?,
                after: needs.map(|spec| spec.name.clone()).collect(),
                build: is_build(&step).then(|| details.next()).flatten(),
            })
        };
        let with_prefix =
            |(spec, _): &(ConcreteSpec, bool)| Ok((spec.clone(), installs.prefix(spec)?));
        Ok(Preview {
            present: plan
                .present
                .iter()
                .map(with_prefix)
                .collect::<Result<_>>()?,
            steps: ordered.into_iter().map(describe).collect::<Result<_>>()?,
            verdict: verdict.map_err(Into::into),
        })
    }
}
