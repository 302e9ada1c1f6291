//! The repository under `repo/`, which the executable carries.

use std::io;
use std::path::{Path, PathBuf};

use include_dir::{Dir, File, include_dir};
use spkg_python::embedded::unpack_as;

use crate::{Error, Repository};

/// The namespace of the bundled recipes.
pub const NAMESPACE: &str = "bundled";

/// What `repos.yaml` says in place of a path to mean this repository.
pub const LOCATION: &str = "$bundled";

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../repo");

/// Where the repository lies in a copy of the files.
const INSIDE_COPY: &str = "spack_repo/bundled";
/// Each content has a copy of its own.
const COPY: &str = env!("SPKG_BUNDLED_FINGERPRINT");

/// Gives the folder that holds the repository's `repo.yaml`, unpacking it under `cache` if needed.
///
/// Only that file is compared. The others are mended when the index notices a change, and before
/// Python reads any.
pub fn unpack(cache: &Path) -> io::Result<PathBuf> {
    let copy = cache.join(NAMESPACE).join(COPY);
    let manifest = Path::new(INSIDE_COPY).join("repo.yaml");
    let found = std::fs::read(copy.join(&manifest)).ok();
    let root = copy.join(INSIDE_COPY);
    let is_sound = found.as_deref() == FILES.get_file(manifest).map(File::contents);
    if !is_sound || !root.join("packages").is_dir() {
        unpack_as(&FILES, &copy)?;
    }
    Ok(root)
}

pub(crate) fn open(cache: &Path) -> Result<Repository, Error> {
    Repository::open(&unpack(cache).map_err(Error::Cache)?)
}

/// If `repository` is a copy of this one, writes what is missing or damaged in it. Whoever may not
/// write there meets the damage as in any repository.
pub(crate) fn mend(repository: &Repository) {
    let root = &repository.root;
    if root.ends_with(Path::new(COPY).join(INSIDE_COPY))
        && let Some(copy) = root.ancestors().find(|folder| folder.ends_with(COPY))
    {
        let _ = unpack_as(&FILES, copy);
    }
}
