//! Chooses how to bring a view up to date.
//!
//! An update that only adds is made in place, since that is fastest and disturbs nobody. One that
//! replaces or removes builds a whole view aside and swaps it in, unless the view holds something
//! that spkg did not make: that is never moved, so the update is again made in place.

use std::path::Path;

use spkg_host::tree::{Links, copy_tree, is_present};

use super::changes::Changes;
use super::inventory::Inventory;
use super::item::{Item, Items};
use super::making::make_all;
use super::marker::Marker;
use super::members::Member;
use super::merge::{Merged, merge};
use super::site::Site;
use super::survey::Survey;
use super::{Result, Updated, View, ViewUpdate};

/// The caller holds the site's lock.
pub(super) fn update(
    view: &View,
    site: &Site,
    members: &[Member],
    marker: &Marker,
) -> Result<ViewUpdate> {
    let look = |merged: &Merged, inventory| {
        let is_wanted = |path: &Path| matches!(merged.items.get(path), Some(Item::Folder));
        Survey::of(&site.root, inventory, is_wanted)
    };
    let mut merged = merge(view, members, &|_| false)?;
    let mut survey = look(&merged, site.inventory()?)?;
    if view.link_dirs && !survey.foreign.is_empty() {
        // A folder that may hold somebody's files cannot become a link.
        let is_folder = |path: &Path| {
            site.root
                .join(path)
                .symlink_metadata()
                .is_ok_and(|found| found.is_dir())
        };
        merged = merge(view, members, &is_folder)?;
        survey = look(&merged, survey.inventory)?;
    }
    let changes = Changes::new(&survey, &merged.items);
    if changes.is_empty() && marker.describes(&site.root) {
        return Ok(ViewUpdate::AlreadyCurrent);
    }
    let updated = site.with_aside(|aside| {
        let is_whole = !is_present(&site.root)?
            || site.is_old_spack_view()
            || !changes.only_adds() && survey.is_all_ours()?;
        if !is_whole {
            return changes.apply(aside, marker);
        }
        build_whole(&merged.items, &survey, aside)?;
        if site.is_old_spack_view() {
            // The folder that the link leads to stays, and so the originals do.
            for path in survey
                .foreign
                .iter()
                .filter(|path| !merged.items.contains_key(*path))
            {
                copy_tree(&site.root.join(path), &aside.join(path), Links::Verbatim)?;
            }
        }
        marker.write(aside, &[])?;
        site.swap_in()?;
        Ok(Updated::default())
    })?;
    Ok(ViewUpdate::Updated(Updated {
        packages: members.len(),
        hidden: merged.hidden,
        ..updated
    }))
}

fn build_whole(items: &Items, old: &Survey, aside: &Path) -> Result<()> {
    let items: Vec<_> = items.iter().map(|(path, item)| (&**path, item)).collect();
    let inventory: Inventory = make_all(&items, aside, Some(old))?.into_iter().collect();
    Ok(inventory.write(aside)?)
}
