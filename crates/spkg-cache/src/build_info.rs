//! What an archive says about the prefix that it was made from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Where in the prefix the [`BuildInfo`] is, as YAML.
pub(crate) const BUILD_INFO: &str = ".spack/binary_distribution";

/// Where a prefix was built, and which of its files say so.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct BuildInfo {
    pub(crate) sbang_install_path: Option<PathBuf>,
    /// The root of the store.
    pub(crate) buildpath: PathBuf,
    pub(crate) relative_prefix: PathBuf,
    /// The lists below name each inode once.
    pub(crate) hardlinks_deduped: bool,
    pub(crate) hash_to_prefix: BTreeMap<String, PathBuf>,
    pub(crate) relocate_binaries: Vec<PathBuf>,
    pub(crate) relocate_links: Vec<PathBuf>,
    pub(crate) relocate_textfiles: Vec<PathBuf>,
}
