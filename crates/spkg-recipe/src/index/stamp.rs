//! Tells whether a file has changed: by its metadata where that is safe, else by its content.

use std::hash::BuildHasher;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nix::sys::stat::{FileStat, stat};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The coarsest clock of any file system. A file that changed more recently than one tick of its
/// clock could change again without its times showing it.
const COARSE_TICK: Duration = Duration::from_secs(3);
/// Far more than a tick of the file systems that record fractions of a second.
const FINE_TICK: Duration = Duration::from_millis(100);

/// A hash of a file's times, size and inode. Its last two bits say that there is a file, and whether
/// it is read-only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp(#[serde(with = "postcard::fixint::le")] u64);

impl Stamp {
    /// Matches no file, so the content decides.
    pub(crate) const UNSURE: Self = Self(0);
    pub(crate) const ABSENT: Self = Self(1);

    pub(crate) fn of(metadata: nix::Result<FileStat>) -> Self {
        metadata.map_or(Self::ABSENT, |file| {
            let modified = (file.st_mtime, file.st_mtime_nsec);
            let changed = (file.st_ctime, file.st_ctime_nsec);
            let hash = FxBuildHasher.hash_one((modified, changed, file.st_size, file.st_ino));
            Self(hash << 2 | 0b10 | u64::from(file.st_mode & 0o222 == 0))
        })
    }

    pub(crate) fn is_read_only(self) -> bool {
        self.0 & 0b11 == 0b11
    }

    /// The stamp that vouches for whatever was read from `path` at or after the time `read_at`.
    pub(crate) fn settled(path: &Path, read_at: SystemTime) -> Self {
        let read_at = read_at.duration_since(UNIX_EPOCH).unwrap_or_default();
        let is_too_recent = |file: &FileStat| {
            let seconds = Duration::from_secs(u64::try_from(file.st_ctime).unwrap_or_default());
            let fraction =
                Duration::from_nanos(u64::try_from(file.st_ctime_nsec).unwrap_or_default());
            let tick = if fraction.is_zero() {
                COARSE_TICK
            } else {
                FINE_TICK
            };
            seconds + fraction + tick > read_at
        };
        match stat(path) {
            Ok(file) if is_too_recent(&file) => Self::UNSURE,
            metadata => Self::of(metadata),
        }
    }

    /// Like [`Self::settled`], where reading gave `digest`: a file that has since gone is unsure.
    pub(crate) fn after_reading(path: &Path, digest: Option<&str>, read_at: SystemTime) -> Self {
        match Self::settled(path, read_at) {
            Self::ABSENT if digest.is_some() => Self::UNSURE,
            stamp => stamp,
        }
    }

    pub(crate) fn matches(self, path: &Path) -> bool {
        self == Self::of(stat(path))
    }
}

pub(crate) fn digest(content: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(content))
}

/// The digest of a file's bytes or of a folder's names, as `watching.py` computes it.
pub(crate) fn digest_of_path(path: &Path) -> Option<String> {
    if path.is_file() {
        return Some(digest(&std::fs::read(path).ok()?));
    }
    let entries = std::fs::read_dir(path).ok()?.flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().into_vec()).collect();
    names.sort();
    Some(digest(&names.join(&0)))
}

/// A file's metadata and the target of its link, as `watching.py` spells them. A folder's times are
/// left out, since they change with whatever is put into it.
pub(crate) fn status_of_path(path: &Path) -> String {
    let target = std::fs::read_link(path).unwrap_or_default();
    let target = target.display();
    let Ok(found) = path.metadata() else {
        return target.to_string();
    };
    let nanoseconds = i128::from(found.mtime()) * 1_000_000_000 + i128::from(found.mtime_nsec());
    let (size, written) = match found.is_file() {
        true => (found.len(), nanoseconds),
        false => (0, 0),
    };
    let (mode, user, group) = (found.mode(), found.uid(), found.gid());
    format!("{target} {mode} {user} {group} {size} {written}")
}

/// A short name for a path and what else sets an index apart.
pub(crate) fn key(path: &Path, more: &str) -> String {
    digest(&[path.as_os_str().as_bytes(), more.as_bytes()].join(&0))[..16].to_owned()
}
