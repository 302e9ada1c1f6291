//! The place of a view: whether spkg may use it, its lock, and swapping a whole view in.
//!
//! Two hidden folders lie beside the root while an update runs. `new` is being filled, and holds
//! nothing that would be lost with it. `old` is a whole view, with its inventory, that is on its way in or out.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_host::Owned;
use spkg_host::tree::{Walk, if_found, is_present};

use super::inventory::{ASIDE, INVENTORY, Inventory, MARKER, RECORDS};
use super::rename::{exchange, rename_unless_taken};
use super::survey::Survey;
use super::{Result, ViewError, adopt};
use crate::LockFile;

/// A place where a view may be put: it is free, an empty folder, or a view.
pub(super) struct Site {
    pub(super) root: PathBuf,
}

impl Site {
    /// A link at `root` is kept, and the view goes where it leads.
    pub(super) fn of(root: &Path) -> Result<Self> {
        let site = Self {
            root: root.to_owned(),
        };
        let site = match (if_found(root.canonicalize())?, root.read_link()) {
            _ if site.is_old_spack_view() => site,
            (Some(real), _) => Self { root: real },
            (None, Ok(target)) => Self {
                root: root.with_file_name("").join(target),
            },
            (None, Err(_)) => site,
        };
        site.check()?;
        Ok(site)
    }

    /// Whether an update was interrupted.
    pub(super) fn has_leftovers(&self) -> bool {
        self.sibling("new").exists() || self.sibling("old").symlink_metadata().is_ok()
    }

    /// Waits for any other update, and clears away what an interrupted one left.
    pub(super) fn lock(&self, locks: bool) -> Result<LockFile> {
        spkg_host::create_shared_folder(self.root.parent().unwrap_or(&self.root))?;
        let lock = LockFile::acquire(&self.sibling("lock"), locks, None)?;
        self.sweep()?;
        self.check()?;
        Ok(lock)
    }

    /// What spkg may change here. A view without an inventory is given one.
    pub(super) fn inventory(&self) -> io::Result<Inventory> {
        if let Some(inventory) = Inventory::read(&self.root)? {
            return Ok(inventory);
        }
        if self.is_old_spack_view() {
            return adopt::inventory_of(&self.root);
        }
        if !is_present(&self.root.join(MARKER))? {
            return Ok(Inventory::default());
        }
        let inventory = adopt::inventory_of(&self.root)?;
        inventory.write(&self.root)?;
        Ok(inventory)
    }

    /// Runs `update` with an empty folder that is on the root's file system and open to the same
    /// people, and sweeps whatever becomes of it.
    pub(super) fn with_aside<T>(&self, update: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let aside = Owned::create(self.sibling("new"))?;
        let updated = self
            .copy_access_to(aside.path())
            .and_then(|()| update(aside.path()));
        let swept = self.sweep();
        updated.and_then(|updated| Ok(swept.map(|()| updated)?))
    }

    /// Makes the finished view in the folder of [`Self::with_aside`] the root. That is one step where
    /// the file system can exchange folders; on NFS and Lustre the root is missing for an instant.
    /// Gives the path that the earlier view then has.
    pub(super) fn swap_in(&self) -> io::Result<PathBuf> {
        let (new, old) = (self.sibling("new"), self.sibling("old"));
        if is_present(&self.root)? {
            fs_err::rename(&new, &old)?;
            if exchange(&old, &self.root) {
                return Ok(old);
            }
            fs_err::rename(&old, &new)?;
            fs_err::rename(&self.root, &old)?;
        }
        fs_err::rename(new, &self.root).map(|()| old)
    }

