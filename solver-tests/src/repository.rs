//! A checkout of spack-packages.

use std::path::{Path, PathBuf};

use anyhow::Result;
use solver_tests::settings;
use spkg_recipe::{Recipes, Settings};

/// The folder that holds `repo.yaml`.
pub(crate) fn builtin(checkout: &Path) -> Result<PathBuf> {
    Ok(fs_err::canonicalize(
        checkout.join("repos/spack_repo/builtin"),
    )?)
}

/// Its recipes, indexed in the user's cache.
pub(crate) fn open(checkout: &Path) -> Result<Recipes> {
    let cache = spkg_host::Dirs::from_env()?.cache;
    Ok(Recipes::open(
        Settings::new(vec![builtin(checkout)?], cache, &settings::host()),
        &|_| (),
    )?)
}
