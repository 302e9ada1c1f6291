//! Detects software on this machine and records it as externals.

use std::path::PathBuf;

use crate::{Error, Result, bail};
use serde_json::json;
use spkg_config::{Document, External, Position, Section};
use spkg_recipe::{COMPILER_TAG, Detected, Detection, LANGUAGES, Recipes};
use spkg_spec::Name;

use crate::Workspace;

/// Where and how to look.
#[derive(Default)]
pub struct Search<'a> {
    /// Prefixes or folders of programs. With none, the usual places.
    pub paths: &'a [PathBuf],
    /// How many packages to look for at a time; by default, one for each core.
    pub jobs: Option<usize>,
}

/// The installations of these packages. What goes wrong in one recipe is a warning.
pub fn detect(packages: &[Name], search: &Search, workspace: &Workspace) -> Result<Detection> {
    if let Some(missing) = search.paths.iter().find(|path| !path.is_dir()) {
        bail!("{} is not a folder", missing.display());
    }
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let hints = (!search.paths.is_empty()).then_some(search.paths);
    let detection =
        workspace
            .recipes()?
            .detect(packages, hints, search.jobs.unwrap_or_else(cores))?;
    for problem in &detection.problems {
        workspace.reporter().warn(problem);
    }
    Ok(detection)
}

/// Leaves out what the configuration has already.
pub fn only_new(mut found: Vec<Detected>, workspace: &Workspace) -> Result<Vec<Detected>> {
    let packages = workspace.config()?.packages()?;
    found.retain(|new| packages.externals().all(|known| known.spec != new.spec));
    Ok(found)
}

/// Adds externals to a `packages` section, before those that it has, unless it has them.
pub fn add(document: &mut Document, found: &[Detected]) -> spkg_config::Result<()> {
    for external in found.iter().rev() {
        let keys = [external.spec.name_or_empty(), "externals"];
        let spec = external.spec.to_string();
        // Another process may have found the same meanwhile.
        let present = document
            .get(&keys)
            .map(|list| list.items())
            .unwrap_or_default();
        if present
            .iter()
            .any(|entry| entry.get_str("spec") == Some(&spec))
        {
            continue;
        }
        let mut entry = json!({ "spec": spec, "prefix": external.prefix.to_string_lossy() });
        if !external.modules.is_empty() {
            entry["modules"] = json!(external.modules);
        }
        if !external.extra_attributes.is_empty() {
            entry["extra_attributes"] = json!(external.extra_attributes);
        }
        document.push(&keys, entry, Position::First)?;
    }
    Ok(())
}

/// The file that holds `packages` in the scope that changes go to.
pub fn file(scope: Option<&str>, workspace: &Workspace) -> Result<PathBuf> {
    let scope = workspace.config()?.writable_scope(scope)?;
    Ok(scope.file_of(Section::Packages).unwrap_or_default())
}

/// The externals among `all` that are compilers.
pub fn compilers<'a>(
    all: impl Iterator<Item = &'a External>,
    recipes: &Recipes,
) -> Vec<&'a External> {
    let names = recipes.with_tag(COMPILER_TAG);
    let is_compiler = |external: &&External| {
        names
            .iter()
            .any(|name| name == external.spec.name_or_empty())
    };
    all.filter(is_compiler).collect()
}

/// Detects compilers, and records in `scope` those that are new.
pub fn add_compilers(
    search: &Search,
    scope: Option<&str>,
    workspace: &Workspace,
) -> Result<Vec<Detected>> {
    let names = workspace.recipes()?.with_tag(COMPILER_TAG);
    let new = only_new(detect(&names, search, workspace)?.externals, workspace)?;
    if !new.is_empty() {
        workspace
            .config()?
            .edit(scope, Section::Packages, |document| add(document, &new))?;
    }
    Ok(new)
}

/// Looks for compilers if none is configured. Call it before reading `packages` for a solve.
pub(crate) fn ensure_compilers(workspace: &Workspace, recipes: &Recipes) -> Result<()> {
    let configured = compilers(workspace.config()?.packages()?.externals(), recipes);
    if configured.is_empty() && !recipes.with_tag(COMPILER_TAG).is_empty() {
        find_first_compilers(workspace)?;
    }
    Ok(())
}

/// The languages that none of these compilers has a program for.
pub(crate) fn missing_languages(compilers: &[&External]) -> Vec<&'static str> {
    let is_missing = |language: &&str| {
        let mut programs = compilers
            .iter()
            .filter_map(|it| it.extra_attributes.get("compilers"));
        !programs.any(|by_language| by_language[*language].is_string())
    };
    LANGUAGES.into_iter().filter(is_missing).collect()
}

/// They go to the user's scope and never into an environment, whose manifest may be shared.
fn find_first_compilers(workspace: &Workspace) -> Result<()> {
    if workspace.options().read_only {
        return Err(Error::refused("no compiler is configured").hint("run `spkg compiler find`"));
    }
    let scope = Some(workspace.config()?.personal_scope());
    let found = add_compilers(&Search::default(), scope, workspace)?;
    if found.is_empty() {
        let refusal = Error::refused("no compiler is configured, and none was found on PATH");
        return Err(
            refusal.hint("install one, or name its folder with `spkg compiler find FOLDER`")
        );
    }
    let names: Vec<String> = found.iter().map(|compiler| label(&compiler.spec)).collect();
    workspace.reporter().status(format_args!(
        "Found {}; recorded in {}",
        names.join(", "),
        file(scope, workspace)?.display()
    ));
    Ok(())
}

/// `name@version`.
pub fn label(spec: &spkg_spec::Spec) -> String {
    format!(
        "{}@{}",
        spec.name_or_empty(),
        spec.versions.to_string().trim_start_matches('=')
    )
}
