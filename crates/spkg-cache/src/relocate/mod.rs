//! Rewriting the paths in a prefix's files for another store.
//!
//! Files are changed in place, so that hard links stay links.

mod content;
mod map;
mod rewire;
mod strings;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use content::Content;
pub(crate) use content::with_content;
pub use map::PrefixMap;
pub(crate) use rewire::spliced_paths;
pub use rewire::{obstacle_to_rewiring, rewire};
use spkg_elf::Image;
use spkg_fetch::unpack::{Modes, TreeWriter};
use spkg_spec::Hinted;

use crate::build_info::BuildInfo;

/// Why a prefix cannot be moved.
#[derive(Debug, thiserror::Error)]
pub enum RelocationError {
    #[error(
        "cannot relocate `{}`: it has the path {old} compiled in, and there is no room for {new}",
        file.display()
    )]
    NoRoom {
        file: PathBuf,
        old: String,
        new: String,
        padding: usize,
    },
    #[error(
        "cannot rewire `{}`: it has a path compiled in, and there is no room for {new}",
        file.display()
    )]
    TooLong { file: PathBuf, new: String },
    #[error("the prefix of the external {0} is not known")]
    UnknownPrefix(String),
    #[error("it was built against {} in {}, and no path there can be told from the system's own", .0, .1.display())]
    SystemPrefix(String, PathBuf),
    #[error(transparent)]
    Store(#[from] spkg_store::StoreError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Hinted for RelocationError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::NoRoom { padding, .. } => &format!(
                "build and push it with `config:install_tree:padded_length: {padding}` or more, \
                 or install into a shorter root"
            ),
            Self::TooLong { .. } | Self::SystemPrefix(..) => {
                "build it against the replacement, in place of splicing that in"
            }
            Self::UnknownPrefix(..) => "give the external a `prefix`, and concretize again",
            Self::Store(error) => return error.hints(),
            Self::Io(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

/// The kinds of file whose paths can be rewritten.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Binary,
    Text,
}

impl Kind {
    /// Other formats have lengths and offsets of their own that a new path would break.
    /// `name` is the path from the prefix. The records of a build stay as they were, but the files
    /// that it kept for its tests are used again.
    pub(crate) fn of(name: &Path, content: Content) -> Option<Self> {
        if name
            .strip_prefix(spkg_store::METADATA)
            .is_ok_and(|it| !it.starts_with("test"))
        {
            None
        } else if content.starts_with(spkg_elf::MAGIC) {
            Some(Self::Binary)
        } else {
            content.is_text().then_some(Self::Text)
        }
    }
}

/// Rewrites the files that `info` lists, each inode once.
pub(crate) fn relocate(
    prefix: &Path,
    info: &BuildInfo,
    map: &PrefixMap,
) -> Result<(), RelocationError> {
    if map.changes_nothing() {
        return Ok(());
    }
    let mut tree = TreeWriter::new(prefix, Modes::Exact)?;
    for name in &info.relocate_links {
        let target = fs_err::read_link(tree.place(name)?)?;
        if let Some(moved) = map.move_path(target.as_os_str().as_bytes()) {
            tree.symlink(name, Path::new(OsStr::from_bytes(&moved)))?;
        }
    }
    let mut seen = HashSet::new();
    for (names, kind) in [
        (&info.relocate_binaries, Kind::Binary),
        (&info.relocate_textfiles, Kind::Text),
    ] {
        for name in names {
            let path = tree.place(name)?;
            let metadata = fs_err::symlink_metadata(&path)?;
            match kind {
                _ if !metadata.is_file() || !seen.insert(metadata.ino()) => {}
                Kind::Binary => {
                    relocate_binary(&path, name, map, info.buildpath.as_os_str().len())?
                }
                Kind::Text => relocate_text(&path, map)?,
            }
        }
    }
    Ok(())
}

fn relocate_text(path: &Path, map: &PrefixMap) -> io::Result<()> {
    if fs_err::metadata(path)?.len() > content::STRETCH as u64 {
        let mut aside = io::BufWriter::new(tempfile::tempfile()?);
        with_content(path, |text| map.write_text(text, &mut aside))??;
        let mut aside = aside.into_inner()?;
        io::Seek::rewind(&mut aside)?;
        return io::copy(&mut aside, &mut fs_err::File::create(path)?).map(drop);
    }
    let before = fs_err::read(path)?;
    let after = map.rewrite_text(&before);
    if after == before {
        Ok(())
    } else {
        fs_err::write(path, after)
    }
}

/// Rewrites one ELF file. `name` and the length of the old store's root are for the error.
pub fn relocate_binary(
    path: &Path,
    name: &Path,
    map: &PrefixMap,
    old_root_length: usize,
) -> Result<(), RelocationError> {
    let edits = with_content(path, |content| {
        strings::rewrite(content, map, Image::parse(&content).as_ref())
    })?;
    let edits = edits.map_err(|shortage: strings::NoRoom| RelocationError::NoRoom {
        file: name.to_owned(),
        old: String::from_utf8_lossy(shortage.old).into_owned(),
        new: String::from_utf8_lossy(shortage.new).into_owned(),
        padding: old_root_length + shortage.missing,
    })?;
    // These come first, since the string table that they edit may be copied next.
    spkg_elf::apply(path, &edits)?;
    spkg_elf::edit(path, |image| {
        let edits = image.set_paths(|_, old| map.move_search_path(old));
        edits.ok_or_else(|| {
            let name = name.display();
            io::Error::other(format!("`{name}` can take no longer library search path"))
        })
    })?;
    Ok(())
}
