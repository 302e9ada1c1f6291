//! Stages: the private folders in which packages are unpacked and built.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use fs_err as fs;
use nix::unistd::{AccessFlags, Uid, access};
use spkg_config::Settings;
use spkg_host::Owned;
use spkg_spec::{ConcreteSpec, Format, FormatContext};

use crate::{Error, Result};

/// The name of the build's log in a stage.
pub const LOG: &str = "spack-build-out.txt";
/// Marks a folder as a stage, and is locked while the stage is in use.
const LOCK: &str = ".spkg-lock";
const PRIVATE: u32 = 0o700;

/// The folder that holds one user's stages.
#[derive(Debug)]
pub struct Stages {
    root: PathBuf,
    name: Format,
    locks: bool,
}

/// A stage that this process has to itself.
#[derive(Debug)]
pub(crate) struct Stage {
    path: PathBuf,
    lock: File,
}

/// A private folder that `clean` leaves alone while it is in use. Dropping it removes it.
#[derive(Debug)]
pub struct Scratch {
    /// Before the stage, so that it is removed under the lock.
    folder: tempfile::TempDir,
    _stage: Option<Stage>,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Leaves the folder for a later `clean`.
    pub fn keep(&mut self) {
        self.folder.disable_cleanup(true);
    }
}

impl Stages {
    /// Takes the first of the configured folders that the user can have to themselves.
    pub fn open(settings: &Settings, user: &str) -> Result<Self> {
        let mut refusals = String::new();
        for candidate in &settings.build_stage {
            let root = if candidate.iter().any(|part| part == user) {
                candidate.clone()
            } else {
                candidate.join(user)
            };
            match make_private(&root) {
                Ok(()) => {
                    return Ok(Self {
                        root,
                        name: Format::parse(&settings.stage_name)?,
                        locks: settings.locks,
                    });
                }
                Err(error) => refusals += &format!("\n  {}: {error}", root.display()),
            }
        }
        Err(Error::NoStage(refusals))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A new folder, with `purpose` in its name.
    pub fn scratch(&self, purpose: &str) -> Result<Scratch> {
        let prefix = format!("spack-stage-{purpose}-");
        let folder = tempfile::Builder::new()
            .prefix(&prefix)
            .tempdir_in(&self.root)?;
        let _stage = self.try_take(folder.path())?;
        Ok(Scratch { folder, _stage })
    }

    /// Where the spec is built, whether or not that exists.
    pub fn path_of(&self, spec: &ConcreteSpec) -> Result<PathBuf> {
        let name = self.name.render_path(spec, &FormatContext::default())?;
        Ok(self.root.join(name))
    }

    /// Removes the spec's stage. False if a build is using it.
    pub fn remove(&self, spec: &ConcreteSpec) -> Result<bool> {
        self.remove_unless_busy(&self.path_of(spec)?)
    }

    /// Removes every stage but those in use, which it returns. Nothing else is touched.
    pub fn remove_all(&self) -> Result<Vec<PathBuf>> {
        let mut busy = Vec::new();
        for entry in fs::read_dir(&self.root)? {
            let (entry, path) = entry.map(|entry| (entry.file_type(), entry.path()))?;
            let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
            let is_stage = name.starts_with("spack-stage-") || path.join(LOCK).exists();
            if entry?.is_dir() && is_stage && !self.remove_unless_busy(&path)? {
                busy.push(path);
            }
        }
        Ok(busy)
    }

    fn remove_unless_busy(&self, path: &Path) -> Result<bool> {
        match self.try_take(path)? {
            Some(stage) => stage.remove().map(|()| true),
            None => Ok(false),
        }
    }

    /// Where the spec's sources are downloaded ahead of its build.
    pub(crate) fn download_path_of(&self, spec: &ConcreteSpec) -> PathBuf {
        self.root
            .join(format!("spack-stage-download-{}", spec.dag_hash()))
    }

    /// Creates the stage if need be and locks it, unless another process has it.
    pub(crate) fn try_take(&self, path: &Path) -> io::Result<Option<Stage>> {
        let lock_path = path.join(LOCK);
        // Whoever held the lock may remove the stage at any point before we have it.
        loop {
            DirBuilder::new()
                .recursive(true)
                .mode(PRIVATE)
                .create(path)?;
            let lock = match fs::OpenOptions::new()
                .append(true)
                .create(true)
                .open(&lock_path)
            {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?.into_file(),
            };
            // Stages may be on a file system without locks even where the store is not.
            if self.locks && matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
                return Ok(None);
            }
            let locked = lock.metadata()?.ino();
            if lock_path
                .metadata()
                .is_ok_and(|current| current.ino() == locked)
            {
                let path = path.to_owned();
                return Ok(Some(Stage { path, lock }));
            }
        }
    }
}

impl Stage {
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn log(&self) -> PathBuf {
        self.path.join(LOG)
    }

    pub(crate) fn lock_fd(&self) -> BorrowedFd<'_> {
        self.lock.as_fd()
    }

    pub(crate) fn empty(&self) -> Result<()> {
        match Owned::marked(&self.path, LOCK)? {
            Some(folder) => Ok(folder.empty_except(&[LOCK])?),
            None => Ok(()),
        }
    }

    pub(crate) fn remove(self) -> Result<()> {
        self.empty()?;
        let (path, lock) = (self.path.clone(), self.path.join(LOCK));
        fs::remove_file(lock)?;
        // NFS keeps an open file in its folder. Once it is closed, the stage may have a new owner.
        drop(self);
        let _ = fs::remove_dir(path);
        Ok(())
    }

    /// Leaves an ordinary folder, which `clean` will not take for a stage.
    pub(crate) fn disown(self) -> io::Result<()> {
        fs::remove_file(self.path.join(LOCK))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread has just forked shares the file.
        let _ = self.lock.unlock();
    }
}

/// Creates the root, and makes sure that nobody else can put files in it or swap it for another.
fn make_private(root: &Path) -> io::Result<()> {
    let user = Uid::effective().as_raw();
    let is_stranger = |owner: u32| owner != user && owner != 0;
    for folder in root.ancestors().collect::<Vec<_>>().windows(2).rev() {
        let (folder, parent) = (folder[0], folder[1].metadata()?);
        // Folders above the user's own are shared as their parent is.
        let mode = if folder == root { PRIVATE } else { 0o777 };
        match DirBuilder::new().mode(mode).create(folder) {
            Err(error) if !folder.is_dir() => return Err(error),
            _ => {}
        }
        // Anyone could have made a folder in a place such as /tmp, to lie in wait.
        let is_public = parent.mode() & 0o002 != 0;
        if is_public && is_stranger(folder.symlink_metadata()?.uid()) {
            return Err(io::Error::other(format!(
                "another user owns {}",
                folder.display()
            )));
        }
    }
    let found = root.metadata()?;
    if found.mode() & 0o022 != 0 && found.uid() == user {
        fs::set_permissions(root, Permissions::from_mode(found.mode() & !0o022))?;
    }
    Ok(access(root, AccessFlags::W_OK | AccessFlags::X_OK)?)
}
