//! Where a package, its sources, a repository or an environment is.

use std::path::PathBuf;

use spkg_build::{BuildOptions, Builder};
use spkg_spec::{ConcreteSpec, Spec};

use crate::installed::Selector;
use crate::targets::target;
use crate::workspace::package_name;
use crate::{Context, Error, Result, WithHint, Workspace};

/// A folder that can be asked for.
#[derive(Debug, Clone)]
pub enum Place {
    /// What `$spack` stands for in configuration.
    Root,
    /// The folder that holds the stages.
    Stages,
    /// An environment by name, or the active one.
    Environment(Option<String>),
    /// A view of the active environment by name, or the active view.
    View(Option<String>),
    /// A repository by namespace, or the first one.
    Repository(Option<String>),
    Recipe(Spec),
    /// With `first`, the first of several matches is taken.
    Prefix {
        query: Spec,
        first: bool,
    },
    Stage(Spec),
    Sources(Spec),
    Build(Spec),
}

/// The folder. Only unpacked sources must exist.
pub fn locate(workspace: &Workspace, place: Place) -> Result<PathBuf> {
    let concrete = |spec| target(workspace, spec, &Default::default());
    Ok(match place {
        Place::Root => workspace.context()?.spack_root(),
        Place::Stages => workspace.stages()?.root().to_owned(),
        Place::Environment(Some(name)) => workspace.find_environment(&name)?,
        Place::Environment(None) => workspace
            .require_environment("location -e")?
            .folder()
            .into(),
        Place::View(name) => view(name.as_deref(), workspace)?,
        Place::Repository(namespace) => repository(namespace.as_deref(), workspace)?,
        Place::Recipe(spec) => recipe_folder(&spec, workspace)?,
        Place::Prefix { query, first } => {
            let found = Selector::new(workspace)?.one_or_first(&query, first)?;
            workspace.store()?.installs()?.prefix(&found.spec)?
        }
        Place::Stage(spec) => workspace.stages()?.path_of(&concrete(&spec)?)?,
        Place::Sources(spec) => sources(&concrete(&spec)?, workspace)?,
        Place::Build(spec) => {
            let options = BuildOptions::default();
            let spec = concrete(&spec)?;
            let recipes = crate::workspace::past_recipes::for_specs(workspace, [&spec])?;
            let builder = workspace.builder(&options, recipes, Default::default(), 1)?;
            builder.build_folder(&spec)?
        }
    })
}

fn sources(spec: &ConcreteSpec, workspace: &Workspace) -> Result<PathBuf> {
    let folder = Builder::source_folder(spec, &workspace.stages()?.path_of(spec)?);
    if !folder.is_dir() {
        let reason = format!("the sources of {} are not unpacked", spec.label());
        let hint = "`spkg stage` unpacks them; for the prefix of an installed package, pass `-i`";
        return Err(Error::refused(reason).hint(hint));
    }
    Ok(folder)
}

fn view(name: Option<&str>, workspace: &Workspace) -> Result<PathBuf> {
    let environment = workspace.require_environment("location -v")?;
    let name = name
        .or(workspace.context()?.variable("SPACK_ENV_VIEW"))
        .unwrap_or("default");
    let found = environment.view(name)?;
    Ok(found
        .with_context(|| format!("the environment has no view `{name}`"))?
        .view
        .root)
}

fn repository(namespace: Option<&str>, workspace: &Workspace) -> Result<PathBuf> {
    let mut repositories = workspace.recipes()?.repositories().iter();
    let found = repositories.find(|found| namespace.is_none_or(|wanted| found.namespace == wanted));
    let missing = || format!("there is no repository `{}`", namespace.unwrap_or_default());
    Ok(found
        .with_context(missing)
        .hint("`spkg repo list` shows them")?
        .root
        .clone())
}

fn recipe_folder(spec: &Spec, workspace: &Workspace) -> Result<PathBuf> {
    let (recipes, name) = (workspace.recipes()?, package_name(spec)?);
    let mut repositories = recipes.repositories().iter();
    let (holder, full_name) = match &spec.namespace {
        Some(namespace) => (
            repositories.find(|found| found.namespace == *namespace),
            format!("{namespace}.{name}"),
        ),
        None => (recipes.repository_of(name), name.to_owned()),
    };
    // A broken recipe still has a folder; only for a missing one does the index have the words.
    let mut file = match holder.map(|found| found.recipe_file(name)) {
        Some(file) if file.is_file() => file,
        _ => recipes.get(&full_name)?.place(Default::default()).file,
    };
    file.pop();
    Ok(file)
}
