//! Replacing a file so that readers, and a crash, see either all of the old or all of the new.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Before the umask, as for any new file.
const NEW_FILE_MODE: u32 = 0o666;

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

/// An unbuffered file beside its destination. Dropping it without [`Self::commit`] removes it.
#[derive(Debug)]
pub struct AtomicFile {
    aside: NamedTempFile,
    destination: PathBuf,
}

impl AtomicFile {
    /// Starts to replace `path`, as [`write_atomic`] does.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let destination = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path));
        let destination = destination.map_err(|error| naming(path, error))?;
        let aside = create_beside(&destination).map_err(|error| naming(path, error))?;
        Ok(Self { aside, destination })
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

fn create_beside(destination: &Path) -> io::Result<NamedTempFile> {
    let folder = destination.parent().unwrap_or(destination);
    std::fs::create_dir_all(folder)?;
    let old = std::fs::metadata(destination).ok();
    // A private file must not be readable even while it is being replaced.
    let mode = old.as_ref().map_or(NEW_FILE_MODE, |old| old.mode());
    let aside = tempfile::Builder::new()
        .prefix(".spkg-")
        .suffix(".tmp")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)?;
    if let Some(old) = old {
        // Only a member of the group may keep it; anyone else leaves the file in their own.
        let _ = std::os::unix::fs::fchown(aside.as_file(), None, Some(old.gid()));
        aside.as_file().set_permissions(old.permissions())?;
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
