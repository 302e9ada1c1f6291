//! The manual under docs/: its commands work, its links lead somewhere, and its reference is current.

mod links;
mod reference;
mod walkthroughs;

use std::path::{Path, PathBuf};

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

/// The files with this extension at any depth in a folder.
fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs_err::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        if entry.file_type().unwrap().is_dir() {
            files.extend(files_in(&entry.path(), extension));
        } else if entry.path().extension().is_some_and(|it| it == extension) {
            files.push(entry.path());
        }
    }
    files
}
