//! The lock under which files of configuration and of environments change, and the way back.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use spkg_host::locks;
use spkg_host::tree::if_found;

use crate::{Config, Context, MANIFEST, Origin, Result};

/// The file that Spack locks to change an environment.
const ENVIRONMENT_LOCK: &str = ".spack-env/transaction_lock";

/// What is locked too, and first, in an environment that several people may write to. Some of them
/// may be unable to open Spack's lock, because its folder was made under a strict umask.
pub const GROUP_LOCK: &str = ".spkg-env.lock";

/// The sole right to change one file of configuration, or an environment's manifest and lockfile.
///
/// The lock is a POSIX byte range, which holds between the nodes of a cluster. What was read
/// before it was taken may be out of date.
pub struct Transaction {
    /// The file that it is about: for an environment, the manifest.
    subject: PathBuf,
    context: Arc<Context>,
    written: RefCell<Vec<Written>>,
    /// Empty where locks are turned off, or the file system has none.
    locks: Vec<Lock>,
}

struct Written {
    path: PathBuf,
    /// `None` if the file did not exist.
    before: Option<Vec<u8>>,
    after: Vec<u8>,
}

struct Lock {
    file: File,
    /// The lock's file, if it must not stay behind among the user's own.
    temporary: Option<PathBuf>,
}

impl Config {
    /// Waits until nobody else is changing the environment in `folder`.
    pub fn lock_environment(&self, folder: &Path) -> Result<Transaction> {
        // An environment that has been removed must not come back as an empty folder.
        let is_shared = fs_err::metadata(folder)?.mode() & 0o022 != 0;
        let (lock, manifest) = (folder.join(ENVIRONMENT_LOCK), folder.join(MANIFEST));
        let state = lock.parent().unwrap_or(folder);
        if !is_shared {
            spkg_host::create_shared_folder(state)?;
            return self.begin(manifest, lock, false);
        }
        let mut transaction = self.begin(manifest, folder.join(GROUP_LOCK), true)?;
        spkg_host::create_shared_folder(state)?;
        // Only its owner can open the folder to the group, so for anybody else this fails.
        let _ = spkg_host::share_with_group(state);
        if !transaction.locks.is_empty() {
            match Lock::take(&lock, false) {
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
                taken => transaction.locks.extend(taken?),
            }
        }
        Ok(transaction)
    }

    /// Waits until nobody else is changing this file, which is no manifest.
    pub(super) fn lock_file(&self, file: &Path) -> Result<Transaction> {
        let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        fs_err::create_dir_all(real.parent().unwrap_or(&real))?;
        let lock = real.with_file_name(".spkg-edit.lock");
        self.begin(file.to_owned(), lock, true)
    }

    fn begin(&self, subject: PathBuf, lock: PathBuf, is_temporary: bool) -> Result<Transaction> {
        // The change may be the one that mends broken settings.
        let is_wanted = self.settings().map_or(true, |settings| settings.locks);
        let taken = is_wanted.then(|| Lock::take(&lock, is_temporary));
        let taken = taken.transpose()?.flatten();
        if is_wanted && taken.is_none() {
            let problem = "this file system has no locks, so change it with one command at a time";
            let remark = Origin::new(&subject).remark(problem);
            self.context().outside.warn(&remark);
        }
        Ok(Transaction {
            subject,
            context: self.paths().context.clone(),
            written: RefCell::default(),
            locks: Vec::from_iter(taken),
        })
    }
}

impl Transaction {
    pub(super) fn is_about(&self, file: &Path) -> bool {
        self.subject == file
    }

    /// Replaces a file, unless it holds these bytes already.
    pub fn write(&self, path: &Path, after: Vec<u8>) -> Result<()> {
        let before = if_found(fs_err::read(path))?;
        if before.as_ref() == Some(&after) {
            return Ok(());
        }
        spkg_host::write_atomic(path, &after)?;
        let is_new_in_environment = before.is_none() && self.subject.ends_with(MANIFEST);
        self.context.outside.files_changed();
        self.written.borrow_mut().push(Written {
            path: path.to_owned(),
            before,
            after,
        });
        if is_new_in_environment {
            spkg_host::share_with_group(path)?;
        }
        Ok(())
    }

    /// Puts back what [`Self::write`] replaced, and says whether there was anything. An editor
    /// takes no lock, so a file that has changed again since stays as it is, with a warning.
    pub fn undo(&self) -> Result<bool> {
        let (written, outside) = (self.written.take(), &self.context.outside);
        for change in written.iter().rev() {
            let path = &change.path;
            if if_found(fs_err::read(path))?.as_ref() != Some(&change.after) {
                let problem = "another program has changed this file, so no change to it is undone";
                outside.warn(&Origin::new(path).remark(problem));
                continue;
            }
            match &change.before {
                Some(bytes) => spkg_host::write_atomic(path, bytes)?,
                None => fs_err::remove_file(path)?,
            }
            outside.files_changed();
        }
        Ok(!written.is_empty())
    }
}

impl Lock {
    /// `None` if the file system has no locks.
    fn take(path: &Path, is_temporary: bool) -> io::Result<Option<Self>> {
        loop {
            let file = open_when_shared(path)?;
            let whole = locks::request(libc::F_WRLCK, 0, 0);
            let is_locked = match fcntl(&file, FcntlArg::F_OFD_SETLKW(&whole)) {
                Ok(_) => true,
                Err(Errno::EINTR) => continue,
                Err(Errno::ENOSYS | Errno::ENOLCK | Errno::EOPNOTSUPP | Errno::EINVAL) => false,
                Err(Errno::ESTALE) => continue,
                Err(errno) => return Err(errno.into()),
            };
            // The last holder may have removed the file, or moved its folder.
            let at_path = if_found(fs_err::metadata(path))?.map(|found| found.ino());
            if at_path.is_some() && at_path == file.metadata().ok().map(|own| own.ino()) {
                let temporary = is_temporary.then(|| path.to_owned());
                return Ok(Some(Self { file, temporary }).filter(|_| is_locked));
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays does no harm, and the next change removes it.
        let _ = self.temporary.as_ref().map(std::fs::remove_file);
        locks::release(&self.file);
    }
}

/// Another user's lock file is closed to this one for an instant after it is made.
fn open_when_shared(path: &Path) -> io::Result<File> {
    for _ in 0..20 {
        match locks::open_for_all_writers(path) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && is_new(path) => {
                std::thread::sleep(Duration::from_millis(10));
            }
            opened => return opened,
        }
    }
    locks::open_for_all_writers(path)
}

fn is_new(file: &Path) -> bool {
    let made = file.metadata().and_then(|found| found.modified());
    made.is_ok_and(|made| made.elapsed().unwrap_or_default() < Duration::from_secs(60))
}
