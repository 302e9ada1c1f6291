//! What using an environment does to a shell's variables.

use std::path::{Path, PathBuf};

use spkg_env::{Activation, DEFAULT_VIEW, Environment, NamedView};
use spkg_shell::Variables;

use super::create::{CreateOptions, create, create_in};
use crate::{Context, Result, Workspace, ensure};

/// The name of the environment that is taken when none is given.
const DEFAULT: &str = "default";

#[derive(Debug, Clone, Default)]
pub struct ActivateOptions {
    pub place: Place,
    pub view: ViewChoice,
    /// Make the environment if there is none.
    pub create: bool,
    /// What it then starts with.
    pub new: CreateOptions,
}

/// Where the environment is.
#[derive(Debug, Clone, Default)]
pub enum Place {
    /// It is the one called `default`, which is made if need be.
    #[default]
    Default,
    /// It has this name, or else is at this path.
    Named(String),
    Folder(String),
    /// It is made in a new temporary folder.
    Temporary,
}

/// The view to put on the search paths.
#[derive(Debug, Clone, Default)]
pub enum ViewChoice {
    /// The default one, if there is one.
    #[default]
    Default,
    Named(String),
    None,
}

pub struct Activated {
    pub folder: PathBuf,
    /// All the variables of a shell that uses the environment.
    pub variables: Variables,
}

pub fn activate(workspace: &Workspace, options: &ActivateOptions) -> Result<Activated> {
    let workspace = &workspace.within(folder(workspace, options)?);
    let environment = || workspace.require_environment("env activate");
    // Whatever is wrong with the views, the user still needs a shell to mend it in.
    if workspace
        .are_views_behind(environment()?)
        .unwrap_or_default()
        && let Err(error) = workspace.update_views()
    {
        workspace
            .reporter()
            .warn_of("the views are out of date", error);
    }
    let environment = environment()?;
    let mut changes = environment.config().env_vars()?;
    let view = chosen_view(&options.view, environment)?;
    if let Some(view) = &view {
        changes.extend(workspace.view_changes(environment, view)?);
    }
    let activation = Activation {
        folder: environment.folder(),
        view: view.as_ref().map(|view| view.name.as_str()),
        changes,
    };
    Ok(Activated {
        folder: environment.folder().to_owned(),
        variables: activation.apply(workspace.variables()?),
    })
}

/// All the variables of this process without the environment that is activated.
pub fn deactivate(workspace: &Workspace) -> Result<Variables> {
    let is_active = workspace.context()?.variable("SPACK_ENV").is_some();
    ensure!(is_active, "no environment is active");
    Ok(spkg_env::deactivated(workspace.variables()?))
}

/// The environment's folder, after making the environment if that was asked for.
fn folder(workspace: &Workspace, options: &ActivateOptions) -> Result<PathBuf> {
    let (name, found) = match &options.place {
        Place::Default => (DEFAULT, workspace.find_environment(DEFAULT)),
        Place::Named(name) => (&**name, workspace.find_environment(name)),
        Place::Folder(path) => (&**path, workspace.environment_at(Path::new(path))),
        Place::Temporary => {
            let folder = tempfile::Builder::new().prefix("spack-").tempdir()?.keep();
            return create_in(workspace, &folder, &options.new).map(|()| folder);
        }
    };
    if found.is_ok() || !(options.create || matches!(options.place, Place::Default)) {
        return found;
    }
    let is_folder = matches!(options.place, Place::Folder(_));
    create(workspace, name, is_folder, &options.new)
}

fn chosen_view(choice: &ViewChoice, environment: &Environment) -> Result<Option<NamedView>> {
    Ok(match choice {
        ViewChoice::None => None,
        ViewChoice::Default => environment.view(DEFAULT_VIEW)?,
        ViewChoice::Named(name) => {
            let missing = || format!("the environment has no view `{name}`");
            Some(environment.view(name)?.with_context(missing)?)
        }
    })
}
