//! A way back from a change that takes several steps.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::{Environment, Result};

/// What the manifest and the lockfile held; `None` for a file that did not exist.
pub struct Backup([(PathBuf, Option<Vec<u8>>); 2]);

impl Environment {
    /// Remembers both files as they are now.
    pub fn backup(&self) -> Result<Backup> {
        let copy = |path: PathBuf| content(&path).map(|bytes| (path, bytes));
        Ok(Backup([
            copy(self.manifest_path())?,
            copy(self.lockfile_path())?,
        ]))
    }
}

impl Backup {
    /// Puts back the files that have changed.
    pub fn restore(self) -> Result<()> {
        for (path, before) in self.0 {
            match before {
                _ if content(&path)? == before => {}
                Some(bytes) => spkg_host::write_atomic(path, bytes)?,
                None => fs_err::remove_file(path)?,
            }
        }
        Ok(())
    }
}

fn content(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs_err::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => Ok(Some(other?)),
    }
}
