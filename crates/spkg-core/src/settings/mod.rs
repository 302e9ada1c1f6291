//! Reading the configuration, and changing the values in one of its scopes.

mod formats;
mod packages;
mod reading;

pub use formats::{Files, plan_revert, plan_update};
pub use packages::{change_requirement, prefer_installed};
pub use reading::{Source, check, read};

use std::path::{Path, PathBuf};

use spkg_config::{Assignment, MANIFEST, Scope, Section, yaml};

use crate::{Context, Error, Result, Workspace};

/// Adds all that a file of sections, or a manifest, holds.
pub fn add_file(workspace: &Workspace, scope: Option<&str>, file: &Path) -> Result<()> {
    let mut root = yaml::read(&workspace.context()?.current_dir.join(file))?;
    if let Some(body) = root.get_mut("spack") {
        root = std::mem::take(body);
    }
    Ok(workspace.config()?.add(scope, &root)?)
}

/// Adds one value. `path` is keys and the value, joined by colons: `config:build_jobs:4`.
pub fn add(workspace: &Workspace, scope: Option<&str>, path: &str) -> Result<()> {
    let assignment = Assignment::parse(path)?;
    if !path.contains(':') {
        let mistake = Error::usage(format!("`{path}` has no value"));
        return Err(mistake.hint("write it like `config:build_jobs:4`"));
    }
    Ok(workspace.config()?.add(scope, &assignment.to_node())?)
}

/// Removes a key, or an item of a list. `path` is as for [`add`].
pub fn remove(workspace: &Workspace, scope: Option<&str>, path: &str) -> Result<()> {
    let config = workspace.config()?;
    let assignment = Assignment::parse(path)?;
    if config.edit(scope, assignment.section, |document| {
        assignment.retract(document)
    })? {
        return Ok(());
    }
    let here = &config.writable_scope(scope)?.name;
    let holders = config.scopes_with(assignment.section, &assignment.target())?;
    let hint = match holders
        .iter()
        .find(|other| other.is_writable() && other.name != *here)
    {
        Some(other) => format!("it may be in another: pass `--scope {}`", other.name),
        None => format!(
            "`spkg config blame {}` shows where each value is",
            assignment.section
        ),
    };
    Err(Error::refused(format!("`{path}` is not in the scope `{here}`")).hint(hint))
}

/// The file of a section in a scope. In an environment, with no scope named, that is its manifest.
pub fn file_to_edit(
    workspace: &Workspace,
    scope: Option<&str>,
    section: Option<Section>,
) -> Result<PathBuf> {
    // A manifest is found without being read, so that a broken one can be mended.
    match (workspace.environment_folder()?, scope, section) {
        (Some(folder), None, _) => Ok(folder.join(MANIFEST)),
        (.., Some(section)) => {
            let file = workspace.config()?.writable_scope(scope)?.file_of(section);
            file.context("the scope has no file")
        }
        _ => Err(Error::usage("name a section, or activate an environment")),
    }
}

/// Which of Spack's types of scope this is, in order.
pub fn types_of(scope: &Scope) -> Vec<&'static str> {
    let types = [
        ("env", scope.name.starts_with("env:")),
        ("include", scope.included),
        ("internal", scope.path().is_none()),
        ("path", scope.path().is_some()),
    ];
    let held = types.into_iter().filter(|(_, holds)| *holds);
    held.map(|(name, _)| name).collect()
}
