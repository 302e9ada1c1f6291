//! The things that a view is made of, and how each is made.

use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use data_encoding::BASE32_NOPAD;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use sha1::{Digest, Sha1};

use super::inventory::{Content, Stamp};
use super::{Result, ViewError};

/// All that a view should hold, by path from its root, each folder before what is in it.
pub(super) type Items = IndexMap<PathBuf, Item, FxBuildHasher>;

/// A prefix and the absolute folder that stands for it.
pub(super) type Move = (PathBuf, PathBuf);

pub(super) enum Item {
    Folder,
    /// A symbolic link, with its target.
    Link(PathBuf),
    File {
        source: Source,
        /// It changes whenever the file's content may.
        made_from: Arc<str>,
    },
}

pub(super) enum Source {
    HardLink(PathBuf),
    /// A copy with its mode, in which prefixes are replaced.
    Copy(PathBuf, Arc<[Move]>),
    Text(String),
    /// What a hook wrote, with its mode.
    Written(Vec<u8>, u32),
}

impl Item {
    /// Whether a thing with this stamp need not be made again.
    pub(super) fn is_satisfied_by(&self, stamp: &Stamp) -> bool {
        match (self, stamp) {
            (Self::Folder, stamp) => *stamp == Stamp::Folder,
            (_, Stamp::Bytecode) => true,
            (Self::Link(target), Stamp::Link(found)) => target.as_os_str() == found,
            (
                Self::File { made_from, .. },
                Stamp::File {
                    made_from: found, ..
                },
            ) => **made_from == *found,
            _ => false,
        }
    }

    pub(super) fn make(&self, path: &Path) -> Result<Stamp> {
        match self {
            Self::Folder => {
                fs_err::create_dir(path)?;
                spkg_host::share_with_group(path)?;
                Ok(Stamp::Folder)
            }
            Self::Link(target) => {
                fs_err::os::unix::fs::symlink(target, path)?;
                Ok(Stamp::Link(target.into()))
            }
            Self::File { source, made_from } => {
                let content = source.write(path)?;
                Ok(Stamp::of_file(&fs_err::metadata(path)?, content, made_from))
            }
        }
    }
}

impl Source {
    fn write(&self, path: &Path) -> Result<Content> {
        match self {
            Self::HardLink(source) => match fs_err::hard_link(source, path) {
                Ok(()) => Ok(Content::SameAs(source.into())),
                Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                    Err(ViewError::OtherFileSystem(source.clone()))
                }
                Err(error) => Err(error.into()),
            },
            Self::Copy(source, moves) => {
                let original = fs_err::metadata(source)?;
                let bytes = relocated(&fs_err::read(source)?, moves);
                fs_err::write(path, &bytes)?;
                // Python's compiled files are valid only for a source with the time that they record.
                fs_err::File::open(path)?.set_modified(original.modified()?)?;
                fs_err::set_permissions(path, original.permissions())?;
                Ok(Content::of(&bytes))
            }
            Self::Written(bytes, mode) => {
                fs_err::write(path, bytes)?;
                fs_err::set_permissions(path, PermissionsExt::from_mode(*mode))?;
                spkg_host::share_with_group(path)?;
                Ok(Content::of(bytes))
            }
            Self::Text(text) => {
                fs_err::write(path, text)?;
                spkg_host::share_with_group(path)?;
                Ok(Content::of(text.as_bytes()))
            }
        }
    }
}

/// Nothing may shift in a binary: a shorter path is padded with slashes, and where the new path
/// is longer the old one stays.
pub(super) fn relocated(contents: &[u8], moves: &[Move]) -> Vec<u8> {
    let bytes = |path: &'_ Path| path.as_os_str().as_bytes().to_vec();
    let is_binary = contents.contains(&0);
    let mut moves: Vec<(Vec<u8>, Vec<u8>)> = moves
        .iter()
        .map(|(old, new)| (bytes(old), bytes(new)))
        .collect();
    if is_binary {
        moves.retain(|(old, new)| new.len() <= old.len());
        moves
            .iter_mut()
            .for_each(|(old, new)| *new = [&vec![b'/'; old.len() - new.len()][..], new].concat());
    }
    let mut result = Vec::with_capacity(contents.len());
    let mut rest = contents;
    while let Some(slash) = rest.iter().position(|byte| *byte == b'/') {
        result.extend_from_slice(&rest[..slash]);
        rest = &rest[slash..];
        let found = moves.iter().find(|(old, _)| rest.starts_with(old));
        let (length, new) = found.map_or((1, &b"/"[..]), |(old, new)| (old.len(), new));
        result.extend_from_slice(new);
        rest = &rest[length..];
    }
    result.extend_from_slice(rest);
    result
}

/// A short text that differs for different `facts`.
pub(super) fn digest(facts: &str) -> Arc<str> {
    BASE32_NOPAD.encode(&Sha1::digest(facts)[..10]).into()
}
