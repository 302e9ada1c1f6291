//! Named environments, which live in `config:environments_root`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use spkg_config::{Config, MANIFEST};

use crate::{Error, Result};

/// How deeply names such as `team/project` nest.
const MAX_DEPTH: usize = 8;

/// The folder of named environments.
pub struct Catalog {
    root: PathBuf,
}

impl Catalog {
    /// The catalog that the configuration names.
    pub fn new(config: &Config) -> Result<Self> {
        let root = config.settings()?.environments_root.clone();
        Ok(Self { root })
    }

    /// Where the environment of this name is, or would be.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_part = |part: &str| {
            part.starts_with(is_word) && part.chars().all(|c| is_word(c) || "-.".contains(c))
        };
        match name.split('/').all(is_part) {
            true => Ok(self.root.join(name)),
            false => Err(Error::InvalidName(name.to_owned())),
        }
    }

    /// The folder of the environment with this name, which must exist.
    pub fn named(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder(name)?;
        // A tracked environment that has gone still has its name.
        if folder.join(MANIFEST).is_file() || folder.is_symlink() {
            return Ok(folder);
        }
        Err(self.not_found(name, false)?)
    }

    /// The folder of the environment with this name, or else of the one at this path.
    pub fn find(&self, name_or_path: &str, current_dir: &Path) -> Result<PathBuf> {
        let candidates = self
            .folder(name_or_path)
            .into_iter()
            .chain([current_dir.join(name_or_path)]);
        for folder in candidates {
            if folder.join(MANIFEST).is_file() {
                return Ok(absolute_folder(&folder)?);
            }
        }
        Err(self.not_found(name_or_path, current_dir.join(name_or_path).is_dir())?)
    }

    fn not_found(&self, name: &str, is_folder: bool) -> Result<Error> {
        let hint = match spkg_spec::near_match(name, self.names()?) {
            _ if is_folder => format!("that folder has no `{MANIFEST}`"),
            Some(near) => format!("did you mean `{near}`?"),
            None => {
                "`spkg env list` shows the named ones, and `spkg env create` makes one".to_owned()
            }
        };
        let name = name.to_owned();
        Ok(Error::NotFound { name, hint })
    }

    /// What to call the environment in a folder: its name if it has one, or else the path.
    pub fn name_of(&self, folder: &Path) -> String {
        folder
            .strip_prefix(&self.root)
            .unwrap_or(folder)
            .display()
            .to_string()
    }

    /// The names, in order.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut folders = Vec::new();
        search(&self.root, 0, &mut folders)?;
        folders.sort();
        Ok(folders.iter().map(|folder| self.name_of(folder)).collect())
    }
}

fn search(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<()> {
    if depth > 0 && folder.join(MANIFEST).is_file() {
        found.push(folder.to_owned());
    } else if depth < MAX_DEPTH && folder.is_dir() {
        let entries = match fs_err::read_dir(folder) {
            // Another user's private folder is no reason not to list the rest.
            Err(error) if depth > 0 && error.kind() == ErrorKind::PermissionDenied => return Ok(()),
            entries => entries?,
        };
        for entry in entries {
            search(&entry?.path(), depth + 1, found)?;
        }
    }
    Ok(())
}

/// An absolute path without `.` and `..`.
///
/// Links stay, so that a named environment which is a link keeps its name; only `..` needs them.
pub fn absolute_folder(folder: &Path) -> std::io::Result<PathBuf> {
    match folder
        .components()
        .any(|part| part == std::path::Component::ParentDir)
    {
        true => fs_err::canonicalize(folder),
        false => Ok(folder.components().collect()),
    }
}