    /// Removes all that spkg made, and returns whether that was everything.
    pub(super) fn remove(&self) -> Result<bool> {
        let root = &self.root;
        let is_gone = if self.is_old_spack_view() {
            fs_err::remove_file(root).map(|()| true)?
        } else {
            let survey = Survey::of(root, self.inventory()?, |_| false)?;
            // Without its marker, a view that is half removed is not taken for a current one.
            if_found(fs_err::remove_file(root.join(MARKER)))?;
            survey.remove_all()?;
            self.remove_if_bare()?
        };
        if_found(fs_err::remove_file(self.sibling("lock")))?;
        Ok(is_gone)
    }

    /// Otherwise the inventory stays, so that the folder may hold a view again.
    fn remove_if_bare(&self) -> io::Result<bool> {
        let mut entries = Walk::below(&self.root).flatten();
        if !entries.all(|entry| entry.relative_to(&self.root) == Path::new(INVENTORY)) {
            return Ok(false);
        }
        if_found(fs_err::remove_file(self.root.join(INVENTORY)))?;
        if_found(fs_err::remove_dir(&self.root)).map(|_| true)
    }

    fn check(&self) -> Result<()> {
        let is_empty =
            || std::fs::read_dir(&self.root).is_ok_and(|mut entries| entries.next().is_none());
        if !is_present(&self.root)?
            || RECORDS.iter().any(|name| self.root.join(name).is_file())
            || is_empty()
            || self.is_old_spack_view()
        {
            return Ok(());
        }
        Err(ViewError::Foreign(self.root.clone()))
    }

    /// Before 1.2, Spack made the root a link to `._name/hash` beside it. Only the link is replaced.
    pub(super) fn is_old_spack_view(&self) -> bool {
        let mut container = OsString::from("._");
        container.push(self.root.file_name().unwrap_or_default());
        let target = self.root.read_link().unwrap_or_default();
        target
            .parent()
            .is_some_and(|parent| parent.ends_with(container))
    }

    /// Keeps the mode and group that an administrator gave the root. A new root is as open to a
    /// group as the folder around it.
    fn copy_access_to(&self, aside: &Path) -> Result<()> {
        if let Some(old) = if_found(fs_err::metadata(&self.root))? {
            // Only a member of the group may keep it.
            let _ = std::os::unix::fs::chown(aside, None, Some(old.gid()));
            fs_err::set_permissions(aside, old.permissions())?;
        } else {
            spkg_host::share_with_group(aside)?;
        }
        Ok(())
    }

    fn sweep(&self) -> io::Result<()> {
        let old = self.sibling("old");
        if !old.is_symlink()
            && let Some(inventory) = Inventory::read(&old)?
            && !rename_unless_taken(&old, &self.root)?
        {
            Survey::of(&old, inventory, |_| false)?.remove_all()?;
            self.rescue_from(&old)?;
        }
        Owned::reserved(old)?.remove()?;
        Owned::reserved(self.root.join(ASIDE))?.remove()?;
        Owned::reserved(self.sibling("new"))?.remove()
    }

    /// Moves into the view what somebody wrote to the old one while it was being replaced.
    fn rescue_from(&self, old: &Path) -> io::Result<()> {
        let mut walk = Walk::below(old);
        while let Some(entry) = walk.next().transpose()? {
            let path = entry.relative_to(old);
            let mut to = self.root.join(path);
            let is_there = to
                .symlink_metadata()
                .is_ok_and(|found| match entry.kind.is_dir() {
                    true => found.is_dir(),
                    false => entry.metadata().is_ok_and(|own| own.ino() == found.ino()),
                });
            let is_record = RECORDS.iter().any(|name| path.as_os_str() == *name);
            if is_record || is_there {
                continue;
            }
            walk.skip_folder();
            while !rename_unless_taken(&entry.path, &to)? {
                to.add_extension("kept");
            }
        }
        Ok(())
    }

    /// `.name.spkg-purpose`, beside the root and so on its file system.
    fn sibling(&self, purpose: &str) -> PathBuf {
        let mut name = OsString::from(".");
        name.push(self.root.file_name().unwrap_or_default());
        name.push(format!(".spkg-{purpose}"));
        self.root.with_file_name(name)
    }
}
