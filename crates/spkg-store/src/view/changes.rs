//! Brings a view up to date where it is, by changing only what differs.
//!
//! All new things are made aside first, which is where a full disk shows. The inventory learns of
//! them before they move in, and forgets the old ones only when those are gone. So whenever the
//! process is killed, the next one knows everything that it finds.

use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::inventory::{Stamp, write_inventory};
use super::item::{Item, Items};
use super::making::make_all;
use super::marker::Marker;
use super::rename::{exchange, rename_unless_taken};
use super::survey::Survey;
use super::{Result, Updated, python};

/// The difference between a view and what it should be. All paths are from the root.
pub(super) struct Changes<'a> {
    survey: &'a Survey,
    /// What is right as it is.
    unchanged: Vec<(&'a Path, &'a Stamp)>,
    new: Vec<(&'a Path, &'a Item)>,
    /// The new things that are not inside a new folder. One rename puts each in place.
    arriving: Vec<(&'a Path, &'a Item)>,
    /// Folders, and what is in them, whose name a file needs.
    in_the_way: Vec<&'a Path>,
    obsolete: Vec<&'a Path>,
    shadowed: Vec<PathBuf>,
}

impl<'a> Changes<'a> {
    pub(super) fn new(survey: &'a Survey, items: &'a Items) -> Self {
        let mut changes = Self {
            survey,
            unchanged: Vec::new(),
            new: Vec::new(),
            arriving: Vec::new(),
            in_the_way: Vec::new(),
            obsolete: Vec::new(),
            shadowed: Vec::new(),
        };
        changes.find_new(items);
        changes.find_obsolete(items);
        changes
    }

    fn find_new(&mut self, items: &'a Items) {
        let survey = self.survey;
        let (mut new_folders, mut shadowed_folders) = (FxHashSet::default(), FxHashSet::default());
        for (path, item) in items {
            let (path, is_folder) = (path.as_path(), matches!(item, Item::Folder));
            let parent = path.parent().unwrap_or(path);
            if shadowed_folders.contains(parent) {
                shadowed_folders.extend(is_folder.then_some(path));
                continue;
            }
            if let Some(&kind) = survey.found.get(path) {
                let stamp = survey.likely_stamp(path, kind);
                let right = stamp.filter(|stamp| item.is_satisfied_by(stamp));
                let shared = (is_folder && kind.is_dir()).then_some(&Stamp::SharedFolder);
                if let Some(stamp) = right.or(shared) {
                    self.unchanged.push((path, stamp));
                    continue;
                }
                if survey.proof(path).is_none() {
                    self.shadowed.push(path.to_owned());
                    shadowed_folders.insert(path);
                    continue;
                }
            }
            self.new.push((path, item));
            if !new_folders.contains(parent) {
                self.arriving.push((path, item));
            }
            new_folders.extend(is_folder.then_some(path));
        }
    }

    fn find_obsolete(&mut self, items: &Items) {
        let mut folders_in_the_way = FxHashSet::default();
        for (path, kind) in &self.survey.found {
            let (path, wanted) = (path.as_path(), items.get(path));
            let is_recorded = || !self.survey.inventory.stamps(path).is_empty();
            if kind.is_dir() && wanted.is_some_and(|item| !matches!(item, Item::Folder))
                || path
                    .parent()
                    .is_some_and(|up| folders_in_the_way.contains(up))
            {
                folders_in_the_way.insert(path);
                self.in_the_way.push(path);
            } else if wanted.is_none() && is_recorded() && !python::is_still_cached(path, items) {
                self.obsolete.push(path);
            }
        }
    }

    /// Whether nothing that a running program may be using is replaced or removed.
    pub(super) fn only_adds(&self) -> bool {
        let is_free = |(path, _): &(&Path, _)| !self.survey.found.contains_key(*path);
        self.obsolete.is_empty() && self.arriving.iter().all(is_free)
    }

    /// Whether every package's files are in place, and nothing else of spkg's.
    pub(super) fn is_empty(&self) -> bool {
        self.new.is_empty() && self.obsolete.is_empty() && self.shadowed.is_empty()
    }

    /// Makes the changes, with the help of the empty folder `aside`, and writes the marker.
    pub(super) fn apply(self, aside: &Path, marker: &Marker) -> Result<Updated> {
        let (survey, root) = (self.survey, &self.survey.root);
        let parents = self.arriving.iter().filter_map(|(path, _)| path.parent());
        for parent in parents.collect::<FxHashSet<_>>() {
            spkg_host::create_shared_folder(&aside.join(parent))?;
        }
        let made = make_all(&self.new, aside, None)?;
        let only_adds = self.only_adds();
        let made = made.iter().map(|(path, stamp)| (*path, stamp));
        let after = self.unchanged.iter().copied().chain(made);
        if only_adds {
            write_inventory(root, after.clone())?;
        } else {
            write_inventory(root, survey.inventory.iter().chain(after.clone()))?;
        }
        marker.write_unfinished(root)?;

        survey.remove(&self.in_the_way)?;
        let mut shadowing = self.shadowed.clone();
        for (path, item) in &self.arriving {
            if !self.move_in(aside, path, item)? {
                shadowing.push(path.to_path_buf());
            }
        }
        let stranded = survey.remove(&self.obsolete)?;
        if !only_adds {
            write_inventory(root, after)?;
        }
        marker.write(root, &shadowing)?;
        Ok(Updated {
            shadowing,
            stranded,
            ..Updated::default()
        })
    }

    /// False if something that spkg did not make has the name.
    fn move_in(&self, aside: &Path, path: &Path, item: &Item) -> io::Result<bool> {
        let (from, to) = (aside.join(path), self.survey.root.join(path));
        if self.survey.proof(path).is_none_or(Stamp::is_folder) {
            return rename_unless_taken(&from, &to);
        }
        if !matches!(item, Item::Folder) {
            fs_err::rename(from, to)?;
        } else if !exchange(&from, &to) {
            fs_err::remove_file(&to)?;
            return rename_unless_taken(&from, &to);
        }
        Ok(true)
    }
}
