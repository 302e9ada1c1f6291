//! Stages: the private folders in which packages are unpacked and built.

use std::fs::{DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use fs_err as fs;
use nix::unistd::{AccessFlags, Uid, access};
use spkg_config::Settings;
use spkg_host::Owned;
use spkg_host::tree::if_found;
use spkg_spec::{ConcreteSpec, Format, FormatContext};
use spkg_store::LockFile;

use crate::{Error, Result};

/// The name of the build's log in a stage.
pub const LOG: &str = "spack-build-out.txt";
/// Marks a folder as a stage, and is locked while the stage is in use.
const LOCK: &str = ".spkg-lock";
/// In the folder of the stages. Spack locks one byte of it for each stage that it is using.
const SPACK_LOCKS: &str = ".lock";
/// Starts the names of Spack's stages, and by default of spkg's.
const NAME_START: &str = "spack-stage-";
/// Starts the names of folders for downloads. No package's name starts with a dash.
const DOWNLOADS: &str = "spack-stage--downloads-";
/// Spack marks no stage, but puts one of these in each before it builds.
const SPACK_FILES: [&str; 4] = [
    "spack-src",
    "spack-expanded-archive",
    "spack-build-env.txt",
    LOG,
];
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
    folder: Owned,
    lock: File,
    _against_spack: LockFile,
}

/// What became of a stage that was to be removed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StageRemoval {
    /// It is gone, or there was none.
    Removed,
    /// spkg or Spack is building in it.
    Busy,
    /// This has the stage's name, and neither spkg nor Spack made it.
    Foreign(PathBuf),
}

/// A private folder that `clean` leaves alone while it is in use. Dropping it removes it.
#[derive(Debug)]
pub struct Scratch {
    /// Before the stage, so that it is removed under the lock.
    folder: tempfile::TempDir,
    _stage: Stage,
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
        self.scratch_named(&format!("{NAME_START}{purpose}-"))
    }

    /// A new folder that is of no use once the process has ended.
    pub fn for_downloads(&self) -> Result<Scratch> {
        self.scratch_named(DOWNLOADS)
    }

    fn scratch_named(&self, prefix: &str) -> Result<Scratch> {
        // Another process may sweep the folder away before it is locked.
        loop {
            let folder = tempfile::Builder::new()
                .prefix(prefix)
                .tempdir_in(&self.root)?;
            if let Some(_stage) = self.try_take(folder.path())? {
                return Ok(Scratch { folder, _stage });
            }
        }
    }

    /// Removes the downloads that killed commands left. What cannot be removed only takes room.
    pub fn sweep(&self) {
        // Without locks, nothing tells those from the downloads of a command that is running.
        if !self.locks {
            return;
        }
        for entry in self.root.read_dir().into_iter().flatten().flatten() {
            if entry
                .file_name()
                .as_bytes()
                .starts_with(DOWNLOADS.as_bytes())
            {
                let _ = self.remove_at(&entry.path());
            }
        }
    }

    /// Where the spec is built, whether or not that exists.
    pub fn path_of(&self, spec: &ConcreteSpec) -> Result<PathBuf> {
        let name = self.name.render_path(spec, &FormatContext::default())?;
        Ok(self.root.join(name))
    }

    /// Removes the spec's stage.
    pub fn remove(&self, spec: &ConcreteSpec) -> Result<StageRemoval> {
        self.remove_at(&self.path_of(spec)?)
    }

    /// Removes every stage but those in use, which it returns. Nothing else is touched.
    pub fn remove_all(&self) -> Result<Vec<PathBuf>> {
        let mut busy = Vec::new();
        for entry in fs::read_dir(&self.root)? {
            let (kind, path) = entry.map(|entry| (entry.file_type(), entry.path()))?;
            let may_be_stage = has_stage_name(&path) || is_marked(&path);
            if kind?.is_dir() && may_be_stage && self.remove_at(&path)? == StageRemoval::Busy {
                busy.push(path);
            }
        }
        Ok(busy)
    }

    fn remove_at(&self, path: &Path) -> Result<StageRemoval> {
        match self.try_take(path) {
            Ok(Some(stage)) => stage.remove().map(|()| StageRemoval::Removed),
            Ok(None) => Ok(StageRemoval::Busy),
            Err(Error::NotAStage(path)) => Ok(StageRemoval::Foreign(path)),
            Err(error) => Err(error),
        }
    }

    /// Where the spec's sources are downloaded ahead of its build.
    pub(crate) fn download_path_of(&self, spec: &ConcreteSpec) -> PathBuf {
        self.root.join(format!("{DOWNLOADS}{}", spec.dag_hash()))
    }

    /// Creates the stage if need be and locks it, unless spkg or Spack is using it. A folder that
    /// holds anything and is not a stage is an error.
    pub(crate) fn try_take(&self, path: &Path) -> Result<Option<Stage>> {
        let name = path.strip_prefix(&self.root).unwrap_or(path).as_os_str();
        let spack_locks = self.root.join(SPACK_LOCKS);
        let Some(_against_spack) = LockFile::try_name(&spack_locks, name.as_bytes()) else {
            return Ok(None);
        };
        let lock_path = path.join(LOCK);
        // Whoever held the lock may remove the stage at any point before we have it.
        loop {
            if is_foreign(path)? {
                return Err(Error::NotAStage(path.to_owned()));
            }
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
                && let Some(folder) = Owned::marked(&fs::canonicalize(path)?, LOCK)?
            {
                let path = path.to_owned();
                return Ok(Some(Stage {
                    path,
                    folder,
                    lock,
                    _against_spack,
                }));
            }
        }
    }
}

pub(crate) fn is_marked(path: &Path) -> bool {
    path.join(LOCK).exists()
}

fn has_stage_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_bytes().starts_with(NAME_START.as_bytes())
}

/// Whether `path` holds something, and is neither marked as a stage nor looks like one of Spack's.
fn is_foreign(path: &Path) -> io::Result<bool> {
    let Some(entries) = if_found(fs::read_dir(path))? else {
        return Ok(path.symlink_metadata().is_ok_and(|found| !found.is_dir()));
    };
    let mut names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
    // NFS shows a lock that has just been removed under such a name.
    names.retain(|name| !name.as_bytes().starts_with(b".nfs"));
    let holds = |wanted: &str| names.iter().any(|name| name == wanted);
    let is_spacks = has_stage_name(path) && SPACK_FILES.into_iter().any(holds);
    // Another process may have marked the folder while it was being listed.
    Ok(!(names.is_empty() || holds(LOCK) || is_spacks || is_marked(path)))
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
        Ok(self.folder.empty_except(&[LOCK])?)
    }

    /// Replaces what is in this stage with what is in the other.
    pub(crate) fn take_content_of(&self, other: &Self) -> Result<()> {
        self.empty()?;
        for entry in fs::read_dir(&other.path)?.collect::<io::Result<Vec<_>>>()? {
            if entry.file_name() != LOCK {
                fs::rename(entry.path(), self.path.join(entry.file_name()))?;
            }
        }
        Ok(())
    }

    pub(crate) fn remove(self) -> Result<()> {
        self.empty()?;
        let (path, lock) = (self.path.clone(), self.path.join(LOCK));
        if_found(fs::remove_file(lock))?;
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
