//! Visiting the files of a prefix, and the folders between a root and what is below it.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use spkg_host::tree::Walk;

use crate::Result;

/// Visits each entry of [`Walk::of`] with its metadata.
pub fn walk(root: &Path, visit: &mut dyn FnMut(&Path, &Metadata) -> Result<()>) -> Result<()> {
    Walk::of(root).try_for_each(|entry| {
        let entry = entry?;
        visit(&entry.path, &entry.metadata()?)
    })
}

/// Creates the missing folders of `path` with the mode of the nearest one that exists, so that a
/// store shared by a group stays writable by it under any umask.
pub fn create_like_parent(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    create_like_parent(parent)?;
    match spkg_host::open_to_group_at_once(path, || fs_err::create_dir(path)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        Err(error) => Err(error),
        Ok(()) => {
            let mode = fs_err::metadata(parent)?.mode() & 0o3777;
            fs_err::set_permissions(path, PermissionsExt::from_mode(mode))
        }
    }
}

/// Removes the folders between `root` and `path` that are empty.
pub fn remove_empty_parents(path: &Path, root: &Path) {
    let parents = path.ancestors().skip(1);
    for folder in parents.take_while(|folder| *folder != root && folder.starts_with(root)) {
        if std::fs::remove_dir(folder).is_err() {
            break;
        }
    }
}
