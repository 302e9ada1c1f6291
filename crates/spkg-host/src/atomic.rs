//! Replacing a file so that readers, and a crash, see either all of the old or all of the new.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{NamedTempFile, TempDir};

use crate::tree::if_found;
use crate::{Owned, create_shared_folder, share_with_group};

/// Before the umask, as for any new file.
const NEW_FILE_MODE: u32 = 0o666;
/// The start and the end of the name of whatever is not finished.
const PREFIX: &str = ".spkg-";
const SUFFIX: &str = ".tmp";
/// No command that is still running, on any machine, leaves its file untouched for this long.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);

/// Replaces `path` by `contents`, which are on disk before the name points to them.
///
/// Missing folders are made. An existing file keeps its mode and group, and a symbolic link keeps
/// pointing to it. Errors name the path.
pub fn write_atomic(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(contents.as_ref())?;
    file.commit()
}

/// As [`write_atomic`] without waiting for the disk, for a file that is checked when it is read.
pub fn write_cache(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(contents.as_ref())?;
    file.rename()
}

/// Replaces `path` by a symbolic link to `target`. Missing folders are made.
pub fn replace_link(path: &Path, target: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let link = |aside: &Path| std::os::unix::fs::symlink(target, aside);
    create_shared_folder(folder)
        .and_then(|()| random_name().make_in(folder, link))
        .and_then(|aside| aside.persist(path).map_err(|failed| failed.error))
        .map_err(|error| naming(path, error))
}

/// Makes a folder inside `folder` that goes when it is dropped, or else with a later [`sweep`].
pub fn scratch_in(folder: &Path) -> io::Result<TempDir> {
    random_name()
        .tempdir_in(folder)
        .map_err(|error| naming(folder, error))
}

/// Removes the unfinished files and scratch folders that killed commands left in `folder`. What
/// cannot be removed only takes room, so that is no error.
pub fn sweep(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if name.starts_with(PREFIX) && name.ends_with(SUFFIX) && age() > Some(ABANDONED_AFTER) {
            let _ = Owned::reserved(entry.path()).and_then(|left| left.remove());
        }
    }
}

/// Who may use a file once it has been replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileMode {
    /// Whoever could use the old file. A symbolic link keeps pointing to it, which with the other
    /// modes is itself replaced.
    Kept,
    /// Whoever the umask allows, and the group if the folder is [shared](share_with_group).
    New,
    /// These bits whatever the umask, and never more of them while it is written.
    Exactly(u32),
    /// Whoever may read and write its folder.
    LikeFolder,
}

/// An unbuffered file beside its destination. Dropping it without [`Self::commit`] removes it.
#[derive(Debug)]
pub struct AtomicFile {
    aside: NamedTempFile,
    destination: PathBuf,
}

impl AtomicFile {
    /// Starts to replace `path`, as [`write_atomic`] does.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::with_mode(path, FileMode::Kept)
    }

    /// Starts to replace `path` by a file with `mode`. Missing folders are made.
    pub fn with_mode(path: impl AsRef<Path>, mode: FileMode) -> io::Result<Self> {
        Self::start(path.as_ref(), mode, random_name())
    }

    /// As [`Self::with_mode`], for a writer whose lock gives it the name `aside` to itself. What a
    /// killed writer left under that name is removed, so nothing gathers in the folder.
    pub fn under_lock(path: &Path, mode: FileMode, aside: &str) -> io::Result<Self> {
        if_found(fs_err::remove_file(path.with_file_name(aside)))?;
        let mut name = tempfile::Builder::new();
        name.prefix(aside).rand_bytes(0);
        Self::start(path, mode, name)
    }

    fn start(path: &Path, mode: FileMode, name: tempfile::Builder) -> io::Result<Self> {
        let real = (mode == FileMode::Kept).then(|| std::fs::canonicalize(path).ok());
        let destination = real.flatten().map_or_else(|| std::path::absolute(path), Ok);
        let destination = destination.map_err(|error| naming(path, error))?;
        let aside = create_beside(&destination, mode, name).map_err(|error| naming(path, error))?;
        Ok(Self { aside, destination })
    }

    /// The open file, to read it back or to hand it to a writer that seeks.
    pub fn file(&mut self) -> &mut File {
        self.aside.as_file_mut()
    }

    /// Where the file is until it is put in place.
    pub fn temporary_path(&self) -> &Path {
        self.aside.path()
    }

    /// As [`Self::commit`], to another path of the same file system. This is for a file that is
    /// named after its content.
    pub fn commit_as(mut self, path: PathBuf) -> io::Result<()> {
        create_shared_folder(path.parent().unwrap_or(&path))?;
        self.destination = path;
        self.commit()
    }

    /// Waits for the disk, then puts the file in place.
    pub fn commit(self) -> io::Result<()> {
        self.aside
            .as_file()
            .sync_all()
            .map_err(|error| naming(&self.destination, error))?;
        self.rename()
    }

    /// Puts the file in place without waiting for the disk, as suits a cache.
    pub fn rename(self) -> io::Result<()> {
        let renamed = self.aside.persist(&self.destination);
        renamed
            .map(drop)
            .map_err(|failed| naming(&self.destination, failed.error))
    }
}

fn random_name() -> tempfile::Builder<'static, 'static> {
    let mut name = tempfile::Builder::new();
    name.prefix(PREFIX).suffix(SUFFIX);
    name
}

fn create_beside(
    destination: &Path,
    mode: FileMode,
    mut name: tempfile::Builder,
) -> io::Result<NamedTempFile> {
    let folder = destination.parent().unwrap_or(destination);
    create_shared_folder(folder)?;
    let old = (mode == FileMode::Kept).then(|| std::fs::metadata(destination).ok());
    let old = old.flatten();
    let exact = match mode {
        FileMode::Kept | FileMode::New => old.as_ref().map(MetadataExt::mode),
        FileMode::Exactly(bits) => Some(bits),
        FileMode::LikeFolder => Some(std::fs::metadata(folder)?.mode() & NEW_FILE_MODE),
    };
    // A private file must not be readable even while it is being replaced.
    let first = Permissions::from_mode(exact.unwrap_or(NEW_FILE_MODE));
    let aside = name.permissions(first).tempfile_in(folder)?;
    if let Some(old) = old {
        // Only a member of the group may keep it; anyone else leaves the file in their own.
        let _ = std::os::unix::fs::fchown(aside.as_file(), None, Some(old.gid()));
    }
    match exact {
        Some(bits) => aside
            .as_file()
            .set_permissions(Permissions::from_mode(bits))?,
        None => share_with_group(aside.path())?,
    }
    Ok(aside)
}

fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(
        error.kind(),
        format!("cannot write `{}`: {error}", path.display()),
    )
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.aside.as_file_mut().write(bytes);
        written.map_err(|error| naming(&self.destination, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
