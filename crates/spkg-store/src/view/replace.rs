//! Swaps a finished view into its place, and never over anything but a view.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_host::Owned;
use spkg_host::tree::{if_found, is_present};

use super::marker::MARKER;
use super::{Result, ViewError};
use crate::{LockFile, Store};

/// A place where a view may be put: it is free, an empty folder, or a view.
pub(super) struct Site {
    root: PathBuf,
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

    /// Has `fill` build a view in an empty folder, and then puts that at the root.
    pub(super) fn replace<T>(
        &self,
        store: &Store,
        fill: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let (aside, settings) = (self.sibling("new"), store.settings());
        fs_err::create_dir_all(self.root.parent().unwrap_or(&self.root))?;
        let _lock = LockFile::acquire(&self.sibling("lock"), settings.locks, None)?;
        self.sweep()?;
        fs_err::create_dir(&aside)?;
        let built = self
            .copy_access_to(&aside)
            .and_then(|()| fill(&aside))
            .and_then(|filled| {
                self.check()?;
                self.swap_in(&aside)?;
                Ok(filled)
            });
        let swept = self.sweep();
        built.and_then(|built| swept.map(|()| built))
    }

    pub(super) fn remove(&self) -> Result<()> {
        self.sweep()?;
        // Moved away first: a half-deleted view might have lost its marker.
        if_found(fs_err::rename(&self.root, self.sibling("old")))?;
        if_found(fs_err::remove_file(self.sibling("lock")))?;
        self.sweep()
    }

    fn check(&self) -> Result<()> {
        let is_empty =
            || std::fs::read_dir(&self.root).is_ok_and(|mut entries| entries.next().is_none());
        if !is_present(&self.root)?
            || self.root.join(MARKER).is_file()
            || is_empty()
            || self.is_old_spack_view()
        {
            return Ok(());
        }
        Err(ViewError::Foreign(self.root.clone()))
    }

    /// Before 1.2, Spack made the root a link to `._name/hash` beside it. Only the link is replaced.
    fn is_old_spack_view(&self) -> bool {
        let mut container = OsString::from("._");
        container.push(self.root.file_name().unwrap_or_default());
        let target = self.root.read_link().unwrap_or_default();
        target
            .parent()
            .is_some_and(|parent| parent.ends_with(container))
    }

    /// Keeps the mode and group that an administrator gave the root.
    fn copy_access_to(&self, aside: &Path) -> Result<()> {
        if let Some(old) = if_found(fs_err::metadata(&self.root))? {
            // Only a member of the group may keep it.
            let _ = std::os::unix::fs::chown(aside, None, Some(old.gid()));
            fs_err::set_permissions(aside, old.permissions())?;
        }
        Ok(())
    }

    /// In one step where the file system can; on NFS and Lustre the root is missing for an instant.
    fn swap_in(&self, aside: &Path) -> io::Result<()> {
        if exchange(aside, &self.root) {
            return Ok(());
        }
        let old = self.sibling("old");
        let moved = if_found(fs_err::rename(&self.root, &old))?;
        fs_err::rename(aside, &self.root).or_else(|error| {
            moved
                .map(|()| fs_err::rename(&old, &self.root))
                .transpose()?;
            Err(error)
        })
    }

    fn sweep(&self) -> Result<()> {
        Owned::reserved(self.sibling("new"))?.remove()?;
        Ok(Owned::reserved(self.sibling("old"))?.remove()?)
    }

    /// `.name.spkg-purpose`, beside the root and so on its file system.
    fn sibling(&self, purpose: &str) -> PathBuf {
        let mut name = OsString::from(".");
        name.push(self.root.file_name().unwrap_or_default());
        name.push(format!(".spkg-{purpose}"));
        self.root.with_file_name(name)
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn exchange(a: &Path, b: &Path) -> bool {
    use nix::fcntl::{AT_FDCWD, RenameFlags, renameat2};
    renameat2(AT_FDCWD, a, AT_FDCWD, b, RenameFlags::RENAME_EXCHANGE).is_ok()
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}
