//! The place of a view: whether spkg may use it, its lock, and swapping a whole view in.
//!
//! Two hidden folders lie beside the root while an update runs. `new` is being filled, and holds
//! nothing that would be lost with it. `old` is a whole view, with its inventory, that is on its way in or out.
//! [`super::twins`] has the other way to replace a view, for file systems that cannot swap two folders.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_host::Owned;
use spkg_host::tree::{Walk, if_found, is_present};

use super::inventory::{ASIDE, INVENTORY, Inventory, MARKER, RECORDS};
use super::outgoing::discard;
use super::rename::{exchange, rename_unless_taken};
use super::sibling::sibling;
use super::survey::Survey;
use super::twins::{Twins, root_of};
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
            (Some(real), _) => Self {
                root: root_of(real),
            },
            (None, Ok(target)) => Self {
                root: root_of(root.with_file_name("").join(target)),
            },
            (None, Err(_)) => site,
        };
        site.check()?;
        Ok(site)
    }

    /// Whether an update was interrupted.
    pub(super) fn has_leftovers(&self) -> bool {
        self.sibling("new").exists()
            || self.sibling("old").symlink_metadata().is_ok()
            || self.twins().have_leftovers()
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

    /// Makes the finished view in the folder of [`Self::with_aside`] the root, where the file system
    /// can exchange folders. Gives the path that the earlier view then has, or `None` if the root
    /// cannot be moved, as a mount point cannot.
    pub(super) fn swap_in(&self) -> io::Result<Option<PathBuf>> {
        let (new, old) = (self.sibling("new"), self.sibling("old"));
        if !is_present(&self.root)? {
            return fs_err::rename(new, &self.root).map(|()| Some(old));
        }
        fs_err::rename(&new, &old)?;
        if exchange(&old, &self.root) {
            return Ok(Some(old));
        }
        fs_err::rename(old, new).map(|()| None)
    }

    pub(super) fn twins(&self) -> Twins<'_> {
        Twins::of(&self.root)
    }

    /// Removes all that spkg made, and returns whether that was everything.
    pub(super) fn remove(&self) -> Result<bool> {
        let root = &self.root;
        let is_gone = if self.is_old_spack_view() {
            fs_err::remove_file(root).map(|()| true)?
        } else {
            self.twins().discard_idle()?;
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
        match self.twins().current() {
            Some(folder) => {
                fs_err::remove_dir(folder).and_then(|()| fs_err::remove_file(&self.root))?
            }
            None => drop(if_found(fs_err::remove_dir(&self.root))?),
        }
        Ok(true)
    }

    fn check(&self) -> Result<()> {
        let is_empty =
            || std::fs::read_dir(&self.root).is_ok_and(|mut entries| entries.next().is_none());
        if !is_present(&self.root)?
            || RECORDS.iter().any(|name| self.root.join(name).is_file())
            || is_empty()
            || self.is_old_spack_view()
            || self.twins().current().is_some()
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
        self.twins().sweep()?;
        let old = self.sibling("old");
        let is_view = !old.is_symlink() && is_present(&old.join(INVENTORY))?;
        if !(is_view && rename_unless_taken(&old, &self.root)?) {
            discard(&old, &self.root)?;
        }
        Owned::reserved(self.root.join(ASIDE))?.remove()?;
        Owned::reserved(self.sibling("new"))?.remove()
    }

    fn sibling(&self, purpose: &str) -> PathBuf {
        sibling(&self.root, purpose)
    }
}
