//! Keeps what is made in a group's folder usable by that group, whatever the maker's umask.

use std::fs::{Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use nix::sched::{CloneFlags, unshare};
use nix::sys::stat::{Mode, umask};

const SET_GROUP_ID: u32 = 0o2000;

/// The bits that a folder's group is owed on what is made in it, if it is a group's folder.
fn owed_in(folder: &Metadata) -> Option<u32> {
    // A folder that passes on its group was set up to be shared, so its readers count too.
    let audience = match folder.mode() & SET_GROUP_ID {
        0 => 0o070,
        _ => 0o075,
    };
    (folder.mode() & 0o022 == 0o020).then_some(folder.mode() & audience)
}

/// Gives the group the same access to a new file or folder as it has to the folder around it, if
/// the group may write there and the world may not. Elsewhere the umask has the last word.
pub fn share_with_group(path: &Path) -> io::Result<()> {
    let around = fs_err::metadata(path.parent().unwrap_or(path))?;
    let Some(owed) = owed_in(&around) else {
        return Ok(());
    };
    let own = fs_err::symlink_metadata(path)?;
    let join_group = || std::os::unix::fs::chown(path, None, Some(around.gid()));
    // Somebody who is no member cannot hand anything to the group.
    if own.is_symlink() || own.gid() != around.gid() && join_group().is_err() {
        return Ok(());
    }
    let like_owner = (own.mode() >> 6 & 0o7) * 0o011;
    let mode = own.mode() | owed & like_owner;
    fs_err::set_permissions(path, Permissions::from_mode(mode))
}

/// Runs `create`, which makes `path`, under a umask that hides nothing from the group of the folder
/// around it. A kill before the mode is set then leaves nothing that shuts the other members out.
///
/// Some containers refuse a thread a umask of its own, so the caller must still set the mode.
pub fn open_to_group_at_once<T: Send>(
    path: &Path,
    create: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    let around = path.parent().and_then(|folder| folder.metadata().ok());
    let Some(owed) = around.as_ref().and_then(owed_in) else {
        return create();
    };
    let unmasked = || {
        if unshare(CloneFlags::CLONE_FS).is_ok() {
            umask(umask(Mode::empty()) - Mode::from_bits_truncate(owed));
        }
        create()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, unmasked)?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Makes a folder and those above it, and [shares](share_with_group) each one that is new.
pub fn create_shared_folder(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    create_shared_folder(parent)?;
    match open_to_group_at_once(path, || fs_err::create_dir(path)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        made => made.and_then(|()| share_with_group(&std::path::absolute(path)?)),
    }
}

/// Creates the missing folders of `path` with the mode of the nearest one that exists, so that a
/// store shared by a group stays writable by it under any umask.
pub fn create_like_parent(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    create_like_parent(parent)?;
    match open_to_group_at_once(path, || fs_err::create_dir(path)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        Err(error) => Err(error),
        Ok(()) => {
            let mode = fs_err::metadata(parent)?.mode() & 0o3777;
            fs_err::set_permissions(path, PermissionsExt::from_mode(mode))
        }
    }
}
