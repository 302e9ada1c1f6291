//! Takes users' files out of a view that another has replaced, and removes the rest.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_host::Owned;
use spkg_host::tree::Walk;

use super::inventory::{Content, Inventory, RECORDS, Stamp};
use super::rename::rename_unless_taken;
use super::survey::Survey;

/// Removes the view in `old`. What spkg did not make there goes to the view at `root`.
pub(super) fn discard(old: &Path, root: &Path) -> io::Result<()> {
    if !old.is_symlink()
        && let Some(inventory) = Inventory::read(old)?
    {
        Survey::of(old, inventory, |_| false)?.remove_all()?;
        rescue(old, root, |_| false)?;
    }
    Owned::reserved(old)?.remove()
}

/// Moves to `root` what somebody wrote to `old` while it was being replaced. That is whatever `root`
/// lacks, unless it `is_ours`. Gives the stamps of what both have.
pub(super) fn rescue(
    old: &Path,
    root: &Path,
    is_ours: impl Fn(&Path) -> bool,
) -> io::Result<Vec<(PathBuf, Stamp)>> {
    let (mut walk, mut carried) = (Walk::below(old), Vec::new());
    while let Some(entry) = walk.next().transpose()? {
        let path = entry.relative_to(old);
        if RECORDS.iter().any(|name| path.as_os_str() == *name) || is_ours(path) {
            continue;
        }
        let mut to = root.join(path);
        let is_same = |found: &Metadata| match entry.kind.is_dir() {
            true => found.is_dir(),
            false => entry.metadata().is_ok_and(|own| own.ino() == found.ino()),
        };
        if let Some(found) = to.symlink_metadata().ok().filter(is_same) {
            carried.push((path.to_owned(), stamp_of(to, &found)?));
            continue;
        }
        walk.skip_folder();
        spkg_host::create_shared_folder(to.parent().unwrap_or(root))?;
        while !rename_unless_taken(&entry.path, &to)? {
            to.add_extension("kept");
        }
    }
    Ok(carried)
}

/// The stamp of another name for the thing at `path`.
fn stamp_of(path: PathBuf, found: &Metadata) -> io::Result<Stamp> {
    Ok(if found.is_dir() {
        Stamp::Folder
    } else if found.is_symlink() {
        Stamp::Link(fs_err::read_link(path)?.into())
    } else {
        Stamp::of_file(found, Content::SameAs(path.into()), "")
    })
}
