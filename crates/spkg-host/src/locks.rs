//! What all byte-range locks share. They belong to an open file description, not to a process.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

use crate::sharing::open_to_group_at_once;
use crate::tree::if_found;

/// Opens a lock file, creating it if need be. Whoever may write to its folder can then lock it,
/// whatever the maker's umask was.
pub fn open_for_all_writers(path: &Path) -> io::Result<File> {
    let mut options = fs_err::OpenOptions::new();
    if let Some(file) = if_found(options.read(true).write(true).open(path))? {
        return Ok(file.into_file());
    }
    let file = open_to_group_at_once(path, || options.create(true).open(path))?.into_file();
    let folder = fs_err::metadata(path.parent().unwrap_or(path))?;
    // Another user may have made it first, and then does the same.
    let _ = std::os::unix::fs::fchown(&file, None, Some(folder.gid()));
    let _ = file.set_permissions(Permissions::from_mode(folder.mode() & 0o666));
    Ok(file)
}

/// What `fcntl` takes for `length` bytes from `start`. A length of 0 is all the rest of the file.
pub fn request(kind: libc::c_int, start: i64, length: i64) -> libc::flock {
    libc::flock {
        l_type: kind as libc::c_short,
        l_whence: libc::SEEK_SET as libc::c_short,
        l_start: start,
        l_len: length,
        l_pid: 0,
    }
}

/// Gives up every lock that was taken through `file`. Closing it is not enough while a child that
/// another thread has just forked shares it.
pub fn release(file: &File) {
    let _ = fcntl(file, FcntlArg::F_OFD_SETLK(&request(libc::F_UNLCK, 0, 0)));
}
