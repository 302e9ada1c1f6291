//! The repository under `repo/`, which the executable carries.

use std::io;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::{Error, Repository};

/// The namespace of the bundled recipes.
pub const NAMESPACE: &str = "bundled";

/// What `repos.yaml` says in place of a path to mean this repository.
pub const LOCATION: &str = "$bundled";

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../repo");

/// Gives the folder that holds the repository's `repo.yaml`, unpacking it under `cache` if needed.
pub fn unpack(cache: &Path) -> io::Result<PathBuf> {
    let copy = spkg_python::embedded::unpack(&FILES, &cache.join(NAMESPACE))?;
    Ok(copy.join("spack_repo").join(NAMESPACE))
}

pub(crate) fn open(cache: &Path) -> Result<Repository, Error> {
    Repository::open(&unpack(cache).map_err(Error::Cache)?)
}
