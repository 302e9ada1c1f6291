//! Keeps what is made in a group's folder usable by that group, whatever the maker's umask.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

const SET_GROUP_ID: u32 = 0o2000;

/// Gives the group the same access to a new file or folder as it has to the folder around it, if
/// the group may write there and the world may not. Elsewhere the umask has the last word.
pub fn share_with_group(path: &Path) -> io::Result<()> {
    let around = fs_err::metadata(path.parent().unwrap_or(path))?;
    if around.mode() & 0o022 != 0o020 {
        return Ok(());
    }
    let own = fs_err::symlink_metadata(path)?;
    let join_group = || std::os::unix::fs::chown(path, None, Some(around.gid()));
    // Somebody who is no member cannot hand anything to the group.
    if own.is_symlink() || own.gid() != around.gid() && join_group().is_err() {
        return Ok(());
    }
    // A folder that passes on its group was set up to be shared, so its readers count too.
    let audience = match around.mode() & SET_GROUP_ID {
        0 => 0o070,
        _ => 0o075,
    };
    let like_owner = (own.mode() >> 6 & 0o7) * 0o011;
    let mode = own.mode() | around.mode() & audience & like_owner;
    fs_err::set_permissions(path, Permissions::from_mode(mode))
}

/// Makes a folder and those above it, and [shares](share_with_group) each one that is new.
pub fn create_shared_folder(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    create_shared_folder(parent)?;
    match fs_err::create_dir(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        made => made.and_then(|()| share_with_group(&std::path::absolute(path)?)),
    }
}
