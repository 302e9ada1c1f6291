//! Tells that a view needs no change, holding only a few folders in memory.
//!
//! The packages' files and the inventory come in one order, so they are compared as they are read.
//! This changes nothing. Any difference, or any error, leaves the decision to a whole update.

use std::ffi::OsString;
use std::fs::FileType;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::inventory::{Entries, Stamp};
use super::item::{Item, Items};
use super::members::Member;
use super::merge::Merger;
use super::{Result, View, ViewRecipes, python};

/// Whether the view at `root` has every file of `members`, and its inventory lists no other.
pub(super) fn is_intact(
    view: &View,
    root: &Path,
    members: &[Member],
    recipes: &dyn ViewRecipes,
) -> bool {
    // What a hook adds is known only once it has run on a whole draft.
    let has_hooks = |it: &Member| recipes.hooks().is_some_and(|all| all.has_hooks(&it.spec));
    !members.iter().any(has_hooks) && compare(view, root, members).is_some()
}

/// Gives `None` at the first difference.
fn compare(view: &View, root: &Path, members: &[Member]) -> Option<()> {
    let mut of_packages = Merger::new(view, members, None, &|_| false)
        .ok()?
        .peekable();
    let mut of_spkg = Items::default();
    python::mark_virtual_environments(view, members, &mut of_spkg);
    let mut entries = Entries::open(root).ok()??;
    // What the view has in each folder on the way to the current entry.
    let mut listings = vec![list(root)?];
    for _ in 0..entries.count {
        let (path, stamps) = entries.read_next().ok()??;
        let is_here = |next: &Result<(PathBuf, Item)>| {
            next.as_ref()
                .is_ok_and(|(next, _)| next.as_os_str() == path)
        };
        let packaged = of_packages.next_if(is_here).and_then(Result::ok);
        let path = Path::new(&path);
        let item = (packaged.map(|(_, item)| item)).or(of_spkg.swap_remove(path))?;
        listings.truncate(path.iter().count());
        let kind = *listings.last()?.get(path.file_name()?)?;
        let is_folder = matches!(item, Item::Folder);
        let is_right = match stamps.as_slice() {
            [Stamp::SharedFolder] => is_folder && kind.is_dir(),
            [stamp] => stamp.fits(kind) && item.is_satisfied_by(stamp),
            _ => false,
        };
        is_right.then_some(())?;
        if is_folder {
            listings.push(list(&root.join(path))?);
        }
    }
    (of_packages.next().is_none() && of_spkg.is_empty()).then_some(())
}

fn list(folder: &Path) -> Option<FxHashMap<OsString, FileType>> {
    let with_kind = |entry: std::fs::DirEntry| Some((entry.file_name(), entry.file_type().ok()?));
    let entries = std::fs::read_dir(folder).ok()?;
    entries.map(|entry| with_kind(entry.ok()?)).collect()
}
