//! The store's `sbang`, through which scripts with too long a first line are started.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_host::{AtomicFile, FileMode, shorten_shebang};
use spkg_store::Store;

use super::{for_each_file, while_writable};
use crate::Result;

/// Where a store has the script, above any padding.
pub(crate) const SBANG: &str = "bin/sbang";
const SCRIPT: &str = include_str!("sbang.sh");

/// A store's `sbang`.
pub(crate) struct Sbang {
    path: PathBuf,
}

impl Sbang {
    pub(crate) fn of(store: &Store) -> Self {
        let path = store.unpadded_root().join(SBANG);
        Self { path }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the script, unless the store has one.
    pub(crate) fn install(&self) -> io::Result<()> {
        let Some(folder) = self.path.parent().filter(|_| !self.path.exists()) else {
            return Ok(());
        };
        spkg_store::create_like_parent(folder)?;
        let mut aside = AtomicFile::with_mode(&self.path, FileMode::Exactly(0o755))?;
        aside.write_all(SCRIPT.as_bytes())?;
        aside.commit()
    }

    /// Rewrites the executable files of a prefix whose first line is too long.
    pub(crate) fn shorten_all(&self, prefix: &Path) -> Result<()> {
        for_each_file(prefix, |file, found| match file.parent() {
            Some(folder) if found.mode() & 0o111 != 0 => {
                while_writable(folder, || Ok(shorten_shebang(file, &self.path).map(drop)?))
            }
            _ => Ok(()),
        })
    }
}
