//! Chooses how to bring a view up to date.
//!
//! A whole new view is built aside, with the files that others have added, and swapped in. Where
//! that cannot be done in one step and without harm to those files, the view is changed in place.

use std::path::Path;

use spkg_host::tree::{Links, copy_tree, is_present};

use super::changes::Changes;
use super::guests::Guests;
use super::intact::is_intact;
use super::inventory::write_inventory;
use super::item::{Item, Items};
use super::making::make_all;
use super::marker::Marker;
use super::members::Member;
use super::merge::{Merged, merge};
use super::rename::can_exchange_in;
use super::site::Site;
use super::survey::Survey;
use super::{Result, UpdateOptions, Updated, View, ViewRecipes, ViewUpdate};

/// The caller holds the site's lock.
pub(super) fn update(
    view: &View,
    site: &Site,
    members: &[Member],
    recipes: &dyn ViewRecipes,
    marker: &Marker,
    options: UpdateOptions,
) -> Result<ViewUpdate> {
    if marker.describes(&site.root) && is_intact(view, &site.root, members, recipes) {
        return Ok(ViewUpdate::AlreadyCurrent);
    }
    let look = |merged: &Merged, inventory| {
        let is_wanted = |path: &Path| matches!(merged.items.get(path), Some(Item::Folder));
        Survey::of(&site.root, inventory, is_wanted)
    };
    let mut merged = merge(view, members, recipes, &|_| false)?;
    let mut survey = look(&merged, site.inventory()?)?;
    if view.link_dirs && !survey.foreign.is_empty() {
        // A folder that may hold somebody's files cannot become a link.
        let is_folder = |path: &Path| {
            site.root
                .join(path)
                .symlink_metadata()
                .is_ok_and(|found| found.is_dir())
        };
        merged = merge(view, members, recipes, &is_folder)?;
        survey = look(&merged, survey.inventory)?;
    }
    let changes = Changes::new(&survey, &merged.items);
    if changes.is_empty() && marker.describes(&site.root) {
        return Ok(ViewUpdate::AlreadyCurrent);
    }
    let mut swapped = None;
    if !changes.is_empty() || site.is_old_spack_view() || !is_present(&site.root)? {
        swapped =
            site.with_aside(
                |aside| match Switch::choose(site, &changes, options, aside)? {
                    Some(switch) => swap(site, &merged.items, &survey, switch, marker, aside),
                    None => Ok(None),
                },
            )?;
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

/// How a whole new view takes the place of the old one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Switch {
    Folders,
    Link,
}

impl Switch {
    /// `None` if the view is better changed in place.
    fn choose(
        site: &Site,
        changes: &Changes,
        options: UpdateOptions,
        aside: &Path,
    ) -> Result<Option<Self>> {
        if site.twins().current().is_some() {
            return Ok(Some(Self::Link));
        }
        if can_exchange_in(aside)? || options.keep_folder && !is_present(&site.root)? {
            return Ok(Some(Self::Folders));
        }
        // A folder is missing for an instant as it becomes a link. Only a view that would otherwise
        // be a mix of two is worth that.
        let is_folder = !site.root.is_symlink() && is_present(&site.root)?;
        let stays = is_folder && (options.keep_folder || changes.only_adds());
        Ok((!stays).then_some(Self::Link))
    }
}

/// `None` if the view is untouched, because it is better changed in place.
fn swap(
    site: &Site,
    items: &Items,
    survey: &Survey,
    switch: Switch,
    marker: &Marker,
    aside: &Path,
) -> Result<Option<Updated>> {
    let mut guests = Guests::default();
    if is_present(&site.root)? && !site.is_old_spack_view() {
        guests = Guests::of(survey, items)?;
        if !guests.carry(&site.root, aside, switch == Switch::Folders) {
            return Ok(None);
        }
    }
    let (left, shadowing) = guests.make_room(items);
    let (made, held) = (make_all(&left, aside, Some(survey))?, guests.stamps(items));
    write_inventory(
        aside,
        made.iter().chain(&held).map(|(path, it)| (*path, it)),
    )?;
    if site.is_old_spack_view() {
        // The folder that the link leads to stays, and so the originals do.
        for path in survey.foreign.iter().filter(|it| !items.contains_key(*it)) {
            copy_tree(&site.root.join(path), &aside.join(path), Links::Verbatim)?;
        }
    }
    marker.write(aside, &shadowing)?;
    if switch == Switch::Link {
        site.twins().switch_to(aside)?;
    } else if let Some(old) = site.swap_in()? {
        guests.bring_back(&old, &site.root);
    } else {
        return Ok(None);
    }
    Ok(Some(Updated {
        shadowing,
        stranded: guests.stranded(items),
        ..Updated::default()
    }))
}
