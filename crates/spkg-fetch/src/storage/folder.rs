//! A folder, which several users and machines may share.

use std::io::{self, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_host::tree::{Walk, if_found};
use spkg_host::{AtomicFile, FileMode, create_like_parent};

use super::{Draft, Result, Storage, Stored, failed};

/// Where every file is written before it gets its name.
const ASIDE: &str = "blobs";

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

    fn sweep(&self) {
        spkg_host::sweep(&self.root.join(ASIDE));
    }
}
