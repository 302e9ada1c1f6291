//! Making many edits to a tree, or none.
//!
//! All new files are written aside first, which is where a full disk or a missing permission
//! shows. Then each is renamed into place; if that fails, those before it are put back.

use std::io;
use std::path::{Path, PathBuf};

use spkg_host::Owned;
use spkg_store::{Modes, create_like_parent, remove_empty_parents};

use crate::Result;

/// Starts the name of the folder for files that are not yet, or no longer, in place.
pub(super) const TEMPORARY: &str = ".spkg-aside-";

/// What a path of a tree holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// A file.
    Text(String),
    /// A symbolic link, with its target.
    Link(PathBuf),
    /// A file that cannot be read as text, and so is not spkg's.
    Opaque,
}

/// A change to one path.
#[derive(Clone, Debug)]
pub struct Edit {
    /// Relative to the root of the tree.
    pub file: PathBuf,
    /// What is there now.
    pub before: Option<Content>,
    /// What will be.
    pub after: Option<Content>,
    pub(crate) modes: Modes,
}

impl Edit {
    /// What becomes of the file, in a word.
    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        }
    }

    /// The edit as `diff -u` would show it.
    pub fn unified_diff(&self) -> String {
        let side = |content: &Option<Content>, folder: &str| {
            let name = format!("{folder}/{}", self.file.display());
            match content {
                Some(Content::Text(text)) => (text.clone(), name),
                Some(Content::Link(to)) => (format!("-> {}\n", to.display()), name),
                Some(Content::Opaque) | None => (String::new(), "/dev/null".to_owned()),
            }
        };
        let ((old, old_name), (new, new_name)) = (side(&self.before, "a"), side(&self.after, "b"));
        let lines = similar::TextDiff::from_lines(&old, &new);
        lines
            .unified_diff()
            .header(&old_name, &new_name)
            .to_string()
    }

    /// Whether the file is a module, and not an index, a `.modulerc` or a `default` link.
    pub fn is_module(&self) -> bool {
        !super::is_companion(&self.file)
    }
}

/// Makes the edits in order, or leaves the tree as it was.
pub(crate) fn apply(root: &Path, edits: &[&Edit]) -> Result<()> {
    let aside = root.join(format!("{TEMPORARY}{}", std::process::id()));
    fs_err::create_dir_all(&aside)?;
    let outcome = stage(root, &aside, edits).and_then(|()| Ok(swap(root, &aside, edits)?));
    // If it cannot be removed now, the next refresh does it.
    let _ = Owned::reserved(aside)?.remove();
    outcome
}

fn new_file(aside: &Path, number: usize) -> PathBuf {
    aside.join(format!(".{number}.new"))
}

fn old_file(aside: &Path, number: usize) -> PathBuf {
    aside.join(format!(".{number}.old"))
}

fn stage(root: &Path, aside: &Path, edits: &[&Edit]) -> Result<()> {
    for (number, edit) in edits.iter().enumerate() {
        write(&new_file(aside, number), edit.after.as_ref(), edit.modes)?;
        let old = old_file(aside, number);
        // Some file systems have no hard links.
        if edit.before.is_some() && std::fs::hard_link(root.join(&edit.file), &old).is_err() {
            write(&old, edit.before.as_ref(), edit.modes)?;
        }
    }
    Ok(())
}

fn write(path: &Path, content: Option<&Content>, modes: Modes) -> Result<()> {
    match content {
        Some(Content::Text(text)) => {
            fs_err::write(path, text)?;
            Ok(modes.apply(path)?)
        }
        Some(Content::Link(target)) => Ok(fs_err::os::unix::fs::symlink(target, path)?),
        Some(Content::Opaque) | None => Ok(()),
    }
}

fn swap(root: &Path, aside: &Path, edits: &[&Edit]) -> io::Result<()> {
    for (number, edit) in edits.iter().enumerate() {
        if let Err(error) = put(
            root,
            edit,
            edit.after.as_ref().map(|_| new_file(aside, number)),
        ) {
            remove_empty_parents(&root.join(&edit.file), root);
            for (number, done) in edits[..number].iter().enumerate().rev() {
                let _ = put(
                    root,
                    done,
                    done.before.as_ref().map(|_| old_file(aside, number)),
                );
            }
            return Err(error);
        }
    }
    Ok(())
}

/// Moves `source` to the edit's path, or with `None` removes what is there.
fn put(root: &Path, edit: &Edit, source: Option<PathBuf>) -> io::Result<()> {
    let path = root.join(&edit.file);
    match source {
        Some(source) => {
            create_like_parent(path.parent().unwrap_or(root))?;
            fs_err::rename(source, path)
        }
        None => fs_err::remove_file(&path).map(|()| remove_empty_parents(&path, root)),
    }
}
