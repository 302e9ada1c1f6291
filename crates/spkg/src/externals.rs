//! Detects software on this machine and records it as externals.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use spkg_config::{Document, External, Position, Section};
use spkg_recipe::{COMPILER_TAG, Detected, Detection, LANGUAGES};
use spkg_spec::Name;

use crate::session::Session;

/// Where and how to look.
#[derive(Default)]
pub(crate) struct Search<'a> {
    /// Prefixes or folders of programs. With none, the usual places.
    pub(crate) paths: &'a [PathBuf],
    /// How many packages to look for at a time; by default, one for each core.
    pub(crate) jobs: Option<usize>,
}

/// The installations of these packages. What goes wrong in one recipe is a warning.
pub(crate) fn detect(packages: &[Name], search: &Search, session: &Session) -> Result<Detection> {
    if let Some(missing) = search.paths.iter().find(|path| !path.is_dir()) {
        bail!("{} is not a folder", missing.display());
    }
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let hints = (!search.paths.is_empty()).then_some(search.paths);
    let detection =
        session
            .recipes()?
            .detect(packages, hints, search.jobs.unwrap_or_else(cores))?;
    for problem in &detection.problems {
        warning!("{problem}");
    }
    Ok(detection)
}

/// Leaves out what the configuration has already.
pub(crate) fn only_new(mut found: Vec<Detected>, session: &Session) -> Result<Vec<Detected>> {
    let packages = session.config()?.packages()?;
    found.retain(|new| packages.externals().all(|known| known.spec != new.spec));
    Ok(found)
}

/// Adds externals to a `packages` section, before those that it has, unless it has them.
pub(crate) fn add(document: &mut Document, found: &[Detected]) -> spkg_config::Result<()> {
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
pub(crate) fn file(scope: Option<&str>, session: &Session) -> Result<PathBuf> {
    let scope = session.config()?.writable_scope(scope)?;
    Ok(scope.file_of(Section::Packages).unwrap_or_default())
}

/// The externals among `all` that are compilers.
pub(crate) fn compilers<'a>(
    all: impl Iterator<Item = &'a External>,
    session: &Session,
) -> Result<Vec<&'a External>> {
    let names = session.recipes()?.with_tag(COMPILER_TAG);
    let is_compiler = |external: &&External| {
        names
            .iter()
            .any(|name| name == external.spec.name_or_empty())
    };
    Ok(all.filter(is_compiler).collect())
}

/// Detects compilers, and records in `scope` those that are new.
pub(crate) fn add_compilers(
    search: &Search,
    scope: Option<&str>,
    session: &Session,
) -> Result<Vec<Detected>> {
    let names = session.recipes()?.with_tag(COMPILER_TAG);
    let new = only_new(detect(&names, search, session)?.externals, session)?;
    if !new.is_empty() {
        session
            .config()?
            .edit(scope, Section::Packages, |document| add(document, &new))?;
        session.reload()?;
    }
    Ok(new)
}

/// Readies the compilers for a solve: call it before reading `packages`.
pub(crate) fn ensure_compilers(session: &Session) -> Result<()> {
    let configured = || compilers(session.config()?.packages()?.externals(), session);
    if configured()?.is_empty() && !session.recipes()?.with_tag(COMPILER_TAG).is_empty() {
        find_first_compilers(session)?;
    }
    let configured = configured()?;
    let is_missing = |language: &&str| {
        let mut programs = configured
            .iter()
            .filter_map(|it| it.extra_attributes.get("compilers"));
        !programs.any(|by_language| by_language[*language].is_string())
    };
    session
        .recipes()?
        .lack_languages(LANGUAGES.into_iter().filter(is_missing).collect());
    Ok(())
}

/// They go to the user's scope and never into an environment, whose manifest may be shared.
fn find_first_compilers(session: &Session) -> Result<()> {
    let scope = Some("user");
    let found = add_compilers(&Search::default(), scope, session)?;
    if found.is_empty() {
        bail!(
            "no compiler is configured, and none was found on PATH\n\
             hint: install one, or name its folder with `spkg compiler find FOLDER`"
        );
    }
    let names: Vec<String> = found.iter().map(|compiler| label(&compiler.spec)).collect();
    status!(
        "Found {}; recorded in {}",
        names.join(", "),
        file(scope, session)?.display()
    );
    Ok(())
}

/// `name@version`.
pub(crate) fn label(spec: &spkg_spec::Spec) -> String {
    format!(
        "{}@{}",
        spec.name_or_empty(),
        spec.versions.to_string().trim_start_matches('=')
    )
}
