//! The record of everything that spkg put in a view. Nothing else is ever removed or replaced.

use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use spkg_host::tree::if_found;
use spkg_host::{AtomicFile, FileMode};

/// Spack's name for it, so that each tool may replace the other's views.
pub(super) const MARKER: &str = ".spack-view";

pub(super) const INVENTORY: &str = ".spkg-view";
/// The marker or the inventory, while it is being written.
pub(super) const ASIDE: &str = ".spkg-view.tmp";
/// The files at a view's root that are about the view.
pub(super) const RECORDS: [&str; 3] = [MARKER, INVENTORY, ASIDE];

const HEADER: &[u8] = b"spkg view inventory 1\n";

/// How to recognise one thing that spkg made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Stamp {
    Folder,
    /// Somebody else's folder, in which spkg has put things.
    SharedFolder,
    /// A symbolic link, with its target.
    Link(OsString),
    File {
        size: u64,
        modified: (i64, i64),
        /// Recognises the file after a copy of the environment has changed its time.
        content: Content,
        /// The same for two files at one path only if they were made from the same things.
        made_from: String,
    },
    /// What Python compiled from a file of the view, and will compile again if it is missing.
    Bytecode,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Content {
    Sum([u8; 20]),
    /// That of this file. Making a hard link does not read it.
    SameAs(OsString),
}

impl Content {
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self::Sum(Sha1::digest(bytes).into())
    }

    fn is_in(&self, file: &Path) -> bool {
        std::fs::read(file).is_ok_and(|bytes| match self {
            Self::Sum(_) => *self == Self::of(&bytes),
            Self::SameAs(source) => std::fs::read(source).is_ok_and(|source| source == bytes),
        })
    }
}

impl Stamp {
    pub(super) fn of_file(file: &Metadata, content: Content, made_from: &str) -> Self {
        Self::File {
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            content,
            made_from: made_from.to_owned(),
        }
    }

    pub(super) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder | Self::SharedFolder)
    }

    /// Whether what is at `path` now is what spkg made.
    pub(super) fn matches(&self, path: &Path) -> bool {
        let found = || path.symlink_metadata().ok();
        match self {
            Self::Folder => found().is_some_and(|found| found.is_dir()),
            Self::SharedFolder => false,
            Self::Link(target) => path
                .read_link()
                .is_ok_and(|found| found.as_os_str() == target),
            Self::Bytecode => found().is_some_and(|found| found.is_file()),
            Self::File {
                size,
                modified,
                content,
                ..
            } => found().is_some_and(|found| {
                let is_untouched = (found.mtime(), found.mtime_nsec()) == *modified;
                found.is_file() && found.len() == *size && (is_untouched || content.is_in(path))
            }),
        }
    }
}

/// Stamps by path from the root. While an update runs, a path has both its old and its new one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Inventory(FxHashMap<PathBuf, Vec<Stamp>>);

impl Inventory {
    /// The inventory at `root`, unless there is none or it is damaged.
    pub(super) fn read(root: &Path) -> io::Result<Option<Self>> {
        let bytes = if_found(fs_err::read(root.join(INVENTORY)))?.unwrap_or_default();
        let entries = bytes.strip_prefix(HEADER).map(postcard::from_bytes);
        let entries: Option<Vec<(OsString, Vec<Stamp>)>> = entries.and_then(Result::ok);
        let by_path = |(path, stamps): (OsString, _)| (path.into(), stamps);
        Ok(entries.map(|entries| Self(entries.into_iter().map(by_path).collect())))
    }

    pub(super) fn write(&self, root: &Path) -> io::Result<()> {
        let entries = self
            .0
            .iter()
            .map(|(path, stamps)| (path.as_os_str(), stamps));
        let mut entries: Vec<(&OsStr, _)> = entries.collect();
        entries.sort_unstable_by_key(|(path, _)| *path);
        let bytes = postcard::to_extend(&entries, HEADER.to_vec()).map_err(io::Error::other)?;
        write_record(root, INVENTORY, &bytes)
    }

    pub(super) fn stamps(&self, path: &Path) -> &[Stamp] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }
}

impl Extend<(PathBuf, Stamp)> for Inventory {
    fn extend<T: IntoIterator<Item = (PathBuf, Stamp)>>(&mut self, entries: T) {
        for (path, stamp) in entries {
            let stamps = self.0.entry(path).or_insert_with(|| Vec::with_capacity(1));
            if !stamps.contains(&stamp) {
                stamps.push(stamp);
            }
        }
    }
}

impl FromIterator<(PathBuf, Stamp)> for Inventory {
    fn from_iter<T: IntoIterator<Item = (PathBuf, Stamp)>>(entries: T) -> Self {
        let mut inventory = Self::default();
        inventory.extend(entries);
        inventory
    }
}

/// Replaces the marker or the inventory. The caller holds the view's lock.
pub(super) fn write_record(root: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = AtomicFile::under_lock(&root.join(name), FileMode::LikeFolder, ASIDE)?;
    file.write_all(bytes)?;
    file.commit()
}
