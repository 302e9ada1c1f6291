//! Visiting the files of a prefix, and the folders between a root and what is below it.

use std::fs::Metadata;
use std::path::Path;

pub use spkg_host::create_like_parent;
use spkg_host::tree::Walk;

use crate::Result;

/// Visits each entry of [`Walk::of`] with its metadata.
pub fn walk(root: &Path, visit: &mut dyn FnMut(&Path, &Metadata) -> Result<()>) -> Result<()> {
    Walk::of(root).try_for_each(|entry| {
        let entry = entry?;
        visit(&entry.path, &entry.metadata()?)
    })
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
