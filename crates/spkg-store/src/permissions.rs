//! Who may read and write an installed prefix.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use crate::files::walk;
use crate::{Result, StoreError};

const SET_USER: u32 = 0o4000;
const SET_GROUP: u32 = 0o2000;

/// A circle of users. Each includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// The owner.
    User,
    /// The file's group.
    Group,
    /// Everybody.
    World,
}

impl Access {
    fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Group => "group",
            Self::World => "world",
        }
    }

    fn mask(self) -> u32 {
        match self {
            Self::User => 0o700,
            Self::Group => 0o770,
            Self::World => 0o777,
        }
    }
}

/// The permissions of one package's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Permissions {
    /// Who may read and run them.
    pub read: Access,
    /// Who may change them.
    pub write: Access,
    /// The group that owns them.
    pub group: Option<String>,
    /// Whether folders pass their group on to new files.
    pub allow_sgid: bool,
}

impl Default for Permissions {
    fn default() -> Self {
        Self {
            read: Access::World,
            write: Access::User,
            group: None,
            allow_sgid: true,
        }
    }
}

/// The permissions of every package.
#[derive(Clone, Debug, Default)]
pub struct PermissionRules {
    /// For packages without an entry of their own.
    pub all: Permissions,
    /// By package name.
    pub packages: BTreeMap<String, Permissions>,
}

impl PermissionRules {
    /// The permissions of the package `name`.
    pub fn of(&self, name: &str) -> &Permissions {
        self.packages.get(name).unwrap_or(&self.all)
    }
}

impl Permissions {
    /// Checks the settings and looks the group up.
    pub fn resolve(&self) -> Result<Modes> {
        if self.write > self.read {
            let (read, write) = (self.read.name(), self.write.name());
            return Err(StoreError::WriteWiderThanRead { read, write });
        }
        let program = (self.read.mask() & 0o555) | (self.write.mask() & 0o222);
        let inherits_group = self.allow_sgid && self.read > Access::User;
        let folder = if inherits_group {
            program | SET_GROUP
        } else {
            program
        };
        let group = self.group.as_deref().filter(|name| !name.is_empty());
        Ok(Modes {
            program,
            folder,
            group: group.map(group_id).transpose()?,
        })
    }
}

fn group_id(name: &str) -> Result<u32> {
    let group = nix::unistd::Group::from_name(name).map_err(io::Error::from)?;
    let id = group
        .map(|group| group.gid.as_raw())
        .or_else(|| name.parse().ok());
    id.ok_or_else(|| StoreError::UnknownGroup(name.to_owned()))
}

/// [`Permissions`] as the file system takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modes {
    program: u32,
    folder: u32,
    group: Option<u32>,
}

impl Modes {
    /// Sets the mode and group of one file or folder. A file stays executable if it was, and a
    /// symbolic link is left alone.
    pub fn apply(&self, path: &Path) -> Result<()> {
        self.apply_to(path, &fs_err::symlink_metadata(path)?)
    }

    /// Applies the modes to `root` and all that it holds.
    pub(crate) fn apply_to_tree(&self, root: &Path) -> Result<()> {
        walk(root, &mut |path, metadata| self.apply_to(path, metadata))
    }

    fn apply_to(&self, path: &Path, metadata: &std::fs::Metadata) -> Result<()> {
        if metadata.is_symlink() {
            return Ok(());
        }
        let old = metadata.mode() & 0o7777;
        let plain = match (metadata.is_dir(), old & 0o111) {
            (true, _) => self.folder,
            (false, 0) => self.program & 0o666,
            (false, _) => self.program,
        };
        let mode = plain | (old & 0o7000);
        let exposed = (mode & SET_USER != 0 && mode & 0o022 != 0)
            || (mode & SET_GROUP != 0 && mode & 0o002 != 0);
        if exposed && !metadata.is_dir() {
            return Err(StoreError::WritablePrivileged(path.to_owned()));
        }
        // The group goes first, because changing it clears the set-ID bits.
        let new_group = self.group.filter(|group| *group != metadata.gid());
        if new_group.is_some() {
            fs_err::os::unix::fs::lchown(path, None, new_group)?;
        }
        if mode != old || new_group.is_some() {
            fs_err::set_permissions(path, PermissionsExt::from_mode(mode))?;
        }
        Ok(())
    }
}
