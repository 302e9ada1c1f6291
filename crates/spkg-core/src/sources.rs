//! Fetching, unpacking and patching sources without building them.

use std::path::PathBuf;

use spkg_build::{BuildOptions, BuildRecipes, Event, Observer, SourcesBySpec, sources_of};
use spkg_spec::{ConcreteSpec, Spec, to_build};

use crate::concretize::SolveOptions;
use crate::consent::consent_to_unverified;
use crate::targets::targets;
use crate::workspace::past_recipes;
use crate::{Error, Result, Workspace};

/// Whose sources are meant, and what to do with them.
#[derive(Debug, Clone, Default)]
pub struct SourceOptions {
    /// With none, all that the active environment has locked.
    pub specs: Vec<Spec>,
    pub solve: SolveOptions,
    /// Take in all their dependencies too.
    pub dependencies: bool,
    /// Leave out what satisfies one of these.
    pub excluded: Vec<Spec>,
    /// Leave out what is installed.
    pub skip_installed: bool,
    /// Accept sources that have no checksum or commit.
    pub allow_unverified: bool,
    pub goal: Goal,
}

/// How far to take the sources.
#[derive(Debug, Clone, Default)]
pub enum Goal {
    /// Into the source cache.
    #[default]
    Fetched,
    /// Unpacked into this new folder, or else into the spec's stage.
    Staged(Option<PathBuf>),
    /// Unpacked anew, in place of whatever the spec's stage holds.
    Restaged,
    Patched,
}

/// Sources that the user has agreed to.
pub struct SourcePlan<'a> {
    workspace: &'a Workspace,
    goal: &'a Goal,
    specs: Vec<ConcreteSpec>,
    recipes: BuildRecipes<'a>,
    sources: SourcesBySpec,
    options: BuildOptions,
}

/// Chooses the specs, and asks the reporter about any source that cannot be verified.
pub fn plan<'a>(workspace: &'a Workspace, options: &'a SourceOptions) -> Result<SourcePlan<'a>> {
    let mut specs = targets(workspace, &options.specs, &options.solve)?;
    if options.dependencies || options.specs.is_empty() {
        let all = to_build(&specs);
        specs = all.into_iter().cloned().collect();
    }
    specs.retain(|spec| !options.excluded.iter().any(|it| spec.satisfies(it)));
    if options.skip_installed {
        let installs = workspace.store()?.installs()?;
        specs.retain(|spec| !installs.is_installed(spec.dag_hash()));
    }
    if matches!(options.goal, Goal::Staged(Some(_))) && specs.len() > 1 {
        return Err(Error::usage("`--path` takes the sources of one spec"));
    }
    let recipes = past_recipes::for_specs(workspace, &specs)?;
    let sources = sources_of(&recipes, &specs)?;
    let allow_unverified =
        consent_to_unverified(workspace, &recipes, &sources, options.allow_unverified)?;
    Ok(SourcePlan {
        workspace,
        goal: &options.goal,
        specs,
        recipes,
        sources,
        options: BuildOptions {
            allow_unverified,
            ..BuildOptions::default()
        },
    })
}

impl SourcePlan<'_> {
    /// Takes one spec after another to the goal, until one fails or `observer` is interrupted.
    pub fn run(self, observer: &dyn Observer) -> Result<()> {
        let workspace = self.workspace;
        let builder = workspace.builder(
            &self.options,
            self.recipes,
            self.sources,
            workspace.default_jobs()?,
        )?;
        for spec in self.specs.iter().filter(|spec| !spec.is_external()) {
            let said =
                |verb, folder: PathBuf| format!("{verb} {} in {}", spec.name, folder.display());
            let done = match self.goal {
                Goal::Fetched => (builder.fetch(spec, observer))
                    .map(|_| format!("Fetched {}@{}", spec.name, spec.version)),
                Goal::Staged(folder) => {
                    let folder = folder.as_ref().map(std::path::absolute).transpose()?;
                    let stage = builder.stage(spec, folder.as_deref(), observer);
                    stage.map(|stage| said("Staged", stage))
                }
                Goal::Restaged => {
                    workspace.stages()?.remove(spec)?;
                    (builder.stage(spec, None, observer)).map(|stage| said("Staged", stage))
                }
                Goal::Patched => builder.patch(spec, observer).map(|it| said("Patched", it)),
            };
            observer.event(spec, Event::Downloaded);
            if observer.interrupted() {
                break;
            }
            workspace.reporter().status(done?);
        }
        Ok(())
    }
}
