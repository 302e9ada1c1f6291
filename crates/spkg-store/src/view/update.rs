//! Chooses how to bring a view up to date.
//!
//! A whole new view is built aside, with the files that others have added, and swapped in. Where
//! that cannot be done in one step and without harm to those files, the view is changed in place.

use std::path::Path;

use spkg_host::tree::{Links, copy_tree, is_present};

use super::changes::Changes;
use super::guests::Guests;
use super::inventory::Inventory;
use super::item::{Item, Items};
use super::making::make_all;
use super::marker::Marker;
use super::members::Member;
use super::merge::{Merged, merge};
use super::rename::can_exchange_in;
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
    let mut swapped = None;
    if !changes.is_empty() || site.is_old_spack_view() || !is_present(&site.root)? {
        let swap = |aside: &Path| swap(site, &merged.items, &survey, &changes, marker, aside);
        swapped = site.with_aside(swap)?;
    }
    let updated = match swapped {
        Some(updated) => updated,
        None => site.with_aside(|aside| changes.apply(aside, marker))?,
    };
    Ok(ViewUpdate::Updated(Updated {
        packages: members.len(),
        hidden: merged.hidden,
        ..updated
    }))
}

/// `None` if the view is untouched, because it is better changed in place.
fn swap(
    site: &Site,
    items: &Items,
    survey: &Survey,
    changes: &Changes,
    marker: &Marker,
    aside: &Path,
) -> Result<Option<Updated>> {
    let mut guests = Guests::default();
    if is_present(&site.root)? && !site.is_old_spack_view() {
        guests = Guests::of(survey, items)?;
        // Without an exchange the root is missing for an instant, which only a view that would
        // otherwise be a mix of two is worth.
        let is_worth_a_gap = guests.is_empty() && !changes.only_adds();
        if !(is_worth_a_gap || can_exchange_in(aside)?) || !guests.carry(&site.root, aside) {
            return Ok(None);
        }
    }
    let (left, shadowing) = guests.make_room(items);
    let made = make_all(&left, aside, Some(survey))?;
    let inventory: Inventory = made.into_iter().chain(guests.stamps(items)).collect();
    inventory.write(aside)?;
    if site.is_old_spack_view() {
        // The folder that the link leads to stays, and so the originals do.
        for path in survey.foreign.iter().filter(|it| !items.contains_key(*it)) {
            copy_tree(&site.root.join(path), &aside.join(path), Links::Verbatim)?;
        }
    }
    marker.write(aside, &shadowing)?;
    guests.bring_back(&site.swap_in()?, &site.root);
    Ok(Some(Updated {
        shadowing,
        stranded: guests.stranded(items),
        ..Updated::default()
    }))
}
