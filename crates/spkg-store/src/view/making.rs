//! Makes the items of a view in a folder aside, reusing those of the old view.

use std::path::Path;

use super::inventory::Stamp;
use super::item::Item;
use super::survey::Survey;
use super::{Result, for_all_files};

/// Makes `items` below `aside`, and returns their stamps. Those that `old` has already are
/// hard-linked from there, which is faster and takes no room.
pub(super) fn make_all<'a>(
    items: &[(&'a Path, &Item)],
    aside: &Path,
    old: Option<&Survey>,
) -> Result<Vec<(&'a Path, Stamp)>> {
    let make = |&(path, item): &(&'a Path, &Item)| -> Result<_> {
        let destination = aside.join(path);
        let reused = old.and_then(|old| {
            let stamp = old.likely_stamp(path, *old.found.get(path)?)?;
            let is_usable = !stamp.is_folder() && item.is_satisfied_by(stamp);
            let link = || std::fs::hard_link(old.root.join(path), &destination).is_ok();
            (is_usable && link()).then(|| stamp.clone())
        });
        let stamp = reused.map_or_else(|| item.make(&destination), Ok)?;
        Ok((path, stamp))
    };
    let is_folder = |(_, item): &(&Path, &Item)| matches!(item, Item::Folder);
    let (folders, files): (Vec<_>, Vec<_>) = items.iter().copied().partition(is_folder);
    let mut stamps = folders.iter().map(make).collect::<Result<Vec<_>>>()?;
    stamps.extend(for_all_files(&files, make)?);
    Ok(stamps)
}
