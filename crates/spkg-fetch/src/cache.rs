//! Emptying the source cache.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use spkg_host::tree::{Entry, Walk, if_found};

use crate::Algorithm;
use crate::layout::BY_CONTENT;

/// What [`clear_cache`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cleared {
    pub removed: usize,
    /// How many files stay because the folder is also a mirror, which has them.
    pub mirrored: usize,
    /// The files that stay because no download is named as they are.
    pub foreign: Vec<PathBuf>,
}

/// Removes the downloads that spkg or Spack cached in `cache`, which may be any folder.
pub fn clear_cache(cache: &Path) -> io::Result<Cleared> {
    let (folder, mirrored) = (cache.join(BY_CONTENT), mirrored(cache));
    let (mut cleared, mut emptied) = (Cleared::default(), Vec::new());
    for entry in Walk::below(&folder) {
        let entry = entry?;
        if entry.kind.is_dir() {
            continue;
        }
        if mirrored.contains(entry.relative_to(cache)) {
            cleared.mirrored += 1;
        } else if entry.kind.is_file() && is_download(entry.relative_to(&folder)) {
            if_found(fs_err::remove_file(&entry.path))?;
            cleared.removed += 1;
            emptied.push(entry.path);
        } else {
            cleared.foreign.push(entry.path);
        }
    }
    for file in emptied {
        let mut above = file.ancestors().skip(1).take_while(|above| *above != cache);
        above.all(|above| std::fs::remove_dir(above).is_ok());
    }
    Ok(cleared)
}

/// What the links of a mirror, `PACKAGE/FILE`, lead to. A cache alone has no such links.
fn mirrored(cache: &Path) -> HashSet<PathBuf> {
    let (mut walk, mut targets) = (Walk::below(cache), HashSet::new());
    while let Some(entry) = walk.next() {
        let Ok(Entry { path, kind }) = entry else {
            continue;
        };
        if path.parent() != Some(cache) || path.ends_with(BY_CONTENT) {
            walk.skip_folder();
        }
        let target = kind.is_symlink().then(|| path.read_link().ok()).flatten();
        targets.extend(target.and_then(|target| Some(target.strip_prefix("..").ok()?.to_owned())));
    }
    targets
}

/// Whether a download, whole or in part, is kept at this path of the cache.
fn is_download(path: &Path) -> bool {
    let parts: Vec<_> = path.iter().filter_map(|part| part.to_str()).collect();
    match parts[..] {
        [.., name] if name.starts_with(".spkg-") && name.ends_with(".tmp") => true,
        ["archive", start, name] => {
            let checksum = name.split('.').next().unwrap_or_default();
            checksum.starts_with(start) && Algorithm::of_checksum(checksum).is_ok()
        }
        ["git" | "hg" | "svn" | "cvs", .., name] => name.ends_with(".tar.gz"),
        _ => false,
    }
}
