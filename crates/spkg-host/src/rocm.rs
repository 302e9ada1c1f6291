//! Installations of ROCm that AMD's installer made.

use std::path::{Path, PathBuf};

use serde::Serialize;

/// A whole installation of one release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RocmTree {
    pub root: PathBuf,
    /// Such as `5.3.0`.
    pub release: String,
}

impl RocmTree {
    /// The innermost installation that is or holds `path`.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// The installer writes the release and a build number, as `5.3.0-63`, at the top of the tree.
    fn at(root: &Path) -> Option<Self> {
        let text = std::fs::read_to_string(root.join(".info/version")).ok()?;
        let is_other = |letter: char| !letter.is_ascii_digit() && letter != '.';
        let release = text.trim_start().split(is_other).next()?.trim_matches('.');
        release.contains('.').then(|| Self {
            root: root.to_owned(),
            release: release.to_owned(),
        })
    }
}
