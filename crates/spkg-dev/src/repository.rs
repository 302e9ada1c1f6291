//! Opens the recipes of a checkout of spack-packages.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use spkg_host::Dirs;
use spkg_python::services::SpecServices;
use spkg_python::worker::Worker;
use spkg_recipe::{Recipes, Settings};

/// The `builtin` repository of a checkout, wherever its generation keeps it.
pub(crate) fn builtin(checkout: &Path) -> Result<PathBuf> {
    let places = ["repos/spack_repo/builtin", "repos/builtin"].map(|place| checkout.join(place));
    let found = places
        .into_iter()
        .find(|root| root.join("repo.yaml").is_file());
    let root = found
        .with_context(|| format!("{} is no checkout of spack-packages", checkout.display()))?;
    Ok(fs_err::canonicalize(root)?)
}

/// Settings for the recorded host, with the user's own cache.
pub(crate) fn settings(checkout: &Path) -> Result<Settings> {
    settings_of(builtin(checkout)?)
}

/// The same for the repository in `root`.
pub(crate) fn settings_of(root: PathBuf) -> Result<Settings> {
    let cache = Dirs::from_env()?.cache;
    let as_text = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let variables = names.filter_map(|name| as_text(&name)).collect();
    Ok(Settings::new(
        vec![root],
        cache,
        &solver_tests::settings::host(),
        &variables,
    ))
}

/// Its recipes, indexed in the user's cache.
pub(crate) fn open(checkout: &Path) -> Result<Recipes> {
    Ok(Recipes::open(settings(checkout)?, &|_| ())?)
}

/// A worker that can also run the jobs of a Python module with this source, which goes in `folder`.
pub(crate) fn worker_with(
    recipes: &Recipes,
    folder: &Path,
    (module, source): (&str, &str),
) -> Result<Worker> {
    fs_err::write(folder.join(format!("{module}.py")), source)?;
    let mut worker = recipes.launcher()?.spawn_quiet()?;
    let importable = json!({ "sitedir": folder });
    worker.run::<Value>("site:addsitedir", &importable, &mut SpecServices::default())?;
    Ok(worker)
}
