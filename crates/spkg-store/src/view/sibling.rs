//! The names of what spkg keeps beside a view's root, and so on its file system.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// `.name.spkg-purpose`, beside `root`.
pub(super) fn sibling(root: &Path, purpose: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(root.file_name().unwrap_or_default());
    name.push(format!(".spkg-{purpose}"));
    root.with_file_name(name)
}
