//! Puts one file into a view.

use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::symlink;
use rustc_hash::FxHashMap;
use spkg_spec::{ConcreteSpec, DepTypes, Order};

use super::members::Member;
use super::{LinkType, Result, View, ViewError, python};

/// A prefix and the absolute folder that stands for it.
pub(super) type Move<'a> = (&'a Path, PathBuf);

pub(super) struct Placer<'a> {
    view: &'a View,
    members: FxHashMap<&'a ConcreteSpec, &'a Member>,
    /// For a copy view: the prefixes that each package's files may name.
    moves: FxHashMap<&'a ConcreteSpec, Vec<Move<'a>>>,
}

impl<'a> Placer<'a> {
    pub(super) fn new(view: &'a View, all: &'a [Member]) -> Self {
        let members: FxHashMap<_, _> = all.iter().map(|member| (&member.spec, member)).collect();
        let mut moves = FxHashMap::default();
        for member in all.iter().filter(|_| view.link_type == LinkType::Copy) {
            let below = member.spec.traverse(Order::Breadth, DepTypes::ALL);
            let present = below
                .into_iter()
                .filter_map(|spec| members.get(spec).copied());
            let mut list: Vec<Move<'_>> = present
                .map(|other| (&*other.prefix, view.folder(&other.folder)))
                .collect();
            // With some install tree projections, one prefix starts with another.
            list.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.as_os_str().len()));
            moves.insert(&member.spec, list);
        }
        Self {
            view,
            members,
            moves,
        }
    }

    pub(super) fn place(&self, member: &Member, source: &Path, destination: &Path) -> Result<()> {
        if let Some(moves) = self.moves.get(&member.spec) {
            return copy(source, destination, moves);
        }
        if let Some(interpreter) = python::named_by(member, source, &self.members) {
            let moved = (&*interpreter.prefix, self.view.folder(&member.folder));
            return copy(&source.canonicalize()?, destination, &[moved]);
        }
        // A relative link must stay where it is to keep its meaning, so it is never hard-linked.
        if self.view.link_type == LinkType::Symlink || source.is_symlink() {
            return Ok(symlink(source, destination)?);
        }
        fs_err::hard_link(source, destination).map_err(|error| match error.kind() {
            ErrorKind::CrossesDevices => ViewError::OtherFileSystem(source.to_owned()),
            _ => error.into(),
        })
    }
}

/// Copies a file or link with its mode, and replaces the prefixes in it.
fn copy(source: &Path, destination: &Path, moves: &[Move<'_>]) -> Result<()> {
    let metadata = fs_err::symlink_metadata(source)?;
    if metadata.is_symlink() {
        let target = fs_err::read_link(source)?;
        let moved = moves
            .iter()
            .find_map(|(old, new)| Some(new.join(target.strip_prefix(old).ok()?)));
        symlink(moved.unwrap_or(target), destination)?;
    } else if metadata.is_file() {
        fs_err::write(destination, relocated(&fs_err::read(source)?, moves))?;
        // Python's compiled files are valid only for a source with the time that they record.
        fs_err::File::open(destination)?.set_modified(metadata.modified()?)?;
        fs_err::set_permissions(destination, metadata.permissions())?;
    }
    Ok(())
}

/// Nothing may shift in a binary: a shorter path is padded with slashes, and where the new path
/// is longer the old one stays.
fn relocated(contents: &[u8], moves: &[Move<'_>]) -> Vec<u8> {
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
