//! File operations on whole prefixes. None of them follows a symbolic link.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use crate::Result;

/// Visits `root` and everything below it, each folder before it is listed.
pub fn walk(root: &Path, visit: &mut dyn FnMut(&Path, &Metadata) -> Result<()>) -> Result<()> {
    let mut waiting = vec![root.to_owned()];
    while let Some(path) = waiting.pop() {
        let metadata = fs_err::symlink_metadata(&path)?;
        visit(&path, &metadata)?;
        if metadata.is_dir() {
            for entry in fs_err::read_dir(&path)? {
                waiting.push(entry?.path());
            }
        }
    }
    Ok(())
}

/// Whether there is anything at `path`, even a dangling link. Not knowing is an error.
pub(crate) fn is_present(path: &Path) -> io::Result<bool> {
    Ok(if_found(fs_err::symlink_metadata(path))?.is_some())
}

/// Turns "there is no such file" into `None`.
pub(crate) fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

/// Removes whatever is at `path`, read-only folders included.
pub fn remove_tree(path: &Path) -> Result<()> {
    let Some(metadata) = if_found(fs_err::symlink_metadata(path))? else {
        return Ok(());
    };
    if !metadata.is_dir() {
        return Ok(fs_err::remove_file(path)?);
    }
    if std::fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    walk(path, &mut |path, metadata| {
        if metadata.is_dir() && metadata.mode() & 0o700 != 0o700 {
            fs_err::set_permissions(path, PermissionsExt::from_mode(metadata.mode() | 0o700))?;
        }
        Ok(())
    })?;
    Ok(fs_err::remove_dir_all(path)?)
}

/// Creates the missing folders of `path` with the mode of the nearest one that exists, so that a
/// store shared by a group stays writable by it under any umask.
pub fn create_like_parent(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    create_like_parent(parent)?;
    match fs_err::create_dir(path) {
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
