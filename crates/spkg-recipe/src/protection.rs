//! Keeps the recipes of a clone from being edited by accident, so that a solve need not check them all.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{UtimensatFlags, utimensat};
use nix::sys::time::TimeSpec;

use crate::Repository;

const WRITE_BY_ANYONE: u32 = 0o222;
const WRITE_BY_OWNER: u32 = 0o200;

impl Repository {
    /// Makes each `package.py` read-only, as far as this user may.
    pub fn make_recipes_read_only(&self) {
        for entry in self.packages.read_dir().into_iter().flatten().flatten() {
            let _ = change_mode(&entry.path().join("package.py"), |mode| {
                mode & !WRITE_BY_ANYONE
            });
        }
    }

    /// Lets its owner edit one of the recipes. From then on every command checks it for edits.
    pub fn make_writable(&self, recipe: &Path) -> io::Result<()> {
        if change_mode(recipe, |mode| mode | WRITE_BY_OWNER)? {
            // Every command looks at this folder's times, and then finds what has changed below.
            let (now, follow) = (&TimeSpec::UTIME_NOW, UtimensatFlags::FollowSymlink);
            utimensat(AT_FDCWD, &self.packages, now, now, follow)?;
        }
        Ok(())
    }
}

/// Gives whether the mode changed. A link may lead out of the repository, and is left alone.
fn change_mode(file: &Path, change: impl Fn(u32) -> u32) -> io::Result<bool> {
    let found = fs_err::symlink_metadata(file)?;
    let mode = found.permissions().mode();
    let differs = found.is_file() && change(mode) != mode;
    if differs {
        fs_err::set_permissions(file, Permissions::from_mode(change(mode)))?;
    }
    Ok(differs)
}
