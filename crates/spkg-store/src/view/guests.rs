//! Carries guests, which are the things in a view that spkg did not make, into the next view.
//!
//! A file gets a hard link there, so it is the same file before and after the swap. A folder gets a
//! stand-in full of such links, and changes places with it right after the swap. On a file system
//! that cannot exchange two folders, the stand-in stays.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, Uid, access};
use rustc_hash::FxHashSet;
use spkg_host::tree::Walk;

use super::for_all_files;
use super::inventory::{MARKER, Stamp};
use super::item::{Item, Items};
use super::rename::exchange;
use super::survey::Survey;

/// With more files than this in the guests, the root is somebody's home rather than a view.
const MOST_FILES: usize = 100_000;

/// All paths are from the root.
#[derive(Default)]
pub(super) struct Guests<'a> {
    /// The files and links, and the folders in which spkg has nothing.
    whole: FxHashSet<&'a Path>,
    /// Somebody's folders in which spkg has things too, or will have.
    shared: FxHashSet<&'a Path>,
    /// Those, and every folder above any guest, each before what is in it.
    holders: Vec<&'a Path>,
}

impl<'a> Guests<'a> {
    pub(super) fn of(survey: &'a Survey, items: &Items) -> io::Result<Self> {
        let found: Vec<_> = survey.found.iter().collect();
        let is_ours = |(path, _): &(&PathBuf, _)| Ok::<_, io::Error>(survey.proof(path).is_some());
        let (mut guests, mut holders) = (Self::default(), FxHashSet::default());
        for (&(path, kind), is_ours) in found.iter().zip(for_all_files(&found, is_ours)?) {
            if is_ours {
                continue;
            }
            let is_used = matches!(items.get(path), Some(Item::Folder))
                || survey.inventory.stamps(path).iter().any(Stamp::is_folder);
            if kind.is_dir() && is_used {
                guests.shared.insert(path);
                holders.insert(path.as_path());
            } else {
                guests.whole.insert(path);
            }
            holders.extend(path.ancestors().skip(1));
        }
        let paths = survey.found.keys().map(PathBuf::as_path);
        guests.holders = paths.filter(|path| holders.contains(path)).collect();
        Ok(guests)
    }

    /// Puts the guests of the view at `root` in the empty folder `aside`. False if any cannot go.
    /// Unless [`Self::bring_back`] follows, another user's folder cannot go: it would change hands.
    pub(super) fn carry(&self, root: &Path, aside: &Path, brings_back: bool) -> bool {
        let mut room = MOST_FILES;
        let mut admits = |found: &Metadata| {
            let has_room = room.checked_sub(1).map(|left| room = left).is_some();
            has_room && (brings_back || !found.is_dir() || is_this_users(found))
        };
        let carry_folder = |path: &&Path| {
            let found = root.join(path).symlink_metadata().ok()?;
            // The new folder stays, and would be this user's.
            let keeps_owner = !self.shared.contains(path) || is_this_users(&found);
            make_folder_like(&found, &aside.join(path))
                .ok()
                .filter(|()| keeps_owner)
        };
        self.holders.iter().all(|path| carry_folder(path).is_some())
            && self
                .whole
                .iter()
                .all(|path| link_tree(root, path, aside, &mut admits).is_some())
    }

    /// What is left to make of `items` once the guests are there, and the paths at which a guest
    /// keeps a package's file out.
    pub(super) fn make_room<'i>(
        &self,
        items: &'i Items,
    ) -> (Vec<(&'i Path, &'i Item)>, Vec<PathBuf>) {
        let holders: FxHashSet<_> = self.holders.iter().copied().collect();
        let (mut left, mut shadowed, mut barred) = (Vec::new(), Vec::new(), FxHashSet::default());
        for (path, item) in items {
            let (path, is_held) = (path.as_path(), holders.contains(path.as_path()));
            if path.parent().is_some_and(|above| barred.contains(above)) {
                barred.insert(path);
            } else if self.whole.contains(path) || is_held && !matches!(item, Item::Folder) {
                barred.insert(path);
                shadowed.push(path.to_owned());
            } else if !is_held {
                left.push((path, item));
            }
        }
        (left, shadowed)
    }

    /// The stamps of the folders that [`Self::carry`] made and that packages need too.
    pub(super) fn stamps(&self, items: &Items) -> Vec<(&'a Path, Stamp)> {
        let stamp = |path: &&'a Path| match self.shared.contains(path) {
            true => (*path, Stamp::SharedFolder),
            false => (*path, Stamp::Folder),
        };
        let is_needed = |path: &&&Path| matches!(items.get(**path), Some(Item::Folder));
        self.holders.iter().filter(is_needed).map(stamp).collect()
    }

    /// The outermost of spkg's folders that stay only for the guests in them.
    pub(super) fn stranded(&self, items: &Items) -> Vec<PathBuf> {
        let is_needed = |path: &Path| path.as_os_str().is_empty() || items.contains_key(path);
        let is_stranded = |path: &&&Path| {
            !is_needed(path)
                && !self.shared.contains(**path)
                && path.parent().is_some_and(is_needed)
        };
        self.holders
            .iter()
            .filter(is_stranded)
            .map(|path| path.to_path_buf())
            .collect()
    }

    /// After the swap, puts each folder back in place of its stand-in, so that a program which works
    /// in it notices nothing. Where that fails, the sweep of `old` merges the two.
    pub(super) fn bring_back(&self, old: &Path, root: &Path) {
        for path in &self.whole {
            if old
                .join(path)
                .symlink_metadata()
                .is_ok_and(|found| found.is_dir())
            {
                exchange(&old.join(path), &root.join(path));
            }
        }
    }
}

/// `None` for what must not leave its place even for an instant, such as a store.
fn link_tree(
    root: &Path,
    path: &Path,
    aside: &Path,
    admits: &mut impl FnMut(&Metadata) -> bool,
) -> Option<()> {
    let device = aside.metadata().ok()?.dev();
    let mut place = |from: &Path| {
        let (found, to) = (
            from.symlink_metadata().ok()?,
            aside.join(from.strip_prefix(root).ok()?),
        );
        if from.ends_with(crate::database::FOLDER) || from.ends_with(MARKER) || !admits(&found) {
            return None;
        }
        if !found.is_dir() {
            return std::fs::hard_link(from, to).ok().map(|()| false);
        }
        access(from, AccessFlags::W_OK)
            .ok()
            .filter(|()| found.dev() == device)?;
        make_folder_like(&found, &to).ok().map(|()| true)
    };
    let top = root.join(path);
    if place(&top)? {
        for entry in Walk::below(&top) {
            place(&entry.ok()?.path)?;
        }
    }
    Some(())
}

fn is_this_users(found: &Metadata) -> bool {
    found.uid() == Uid::effective().as_raw()
}

fn make_folder_like(model: &Metadata, path: &Path) -> io::Result<()> {
    std::fs::create_dir(path)?;
    // Only a member of the group may keep it.
    let _ = std::os::unix::fs::chown(path, None, Some(model.gid()));
    std::fs::set_permissions(path, model.permissions())
}
