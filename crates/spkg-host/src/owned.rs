//! The one recursive removal, and the proofs of ownership that it demands.

use std::ffi::{CStr, CString, OsStr};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::dir::{Dir, Type};
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag};
use nix::sys::stat::{FchmodatFlags, Mode, fchmod, fchmodat, fstat};
use nix::unistd::{UnlinkatFlags, unlinkat};

use crate::tree::{if_found, stays_below};

/// A path that spkg may remove, with all that is below it. Each constructor is one kind of proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owned {
    path: PathBuf,
}

/// Something that spkg or Spack wrote down when it made a folder, such as an entry of the database.
pub trait Record {
    /// The folder that the record is about.
    fn recorded_path(&self) -> PathBuf;
}

/// How the user agreed to a removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confirmed {
    /// They answered a question.
    ByAnswer,
    /// They gave an option such as `--yes-to-all`.
    ByOption,
}

impl Owned {
    /// Makes a folder. It is an error if anything is there already.
    pub fn create(path: impl Into<PathBuf>) -> io::Result<Self> {
        let path = path.into();
        fs_err::create_dir(&path)?;
        Ok(Self { path })
    }

    /// `folder`, if it is not a link and holds `marker`, a file that only spkg or Spack writes.
    pub fn marked(folder: &Path, marker: impl AsRef<Path>) -> io::Result<Option<Self>> {
        let kind = |path: &Path| if_found(fs_err::symlink_metadata(path));
        let path: PathBuf = folder.components().collect();
        let is_marked = kind(&path)?.is_some_and(|found| found.is_dir())
            && kind(&path.join(marker))?.is_some_and(|found| found.is_file());
        Ok(is_marked.then_some(Self { path }))
    }

    /// A path that is marked by its name, which has `.spkg-` in it. Only spkg gives such names.
    pub fn reserved(path: impl Into<PathBuf>) -> io::Result<Self> {
        let path = path.into();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.contains(".spkg-") {
            Ok(Self { path })
        } else {
            Err(refusal(&path, "spkg did not name it"))
        }
    }

    /// The folder that `record` is about.
    pub fn recorded(record: &impl Record) -> Self {
        let path = record.recorded_path();
        Self { path }
    }

    /// What the user named, and agreed to lose.
    pub fn named_by_user(path: impl Into<PathBuf>, _: Confirmed) -> Self {
        Self { path: path.into() }
    }

    /// Something inside this folder. The way to it may have no `..` and no link.
    pub fn part(&self, relative: impl AsRef<Path>) -> io::Result<Self> {
        let relative = relative.as_ref();
        let path = self.path.join(relative);
        let mut between = relative.ancestors().skip(1);
        let is_link =
            |folder: &Path| !folder.as_os_str().is_empty() && self.path.join(folder).is_symlink();
        if !stays_below(relative) || between.any(is_link) {
            let reason = format!("it is not inside `{}`", self.path.display());
            return Err(refusal(&path, &reason));
        }
        Ok(Self { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes whatever is at the path, read-only folders included. Nothing there is no error.
    ///
    /// A link is removed and never followed, even one that appears meanwhile. A folder on which
    /// something is mounted is an error, and is not entered.
    pub fn remove(&self) -> io::Result<()> {
        // A last slash would make the system follow a link.
        let path: PathBuf = self.path.components().collect();
        if path.file_name().is_none() {
            return Err(refusal(&path, "it has no name of its own"));
        }
        let Some(found) = if_found(fs_err::symlink_metadata(&path))? else {
            return Ok(());
        };
        let name = CString::new(path.as_os_str().as_bytes())?;
        remove_entry(AT_FDCWD, &name, found.is_dir(), &path)
    }

    /// Removes all that is in the folder, but for the entries named in `kept`.
    pub fn empty_except(&self, kept: &[&str]) -> io::Result<()> {
        let path: PathBuf = self.path.components().collect();
        let name = CString::new(path.as_os_str().as_bytes())?;
        empty(AT_FDCWD, &name, &path, kept)
    }
}

/// `path` is only for messages: each step starts from a folder that is already open.
fn remove_entry(parent: BorrowedFd, name: &CStr, is_folder: bool, path: &Path) -> io::Result<()> {
    let unlink = |flag| match unlinkat(parent, name, flag) {
        Err(Errno::ENOENT) => Ok(()),
        outcome => outcome,
    };
    if !is_folder {
        match unlink(UnlinkatFlags::NoRemoveDir) {
            // Some file systems do not say what an entry is when they list it.
            Err(Errno::EISDIR) => {}
            outcome => return outcome.map_err(failure(path)),
        }
    }
    // Trying this first finds any mount point, even one of the same file system.
    match unlink(UnlinkatFlags::RemoveDir) {
        Err(Errno::ENOTEMPTY | Errno::EEXIST) => empty(parent, name, path, &[])?,
        Err(Errno::EBUSY) => return Err(refusal(path, "something is mounted there")),
        outcome => return outcome.map_err(failure(path)),
    }
    unlink(UnlinkatFlags::RemoveDir).map_err(failure(path))
}

fn empty(parent: BorrowedFd, name: &CStr, path: &Path, kept: &[&str]) -> io::Result<()> {
    let mut folder = match open_for_emptying(parent, name) {
        Err(Errno::ENOENT) => return Ok(()),
        opened => opened.map_err(failure(path))?,
    };
    let entries: Result<Vec<_>, _> = folder.iter().collect();
    for entry in entries.map_err(failure(path))? {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if name != "." && name != ".." && !kept.iter().any(|kept| name == *kept) {
            let is_folder = entry.file_type() == Some(Type::Directory);
            remove_entry(
                folder.as_fd(),
                entry.file_name(),
                is_folder,
                &path.join(name),
            )?;
        }
    }
    Ok(())
}

/// Builds leave folders that even their owner may not read or write.
fn open_for_emptying(parent: BorrowedFd, name: &CStr) -> nix::Result<Dir> {
    let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
    let open = || Dir::openat(parent, name, flags, Mode::empty());
    let folder = match open() {
        // A link gives another error, so this is a folder.
        Err(Errno::EACCES) => fchmodat(parent, name, Mode::S_IRWXU, FchmodatFlags::FollowSymlink)
            .and_then(|()| open()),
        opened => opened,
    }?;
    let mode = Mode::from_bits_truncate(fstat(&folder)?.st_mode);
    if !mode.contains(Mode::S_IRWXU) {
        // Another user's folder may be writable all the same.
        let _ = fchmod(&folder, mode | Mode::S_IRWXU);
    }
    Ok(folder)
}

fn failure(path: &Path) -> impl Fn(Errno) -> io::Error {
    move |errno| {
        let error = io::Error::from(errno);
        let text = format!("cannot remove `{}`: {error}", path.display());
        io::Error::new(error.kind(), text)
    }
}

fn refusal(path: &Path, reason: &str) -> io::Error {
    io::Error::other(format!("will not remove `{}`: {reason}", path.display()))
}
