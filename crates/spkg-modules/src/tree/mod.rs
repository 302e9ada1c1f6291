//! A module tree on disk.
//!
//! Each file that spkg writes ends in a comment that says whose it is. There is no other record,
//! so none can disagree with the files.

mod edit;
pub(crate) mod index;
pub(crate) mod modulerc;

use std::collections::BTreeMap;
use std::fs::FileType;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spkg_host::Owned;
use spkg_host::tree::Walk;
use spkg_spec::Name;

pub(crate) use edit::apply;
pub use edit::{Content, Edit};

use crate::Kind;

const FORMAT: u32 = 1;
const MARK: &str = "spkg-owner: ";
/// No module file is larger. The index of a large tree may be.
const LARGEST: u64 = 8 << 20;
pub(crate) const DEFAULT_LINK: &str = "default";

/// Whose a module file is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Owner {
    format: u32,
    pub(crate) hash: Name,
    /// What a user loads.
    pub(crate) name: String,
    /// Sets and stores may share a root.
    pub(crate) set: String,
    pub(crate) store: PathBuf,
    /// A copy that somebody made under another name is theirs.
    file: PathBuf,
}

impl Owner {
    pub(crate) fn new(hash: &str, name: &str, file: &Path, set: &str, store: &Path) -> Self {
        Self {
            format: FORMAT,
            hash: hash.into(),
            name: name.to_owned(),
            set: set.to_owned(),
            store: store.to_owned(),
            file: file.to_owned(),
        }
    }

    /// `text` with the comment that names this owner.
    pub(crate) fn sign(&self, kind: Kind, text: &str) -> io::Result<String> {
        Ok(format!(
            "{}\n\n{}{MARK}{}\n",
            text.trim_end(),
            comment(kind),
            serde_json::to_string(self)?
        ))
    }

    fn of(kind: Kind, file: &Path, text: &str) -> Option<Self> {
        let signature = text
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix(comment(kind))?.strip_prefix(MARK))?;
        serde_json::from_str(signature)
            .ok()
            .filter(|own: &Self| own.format == FORMAT && own.file == file)
    }
}

/// Whether a file only says something about the modules beside it.
pub(crate) fn is_companion(file: &Path) -> bool {
    let names = [
        DEFAULT_LINK,
        index::FILE,
        modulerc::file_name(Kind::Tcl),
        modulerc::file_name(Kind::Lmod),
    ];
    names.iter().any(|name| file.ends_with(name))
}

fn comment(kind: Kind) -> &'static str {
    if kind == Kind::Lmod { "-- " } else { "## " }
}

/// One file or link of a tree.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) content: Content,
    /// Present if spkg wrote it, in the language that was asked for.
    pub(crate) owner: Option<Owner>,
}

/// Every file and link of a tree, by relative path.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub(crate) entries: BTreeMap<PathBuf, Entry>,
    /// What a refresh that was killed left behind.
    pub(crate) debris: Vec<Owned>,
}

impl Tree {
    /// Reads the tree without following links.
    pub(crate) fn read(root: &Path, kind: Kind) -> io::Result<Self> {
        let mut tree = Self::default();
        let mut walk = Walk::below(root);
        while let Some(found) = walk.next().transpose()? {
            let name = found.path.file_name().unwrap_or_default();
            if name.to_string_lossy().starts_with(edit::TEMPORARY) {
                tree.debris.push(Owned::reserved(&found.path)?);
                walk.skip_folder();
            } else if !found.kind.is_dir() {
                tree.add(root, kind, found.relative_to(root).to_owned(), found.kind)?;
            } else if name == ".git" {
                walk.skip_folder();
            }
        }
        Ok(tree)
    }

    /// Reads one file that may lie behind a link to a folder.
    pub(crate) fn look_for(&mut self, root: &Path, kind: Kind, file: &Path) -> io::Result<()> {
        let is_link = |folder: &Path| matches!(self.content(folder), Some(Content::Link(_)));
        if file.ancestors().skip(1).any(is_link)
            && let Ok(metadata) = root.join(file).symlink_metadata()
        {
            self.add(root, kind, file.to_owned(), metadata.file_type())?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        root: &Path,
        kind: Kind,
        file: PathBuf,
        file_type: FileType,
    ) -> io::Result<()> {
        let path = root.join(&file);
        let text = file_type.is_file().then(|| read_text(&path)).flatten();
        let owner = text
            .as_deref()
            .and_then(|text| Owner::of(kind, &file, text));
        let content = match file_type.is_symlink() {
            true => Content::Link(fs_err::read_link(path)?),
            false => text.map_or(Content::Opaque, Content::Text),
        };
        self.entries.insert(file, Entry { content, owner });
        Ok(())
    }

    pub(crate) fn owner(&self, file: &Path) -> Option<&Owner> {
        self.entries.get(file)?.owner.as_ref()
    }

    pub(crate) fn content(&self, file: &Path) -> Option<&Content> {
        self.entries.get(file).map(|entry| &entry.content)
    }

    pub(crate) fn text(&self, file: &Path) -> Option<&str> {
        match self.content(file)? {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn owned(&self) -> impl Iterator<Item = (&PathBuf, &Owner)> {
        self.entries
            .iter()
            .filter_map(|(file, entry)| Some((file, entry.owner.as_ref()?)))
    }
}

fn read_text(path: &Path) -> Option<String> {
    if path.ends_with(index::FILE) {
        return std::fs::read_to_string(path).ok();
    }
    let mut text = String::with_capacity(4096);
    let length = std::fs::File::open(path)
        .ok()?
        .take(LARGEST)
        .read_to_string(&mut text)
        .ok()?;
    (length < LARGEST as usize).then_some(text)
}
