//! Folders that the members of a group write to in turn.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::create_like_parent;

/// A folder with these bits is a group's: its members may write, and new files get its group.
const SHARED: u32 = 0o2020;

/// Creates the top folder of a module tree, a mirror or a cache. Inside a folder that a group
/// shares it is shared too, whatever the umask. Anywhere else the umask decides.
pub fn create_top_folder(path: &Path) -> io::Result<()> {
    let nearest = path.ancestors().find_map(|folder| folder.metadata().ok());
    if nearest.is_some_and(|folder| folder.mode() & SHARED == SHARED) {
        create_like_parent(path)
    } else {
        fs_err::create_dir_all(path)
    }
}
