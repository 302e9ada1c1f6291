//! The record of everything that spkg put in a view. Nothing else is ever removed or replaced.

use std::ffi::OsString;
use std::fs::{FileType, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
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
/// How much of the file is read or written at a time. No entry is as long.
const PORTION: usize = 256 * 1024;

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

    /// Whether a thing of this kind may be what spkg made.
    pub(super) fn fits(&self, kind: FileType) -> bool {
        match self {
            Self::Folder => kind.is_dir(),
            Self::SharedFolder => false,
            Self::Link(_) => kind.is_symlink(),
            Self::File { .. } | Self::Bytecode => kind.is_file(),
        }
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
        let Some(mut entries) = Entries::open(root)? else {
            return Ok(None);
        };
        let mut inventory = Self::default();
        for _ in 0..entries.count {
            let Some((path, stamps)) = entries.read_next()? else {
                return Ok(None);
            };
            inventory.0.insert(path.into(), stamps);
        }
        Ok(Some(inventory))
    }

    pub(super) fn write(&self, root: &Path) -> io::Result<()> {
        write_inventory(root, self.iter())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Path, &Stamp)> {
        let entries = self.0.iter();
        entries.flat_map(|(path, stamps)| stamps.iter().map(move |stamp| (&**path, stamp)))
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

/// Reads an inventory one entry at a time. Its methods give `None` for one that is damaged.
pub(super) struct Entries {
    pub(super) count: usize,
    file: fs_err::File,
    buffer: Vec<u8>,
    /// How much of the buffer has been decoded.
    used: usize,
}

impl Entries {
    pub(super) fn open(root: &Path) -> io::Result<Option<Self>> {
        let Some(file) = if_found(fs_err::File::open(root.join(INVENTORY)))? else {
            return Ok(None);
        };
        let mut entries = Self {
            count: 0,
            file,
            buffer: Vec::new(),
            used: 0,
        };
        if entries
            .decode::<[u8; HEADER.len()]>()?
            .is_none_or(|start| start != HEADER)
        {
            return Ok(None);
        }
        Ok(entries.decode()?.map(|count| Self { count, ..entries }))
    }

    pub(super) fn read_next(&mut self) -> io::Result<Option<(OsString, Vec<Stamp>)>> {
        self.decode()
    }

    fn decode<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        loop {
            if let Ok((value, rest)) = postcard::take_from_bytes(&self.buffer[self.used..]) {
                self.used = self.buffer.len() - rest.len();
                return Ok(Some(value));
            }
            self.buffer.drain(..std::mem::take(&mut self.used));
            let mut portion = (&mut self.file).take(PORTION as u64);
            if self.buffer.len() >= PORTION || portion.read_to_end(&mut self.buffer)? == 0 {
                return Ok(None);
            }
        }
    }
}

/// Replaces the inventory by these stamps, in the order of their paths. The caller holds the view's
/// lock.
pub(super) fn write_inventory<'a>(
    root: &Path,
    stamps: impl Iterator<Item = (&'a Path, &'a Stamp)>,
) -> io::Result<()> {
    let mut stamps: Vec<_> = stamps.collect();
    // They mostly come in a few sorted runs, which this sort only merges.
    stamps.sort_by_key(|(path, _)| *path);
    stamps.dedup();
    let entries = || stamps.chunk_by(|a, b| a.0.as_os_str() == b.0.as_os_str());
    let mut file = BufWriter::with_capacity(PORTION, begin_record(root, INVENTORY)?);
    let start = postcard::to_extend(&entries().count(), HEADER.to_vec());
    let mut bytes = start.map_err(io::Error::other)?;
    file.write_all(&bytes)?;
    for entry in entries() {
        let own: Vec<&Stamp> = entry.iter().map(|(_, stamp)| *stamp).collect();
        bytes.clear();
        let encoded = postcard::to_extend(&(entry[0].0.as_os_str(), own), bytes);
        bytes = encoded.map_err(io::Error::other)?;
        file.write_all(&bytes)?;
    }
    file.into_inner()?.commit()
}

/// Starts to replace the marker or the inventory. The caller holds the view's lock.
pub(super) fn begin_record(root: &Path, name: &str) -> io::Result<AtomicFile> {
    AtomicFile::under_lock(&root.join(name), FileMode::LikeFolder, ASIDE)
}
