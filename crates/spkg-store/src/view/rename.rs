//! The two kinds of rename that only some file systems have.

use std::io;
use std::path::Path;

use spkg_host::tree::is_present;

/// Gives each of two things the other's name in one step. False if that cannot be done.
pub(super) fn exchange(a: &Path, b: &Path) -> bool {
    in_one_step(a, b, true)
}

/// Whether [`exchange`] works on the file system of this empty folder.
pub(super) fn can_exchange_in(folder: &Path) -> io::Result<bool> {
    let pair = ["a", "b"].map(|name| folder.join(name));
    pair.iter().try_for_each(fs_err::create_dir)?;
    let works = exchange(&pair[0], &pair[1]);
    pair.iter().try_for_each(fs_err::remove_dir).map(|()| works)
}

/// Renames `from`, or returns false because something is at `to`.
pub(super) fn rename_unless_taken(from: &Path, to: &Path) -> io::Result<bool> {
    if in_one_step(from, to, false) {
        return Ok(true);
    }
    if is_present(to)? {
        return Ok(false);
    }
    fs_err::rename(from, to).map(|()| true)
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn in_one_step(from: &Path, to: &Path, exchanges: bool) -> bool {
    use nix::fcntl::{AT_FDCWD, RenameFlags, renameat2};
    let flag = match exchanges {
        true => RenameFlags::RENAME_EXCHANGE,
        false => RenameFlags::RENAME_NOREPLACE,
    };
    renameat2(AT_FDCWD, from, AT_FDCWD, to, flag).is_ok()
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn in_one_step(_: &Path, _: &Path, _: bool) -> bool {
    false
}
