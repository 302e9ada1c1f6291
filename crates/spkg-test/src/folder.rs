//! A throwaway folder.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A folder that is removed when this is dropped. Its path has no link in it.
pub struct Folder {
    root: PathBuf,
    temporary: TempDir,
}

impl Default for Folder {
    fn default() -> Self {
        Self::new()
    }
}

impl Folder {
    pub fn new() -> Self {
        let temporary = tempfile::Builder::new().prefix("spkg").tempdir().unwrap();
        Self {
            root: temporary.path().canonicalize().unwrap(),
            temporary,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Leaves the folder in place afterwards.
    pub fn keep(&mut self) {
        self.temporary.disable_cleanup(true);
    }

    /// Writes a file and the folders above it, and returns its path.
    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, content).unwrap();
        path
    }

    /// A file's text, [filtered](Self::filter).
    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        self.filter(fs_err::read(self.path(relative)).unwrap())
    }

    /// Makes an empty recipe repository in `spack_repo/NAMESPACE` below `parent`, and returns its
    /// path.
    pub fn repository(&self, parent: &str, namespace: &str) -> PathBuf {
        let root = self.path(parent).join("spack_repo").join(namespace);
        fs_err::create_dir_all(root.join("packages")).unwrap();
        let text = format!("repo:\n  namespace: {namespace}\n  api: v2.2\n");
        self.write(root.join("repo.yaml"), text);
        root
    }

    /// Puts the folder's path in place of `[ROOT]`.
    pub fn expand(&self, text: &str) -> String {
        text.replace("[ROOT]", self.root.to_str().unwrap())
    }

    /// Puts `[ROOT]` in place of the folder's path.
    pub fn filter(&self, text: impl AsRef<[u8]>) -> String {
        String::from_utf8_lossy(text.as_ref()).replace(self.root.to_str().unwrap(), "[ROOT]")
    }
}
