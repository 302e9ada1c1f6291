//! A root that is a symbolic link, for file systems that cannot exchange two folders.
//!
//! NFS and Lustre can replace a link in one step. There the root leads to one of two hidden folders
//! beside it, the twins. An update fills the other twin and turns the link. The earlier view stays
//! until the next update, because another machine may follow the link that it has cached for a minute.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use spkg_host::Owned;
use spkg_host::tree::is_present;

use super::inventory::Inventory;
use super::marker::Marker;
use super::outgoing::{discard, rescue};
use super::sibling::sibling;
use super::survey::Survey;

const NAMES: [&str; 2] = ["even", "odd"];

/// The two folders that a root may lead to. Most roots have neither.
pub(super) struct Twins<'a> {
    root: &'a Path,
    folders: [PathBuf; 2],
}

/// The root that `path` is a twin of, or else `path`.
pub(super) fn root_of(path: PathBuf) -> PathBuf {
    let root = NAMES.iter().find_map(|twin| {
        let name = path.file_name()?.as_bytes().strip_prefix(b".")?;
        let name = name.strip_suffix(format!(".spkg-{twin}").as_bytes())?;
        Some(path.with_file_name(OsStr::from_bytes(name)))
    });
    root.unwrap_or(path)
}

impl<'a> Twins<'a> {
    pub(super) fn of(root: &'a Path) -> Self {
        let folders = NAMES.map(|name| sibling(root, name));
        Self { root, folders }
    }

    /// The twin that the root leads to.
    pub(super) fn current(&self) -> Option<&PathBuf> {
        let target = self.root.with_file_name(self.root.read_link().ok()?);
        self.folders.iter().find(|folder| **folder == target)
    }

    /// The twins that exist, and that the root does not lead to.
    fn idle(&self) -> impl Iterator<Item = &PathBuf> {
        let is_idle = |folder: &&PathBuf| folder.exists() && self.current() != Some(folder);
        self.folders.iter().filter(is_idle)
    }

    /// Whether [`Self::sweep`] has a twin to see to.
    pub(super) fn have_leftovers(&self) -> bool {
        let is_at_rest = |folder: &Path| Marker::is_retired(folder) && self.root.exists();
        !self.idle().all(|folder| is_at_rest(folder))
    }

    /// Makes the root lead to the finished view in `new`.
    pub(super) fn switch_to(&self, new: &Path) -> io::Result<()> {
        self.discard_idle()?;
        let [mut next, mut previous] = self.folders.each_ref();
        if self.current() == Some(next) {
            std::mem::swap(&mut next, &mut previous);
        }
        fs_err::rename(new, next)?;
        let link = self.link_to(next)?;
        if self.root.is_dir() && !self.root.is_symlink() {
            // No link can take a folder's place in one step. This happens once to a view.
            fs_err::rename(self.root, previous)?;
        }
        fs_err::rename(link, self.root)
    }

    /// Finishes a switch, or mends a root whose link or folder was deleted.
    pub(super) fn sweep(&self) -> io::Result<()> {
        Owned::reserved(sibling(self.root, "link"))?.remove()?;
        if self.current().is_some() && !self.root.exists() {
            fs_err::remove_file(self.root)?;
        }
        if let Some(latest) = self.idle().min_by_key(|folder| Marker::is_retired(folder))
            && (!is_present(self.root)? || std::fs::remove_dir(self.root).is_ok())
        {
            fs_err::rename(self.link_to(latest)?, self.root)?;
        }
        let mut unretired = self.idle().filter(|folder| !Marker::is_retired(folder));
        unretired.try_for_each(|folder| self.retire(folder))
    }

    /// Removes the earlier view, if there is one.
    pub(super) fn discard_idle(&self) -> io::Result<()> {
        self.idle()
            .try_for_each(|folder| discard(folder, self.root))
    }

    /// Makes sure that the root has all of its users' files from `folder`. The links to them that
    /// stay in `folder` go into its inventory, so that a file which is deleted does not come back.
    fn retire(&self, folder: &Path) -> io::Result<()> {
        let (Some(inventory), Some(marker)) = (Inventory::read(folder)?, Marker::read(folder))
        else {
            return discard(folder, self.root);
        };
        let mut survey = Survey::of(folder, inventory, |_| false)?;
        let carried = rescue(folder, self.root, |path| survey.proof(path).is_some())?;
        if !carried.is_empty() {
            survey.inventory.extend(carried);
            survey.inventory.write(folder)?;
        }
        marker.write_retired(folder)
    }

    /// Makes a link to a twin beside the root. It is relative, so that the view can be moved.
    fn link_to(&self, folder: &Path) -> io::Result<PathBuf> {
        let link = sibling(self.root, "link");
        fs_err::os::unix::fs::symlink(folder.file_name().unwrap_or_default(), &link)?;
        Ok(link)
    }
}
