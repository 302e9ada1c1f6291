//! The environments that have installed into a store. Those in folders of their own could not
//! otherwise be found when another one uninstalls.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use sha1::{Digest, Sha1};

use crate::Store;
use crate::files::create_like_parent;

/// Holds one symbolic link to each environment. A new format would get a new name.
const FOLDER: &str = "spkg-environments";

impl Store {
    /// Notes that the environment in `folder` uses this store. A store that is read-only, or that
    /// does not exist yet, is left as it is.
    pub fn note_environment(&self, folder: &Path) {
        let name = data_encoding::HEXLOWER.encode(&Sha1::digest(folder.as_os_str().as_bytes()));
        let links = self.folder().join(FOLDER);
        if self.folder().is_dir() && create_like_parent(&links).is_ok() {
            let _ = std::os::unix::fs::symlink(folder, links.join(name));
        }
    }

    /// The noted folders, in order. Some may no longer hold an environment.
    pub fn environments(&self) -> Vec<PathBuf> {
        let links = std::fs::read_dir(self.folder().join(FOLDER))
            .into_iter()
            .flatten()
            .flatten();
        let mut folders: Vec<_> = links
            .filter_map(|link| link.path().read_link().ok())
            .collect();
        folders.sort();
        folders
    }
}
