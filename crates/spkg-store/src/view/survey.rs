//! What is in a view now, and whose it is.

use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use spkg_host::tree::{Walk, if_found};

use super::inventory::{Inventory, RECORDS, Stamp};
use super::{for_all_files, python};

/// A listing of a view. Making one reads only folders, and none that spkg has nothing to do with.
pub(super) struct Survey {
    pub(super) root: PathBuf,
    pub(super) inventory: Inventory,
    /// By path from the root, each folder before what is in it. No link is on the way to any.
    pub(super) found: IndexMap<PathBuf, FileType, FxBuildHasher>,
    /// What is somebody else's, going by its name and kind alone.
    pub(super) foreign: Vec<PathBuf>,
}

impl Survey {
    /// Lists the folders of the inventory, and those that `is_wanted`.
    pub(super) fn of(
        root: &Path,
        mut inventory: Inventory,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> io::Result<Self> {
        let (mut found, mut foreign) = (IndexMap::default(), Vec::new());
        let mut walk = Walk::below(root);
        while let Some(entry) = walk.next().transpose()? {
            let (path, kind) = (entry.relative_to(root), entry.kind);
            if RECORDS.iter().any(|name| path.as_os_str() == *name) {
                continue;
            }
            let compiled = python::stamp_of_bytecode(path, kind, &inventory);
            inventory.extend(compiled.map(|stamp| (path.to_owned(), stamp)));
            let stamps = inventory.stamps(path);
            if !stamps.iter().any(|stamp| stamp.fits(kind)) {
                foreign.push(path.to_owned());
            }
            if kind.is_dir() && !stamps.iter().any(Stamp::is_folder) && !is_wanted(path) {
                walk.skip_folder();
            }
            found.insert(path.to_owned(), kind);
        }
        Ok(Self {
            root: root.to_owned(),
            inventory,
            found,
            foreign,
        })
    }

    /// The stamp that the thing at `path` has at this moment, if spkg made it.
    pub(super) fn proof(&self, path: &Path) -> Option<&Stamp> {
        let (mut stamps, path) = (self.inventory.stamps(path).iter(), self.root.join(path));
        stamps.find(|stamp| stamp.matches(&path))
    }

    /// As [`Self::proof`] for a caller that will change nothing, and so need not look closely.
    pub(super) fn likely_stamp(&self, path: &Path, kind: FileType) -> Option<&Stamp> {
        match self.inventory.stamps(path) {
            [only] => Some(only).filter(|stamp| stamp.fits(kind)),
            _ => self.proof(path),
        }
    }

    /// Removes those of `paths` that spkg made. They are in the order of [`Self::found`]. Returns the
    /// outermost folders that stay because they hold something else.
    pub(super) fn remove(&self, paths: &[&Path]) -> io::Result<Vec<PathBuf>> {
        let is_folder = |path: &&Path| self.found.get(*path).is_some_and(FileType::is_dir);
        let (folders, files): (Vec<&Path>, Vec<&Path>) = paths.iter().copied().partition(is_folder);
        for_all_files(&files, |file| match self.proof(file) {
            Some(_) => if_found(fs_err::remove_file(self.root.join(file))).map(drop),
            None => Ok(()),
        })?;
        let mut staying: Vec<PathBuf> = Vec::new();
        for folder in folders
            .into_iter()
            .rev()
            .filter(|path| self.proof(path).is_some())
        {
            match fs_err::remove_dir(self.root.join(folder)) {
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {
                    while staying.pop_if(|inner| inner.starts_with(folder)).is_some() {}
                    staying.push(folder.to_owned());
                }
                removed => removed?,
            }
        }
        Ok(staying)
    }

    /// Removes all that spkg made, but for the marker and the inventory.
    pub(super) fn remove_all(&self) -> io::Result<()> {
        let paths: Vec<&Path> = self.found.keys().map(PathBuf::as_path).collect();
        self.remove(&paths).map(drop)
    }
}
