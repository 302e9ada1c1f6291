//! A folder, which several users and machines may share.

use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use spkg_host::tree::{Walk, if_found};
use spkg_host::{AtomicFile, FileMode, create_like_parent, locks};

use super::{Draft, Make, Result, Storage, Stored, failed};

/// Where every file is written before it gets its name.
const ASIDE: &str = "blobs";
/// Lies beside a file that is being replaced.
const LOCK: &str = ".spkg-lock";

/// Keeps other writers out of a folder until it is dropped.
struct Turn(File);

impl Drop for Turn {
    fn drop(&mut self) {
        locks::release(&self.0);
    }
}

pub(super) struct Folder {
    pub(super) root: PathBuf,
}

impl Folder {
    /// Whoever may read the top folder may read the file, whatever our umask is.
    fn start_file(&self) -> io::Result<AtomicFile> {
        let folder = self.root.join(ASIDE);
        spkg_host::create_shared_folder(&self.root)?;
        create_like_parent(&folder)?;
        let mode = fs_err::metadata(&self.root)?.mode() & 0o644;
        AtomicFile::with_mode(folder.join("new"), FileMode::Exactly(mode))
    }

    fn commit(&self, path: PathBuf, draft: Draft) -> io::Result<()> {
        let aside = match draft {
            Draft::Beside(aside) => aside,
            Draft::Apart(mut file) => {
                let mut aside = self.start_file()?;
                file.rewind()?;
                io::copy(&mut file, aside.file())?;
                aside
            }
        };
        create_like_parent(path.parent().unwrap_or(&self.root))?;
        aside.commit_as(path)
    }

    /// Waits for the other writers of `path`. There is no turn where the file system has no locks.
    fn wait_for_turn(&self, path: &str) -> io::Result<Option<Turn>> {
        let lock = self.root.join(path).with_file_name(LOCK);
        spkg_host::create_shared_folder(&self.root)?;
        create_like_parent(lock.parent().unwrap_or(&self.root))?;
        let file = match locks::open_for_all_writers(&lock) {
            // Its maker has not opened it to the group, or the folder was opened later.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Ok(None),
            file => file?,
        };
        let request = locks::request(nix::libc::F_WRLCK, 0, 0);
        loop {
            return match fcntl(&file, FcntlArg::F_OFD_SETLKW(&request)) {
                Ok(_) => Ok(Some(Turn(file))),
                Err(Errno::EINTR) => continue,
                Err(Errno::ENOLCK | Errno::ENOSYS | Errno::EOPNOTSUPP | Errno::EINVAL) => Ok(None),
                Err(error) => Err(error.into()),
            };
        }
    }

    /// Links are followed, as they are when a file is read.
    fn collect(&self, folder: &Path, files: &mut Vec<Stored>) -> io::Result<()> {
        for entry in Walk::below(folder) {
            let entry = entry?;
            let metadata = match fs_err::metadata(&entry.path) {
                // A file may have been removed meanwhile, but a broken link may hide many.
                Err(error)
                    if error.kind() == io::ErrorKind::NotFound && !entry.kind.is_symlink() =>
                {
                    continue;
                }
                metadata => metadata?,
            };
            if entry.kind.is_symlink() && metadata.is_dir() {
                self.collect(&entry.path, files)?;
            } else if let Some(path) = entry.relative_to(&self.root).to_str()
                && metadata.is_file()
            {
                files.push(Stored {
                    path: path.to_owned(),
                    modified: metadata.modified().ok(),
                });
            }
        }
        Ok(())
    }
}

impl Storage for Folder {
    fn find(&self, path: &str) -> Result<Option<Stored>> {
        let metadata = if_found(fs_err::metadata(self.root.join(path))).map_err(failed)?;
        Ok(metadata.filter(|it| it.is_file()).map(|it| Stored {
            path: path.to_owned(),
            modified: it.modified().ok(),
        }))
    }

    fn list(&self, folder: &str) -> Result<Vec<Stored>> {
        let mut files = Vec::new();
        self.collect(&self.root.join(folder), &mut files)
            .map_err(failed)?;
        Ok(files)
    }

    fn draft(&self) -> io::Result<Draft> {
        self.start_file().map(Draft::Beside)
    }

    fn put(&self, path: &str, draft: Draft) -> Result<()> {
        self.commit(self.root.join(path), draft).map_err(failed)
    }

    fn remove(&self, path: &str) -> Result<()> {
        let removed = if_found(fs_err::remove_file(self.root.join(path)));
        removed.map(drop).map_err(failed)
    }

    fn replace(&self, path: &str, make: Make) -> Result<()> {
        let _turn = self.wait_for_turn(path).map_err(failed)?;
        make().map_or(Ok(()), |content| self.write(path, &content))
    }

    fn orders_writers(&self, path: &str) -> Result<bool> {
        Ok(self.wait_for_turn(path).map_err(failed)?.is_some())
    }

    fn sweep(&self) {
        spkg_host::sweep(&self.root.join(ASIDE));
    }
}
