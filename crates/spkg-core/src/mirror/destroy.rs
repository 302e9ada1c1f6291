//! Deleting what a mirror holds. Its folder may hold other things too, and they stay.

use std::path::PathBuf;

use spkg_fetch::address::local_path;
use spkg_host::tree::Walk;
use spkg_host::{Confirmed, Owned};

use crate::workspace::Direction;
use crate::{Context, Result, WithHint, Workspace};

const SOURCES: &str = "_source-cache";

/// Deletes the sources and binaries of the mirror with this name or URL. Gives its folder if other
/// files keep that from going too.
pub fn destroy(workspace: &Workspace, mirror: &str, asked: Confirmed) -> Result<Option<PathBuf>> {
    let folder = local_path(&workspace.named_cache(mirror, Direction::Push)?.url)
        .context("only a mirror in a folder can be destroyed")
        .hint("use the tools of its server")?;
    let owned = Owned::named_by_user(fs_err::canonicalize(folder)?, asked);
    let folder = owned.path();
    let (mut walk, mut links) = (Walk::below(folder), Vec::new());
    while let Some(entry) = walk.next().transpose()? {
        if entry.path.parent() != Some(folder) {
            walk.skip_folder();
        }
        let target = entry.path.read_link().unwrap_or_default();
        if target
            .strip_prefix("..")
            .is_ok_and(|rest| rest.starts_with(SOURCES))
        {
            links.push(entry.path);
        }
    }
    for link in links {
        fs_err::remove_file(&link)?;
        // The folder of a package goes with its last link.
        let _ = link.parent().map(std::fs::remove_dir);
    }
    let has_binaries = folder.join("v3/layout.json").is_file();
    let binaries = ["blobs", "v3"].into_iter().filter(|_| has_binaries);
    for part in binaries.chain(["build_cache", SOURCES]) {
        owned.part(part)?.remove()?;
    }
    Ok(std::fs::remove_dir(folder).err().map(|_| folder.to_owned()))
}
