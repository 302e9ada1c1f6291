//! What is done to a prefix between its recipe's last phase and its commit.

pub(crate) mod fake;
pub(crate) mod linking;
pub(crate) mod provenance;
pub(crate) mod shebang;

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use spkg_store::{METADATA, walk};

use crate::Result;

/// Visits the regular files that a package installed and that can be read.
pub(crate) fn for_each_file(
    prefix: &Path,
    mut visit: impl FnMut(&Path, &Metadata) -> Result<()>,
) -> Result<()> {
    let metadata_folder = prefix.join(METADATA);
    let mut files = Vec::new();
    walk(prefix, &mut |path, found| {
        if found.is_file() && found.mode() & 0o400 != 0 && !path.starts_with(&metadata_folder) {
            files.push((path.to_owned(), found.clone()));
        }
        Ok(())
    })?;
    files
        .iter()
        .try_for_each(|(path, found)| visit(path, found))
}

/// Runs `edit` on a file or folder that the package may have made read-only.
pub(crate) fn while_writable<T>(path: &Path, edit: impl FnOnce() -> Result<T>) -> Result<T> {
    use std::os::unix::fs::PermissionsExt;
    let before = fs_err::metadata(path)?.permissions();
    if before.mode() & 0o200 != 0 {
        return edit();
    }
    fs_err::set_permissions(path, PermissionsExt::from_mode(before.mode() | 0o200))?;
    let result = edit();
    fs_err::set_permissions(path, before)?;
    result
}
