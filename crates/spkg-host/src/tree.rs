//! Walking and copying folder trees.

use std::fs::{FileType, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use fs_err::os::unix::fs::symlink;

/// A file, folder or link that a [`Walk`] has come to.
#[derive(Clone, Debug)]
pub struct Entry {
    pub path: PathBuf,
    /// Of a link, this is the link's own.
    pub kind: FileType,
}

impl Entry {
    /// Of a link, this is the link's own.
    pub fn metadata(&self) -> io::Result<Metadata> {
        fs_err::symlink_metadata(&self.path)
    }

    /// The path from `root`, where the walk began.
    pub fn relative_to(&self, root: &Path) -> &Path {
        self.path.strip_prefix(root).unwrap_or(&self.path)
    }
}

/// The entries of a tree. No link is followed.
///
/// A folder comes before what is in it, and is not listed until the next entry is asked for. Within
/// a folder, files come before folders, each in the order of their names.
#[derive(Debug)]
pub struct Walk {
    unlisted: Option<PathBuf>,
    waiting: Vec<io::Result<Entry>>,
}

impl Walk {
    /// `root` and all that is below it.
    pub fn of(root: &Path) -> Self {
        let first = fs_err::symlink_metadata(root).map(|found| Entry {
            path: root.to_owned(),
            kind: found.file_type(),
        });
        Self {
            unlisted: None,
            waiting: vec![first],
        }
    }

    /// All that is below `folder`, which may itself be a link. A missing folder has nothing.
    pub fn below(folder: &Path) -> Self {
        let is_missing = matches!(folder.try_exists(), Ok(false));
        Self {
            unlisted: (!is_missing).then(|| folder.to_owned()),
            waiting: Vec::new(),
        }
    }

    /// Leaves out what is in the folder that came last.
    pub fn skip_folder(&mut self) {
        self.unlisted = None;
    }

    fn list(&mut self, folder: &Path) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in fs_err::read_dir(folder)? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            entries.push(Entry { path, kind });
        }
        entries.sort_unstable_by(|a, b| {
            (b.kind.is_dir(), b.path.as_os_str()).cmp(&(a.kind.is_dir(), a.path.as_os_str()))
        });
        self.waiting.extend(entries.into_iter().map(Ok));
        Ok(())
    }
}

impl Iterator for Walk {
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(Err(error)) = self.unlisted.take().map(|folder| self.list(&folder)) {
            return Some(Err(error));
        }
        let entry = self.waiting.pop()?;
        let folder = entry.as_ref().ok().filter(|entry| entry.kind.is_dir());
        self.unlisted = folder.map(|entry| entry.path.clone());
        Some(entry)
    }
}

/// What [`copy_tree`] makes of a symbolic link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// A link with the same text.
    Verbatim,
    /// A copy of the file that it leads to, or an absolute link to the folder.
    Resolved,
}

/// Copies files, folders and links. What is already at `to` stays as it is, and `to` may lie inside
/// `from`.
pub fn copy_tree(from: &Path, to: &Path, links: Links) -> io::Result<()> {
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    let mut walk = Walk::of(from);
    while let Some(entry) = walk.next().transpose()? {
        let copy: PathBuf = to.iter().chain(entry.relative_to(from)).collect();
        let (source, is_resolved) = (&entry.path, links == Links::Resolved);
        if source != from && to.starts_with(source) {
            walk.skip_folder();
        } else if let Some(present) = if_found(fs_err::symlink_metadata(&copy))? {
            if !present.is_dir() {
                walk.skip_folder();
            }
        } else if entry.kind.is_dir() {
            fs_err::create_dir(copy)?;
        } else if entry.kind.is_file() || is_resolved && source.is_file() {
            fs_err::copy(source, copy)?;
        } else if entry.kind.is_symlink() {
            let real = is_resolved.then(|| source.canonicalize().ok()).flatten();
            symlink(real.map_or_else(|| fs_err::read_link(source), Ok)?, copy)?;
        }
    }
    Ok(())
}

/// Whether there is anything at `path`, even a dangling link. Not knowing is an error.
pub fn is_present(path: &Path) -> io::Result<bool> {
    Ok(if_found(fs_err::symlink_metadata(path))?.is_some())
}

/// Turns "there is no such file" into `None`.
pub fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

/// Whether joining `relative` to a folder gives something strictly inside that folder.
pub fn stays_below(relative: &Path) -> bool {
    let mut steps = relative
        .components()
        .filter(|step| *step != Component::CurDir)
        .peekable();
    steps.peek().is_some() && steps.all(|step| matches!(step, Component::Normal(_)))
}
