//! Checks of installed packages, and the repair of the store's database.

use std::path::{Path, PathBuf};

use spkg_spec::{ConcreteSpec, Spec};
use spkg_store::verify::{Differences, Unresolved, check_file, check_libraries, check_prefix};
use spkg_store::{Reindexed, State};

use crate::installed::{Selector, specs_of};
use crate::words::counted;
use crate::workspace::Freshness;
use crate::{Result, Workspace};

/// A package with programs or libraries that would not load.
#[derive(Debug)]
pub struct Broken {
    pub spec: ConcreteSpec,
    pub prefix: PathBuf,
    pub files: Vec<Unresolved>,
}

/// What is wrong with the version of an installed package.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VersionProblem {
    NoRecipe,
    Unknown,
    Deprecated,
}

/// How one installed file differs from what was installed.
pub fn file(path: &Path) -> Result<Differences> {
    Ok(check_file(&std::path::absolute(path)?)?)
}

/// How the files of each package differ from what was installed. Each query must match one
/// package, unless `all`. With `local`, upstream packages are left out.
pub fn manifests(
    workspace: &Workspace,
    queries: &[Spec],
    all: bool,
    local: bool,
) -> Result<Vec<(ConcreteSpec, Differences)>> {
    let selector = Selector::new(workspace)?.accepting(|install| {
        install.state == State::Installed && !(local && install.upstream.is_some())
    });
    let (installs, mut found) = (workspace.store()?.installs()?, Vec::new());
    for spec in specs_of(selector.each(queries, all)?) {
        if !spec.is_external() {
            let differences = check_prefix(&installs.prefix(&spec)?)?;
            found.push((spec, differences));
        }
    }
    Ok(found)
}

/// The matching packages that need a library which their RPATHs do not lead to.
pub fn libraries(workspace: &Workspace, queries: &[Spec]) -> Result<Vec<Broken>> {
    let mut specs = specs_of(Selector::new(workspace)?.each(queries, true)?);
    specs.retain(|spec| !spec.is_external());
    let count = counted(specs.len(), "package");
    workspace
        .reporter()
        .status(format_args!("Checking the libraries of {count}"));
    let (installs, mut broken) = (workspace.store()?.installs()?, Vec::new());
    for spec in specs {
        let prefix = installs.prefix(&spec)?;
        let mut files = check_libraries(&prefix, &[])?;
        // Only then is it worth asking what the recipe allows.
        if !files.is_empty() {
            let answers =
                workspace.recipe_environments(std::slice::from_ref(&spec), Freshness::AsRecorded);
            if let Some(answer) = answers.unwrap_or_default().get(spec.dag_hash()) {
                files = check_libraries(&prefix, &answer.unresolved_libraries)?;
            }
        }
        if !files.is_empty() {
            broken.push(Broken {
                spec,
                prefix,
                files,
            });
        }
    }
    Ok(broken)
}

/// The matching packages whose version is deprecated, or unknown to the recipes.
pub fn versions(
    workspace: &Workspace,
    queries: &[Spec],
) -> Result<Vec<(ConcreteSpec, VersionProblem)>> {
    let specs = specs_of(Selector::new(workspace)?.each(queries, true)?);
    let (recipes, mut found) = (workspace.recipes()?, Vec::new());
    for spec in &specs {
        let recipe = recipes.of_node(spec);
        // The version of an external, a commit or a compiler's runtime need not be in the recipe.
        let is_own_version = spec.is_external()
            || spec.version.git_ref().is_some()
            || recipe
                .as_ref()
                .is_ok_and(|recipe| recipe.has_tag("runtime"));
        let problem = match recipe.as_ref().map(|recipe| recipe.version(&spec.version)) {
            Err(_) => VersionProblem::NoRecipe,
            Ok(None) if is_own_version => continue,
            Ok(None) => VersionProblem::Unknown,
            Ok(Some(declared)) if declared.deprecated => VersionProblem::Deprecated,
            Ok(Some(_)) => continue,
        };
        found.push((spec.clone(), problem));
    }
    Ok(found)
}

/// Rebuilds the database from the prefixes, and brings module trees and views into line with it.
/// With `trust_unfinished`, a prefix without an install manifest is recorded too.
pub fn reindex(workspace: &Workspace, trust_unfinished: bool) -> Result<Reindexed> {
    let report = workspace.store()?.reindex(trust_unfinished)?;
    if let Err(error) = workspace.update_views() {
        workspace
            .reporter()
            .warn_of("the views were not updated", error);
    }
    workspace.update_enabled_modules(&[])?;
    Ok(report)
}
