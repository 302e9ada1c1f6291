//! Pruning and converting caches.

use std::collections::HashSet;
use std::path::Path;

use spkg_cache::{Migrated, Mirror, Pruning, Publisher};

use crate::workspace::Direction;
use crate::{Result, Workspace, ensure};

const HASH_LENGTH: usize = 32;

/// What pruning one cache would remove.
pub struct PrunePlan {
    pub pruning: Pruning,
    publisher: Publisher,
}

impl PrunePlan {
    /// Returns what was removed, which leaves out whatever has been pushed again since.
    pub fn apply(self) -> Result<Pruning> {
        Ok(self.publisher.prune(self.pruning)?)
    }
}

/// `keeplist` is a file of hashes, one a line. Without it, every whole entry stays.
pub fn plan_pruning(
    workspace: &Workspace,
    mirror: &str,
    keeplist: Option<&Path>,
) -> Result<PrunePlan> {
    let keep = keeplist.map(read_keeplist).transpose()?;
    let publisher = Publisher::new(workspace.open_cache(whole_cache(workspace, mirror)?)?, None)?;
    let pruning = publisher.cache().plan_pruning(keep.as_ref())?;
    Ok(PrunePlan { pruning, publisher })
}

fn read_keeplist(file: &Path) -> Result<HashSet<String>> {
    let (text, mut hashes) = (fs_err::read_to_string(file)?, HashSet::new());
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty()) {
        let hash = line.trim_start_matches('/');
        let is_digit = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        ensure!(
            hash.len() == HASH_LENGTH && hash.bytes().all(is_digit),
            "{}:{number}: this is not a whole hash of {HASH_LENGTH} characters",
            file.display()
        );
        hashes.insert(hash.to_owned());
    }
    // The command that was to write the list has most likely failed.
    ensure!(
        !hashes.is_empty(),
        "{} lists no hash, so everything would be removed",
        file.display()
    );
    Ok(hashes)
}

/// Converts a cache's entries from the layout of Spack 0.x. Unless `unsigned`, their signatures
/// are verified and they are signed anew.
pub fn migrate(
    workspace: &Workspace,
    mirror: &str,
    unsigned: bool,
    delete_old: bool,
) -> Result<Migrated> {
    let (cache, keyring) = (
        workspace.open_cache(whole_cache(workspace, mirror)?)?,
        workspace.keyring()?,
    );
    let signer = (!unsigned).then(|| keyring.signer(None)).transpose()?;
    let trusted = (!unsigned).then(|| keyring.trusted()).transpose()?;
    Ok(Publisher::new(cache, signer)?.migrate(trusted.as_deref(), delete_old)?)
}

fn whole_cache(workspace: &Workspace, mirror: &str) -> Result<Mirror> {
    let mirror = workspace.named_cache(mirror, Direction::Push)?;
    if let Some(folder) = spkg_fetch::address::local_path(&mirror.url) {
        ensure!(folder.is_dir(), "there is no cache at {}", folder.display());
    }
    Ok(Mirror {
        view: None,
        ..mirror
    })
}
