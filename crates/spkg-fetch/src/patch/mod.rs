//! Applying unified, context and git diffs as GNU `patch` does, without that program.

mod context;
mod header;
mod hunk;
mod parse;
mod reader;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use header::{Header, Origin};
use parse::FileDiff;

use crate::PatchError;
use crate::unpack::{Modes, TreeWriter};

const FILE_TYPE: u32 = 0o170_000;
const SYMLINK: u32 = 0o120_000;

/// Applies `patch` to the files in `folder`, dropping `level` leading folders from its names.
///
/// Nothing is written unless every hunk applies, and nothing outside `folder`.
pub fn apply_patch(
    patch: &[u8],
    folder: &Path,
    level: usize,
    reverse: bool,
) -> Result<(), PatchError> {
    let mut files = Files {
        root: fs_err::canonicalize(folder)?,
        changed: BTreeMap::new(),
    };
    for mut diff in parse::parse(patch)? {
        if reverse {
            diff.reverse();
        }
        files.apply(&diff, level)?;
    }
    Ok(files.save()?)
}

/// A file's bytes, or the target of a symbolic link.
#[derive(Clone)]
struct Content {
    bytes: Vec<u8>,
    mode: u32,
}

/// A folder with unsaved changes. `None` stands for a removed file.
struct Files {
    root: PathBuf,
    changed: BTreeMap<PathBuf, Option<Content>>,
}

impl Files {
    fn apply(&mut self, diff: &FileDiff, level: usize) -> Result<(), PatchError> {
        let (from, to) = self.choose_names(diff, level)?;
        let existing = self.read(
            &from,
            diff.header
                .mode
                .is_some_and(|mode| mode & FILE_TYPE == SYMLINK),
        )?;
        let before = existing.clone().unwrap_or(Content {
            bytes: Vec::new(),
            mode: 0o644,
        });
        if diff.header.old.is_absent && diff.creates() && !before.bytes.is_empty() {
            return Err(PatchError::AlreadyApplied {
                line: diff.line,
                file: from,
            });
        }
        let patched = hunk::apply_all(&diff.hunks, &before.bytes, &from)?;
        // Installs copy whole folders, so the backup is part of what Spack would install. A file
        // that this patch has changed already gets none.
        if !patched.was_exact && existing.is_some() && !self.changed.contains_key(&to) {
            self.changed
                .entry(to.with_added_extension("orig"))
                .or_insert(existing);
        }
        if diff.header.origin == Origin::Renamed {
            self.changed.insert(from, None);
        }
        let is_removed = diff.header.new.is_absent && patched.bytes.is_empty();
        let after = Content {
            bytes: patched.bytes,
            mode: diff.header.new.mode.unwrap_or(before.mode),
        };
        self.changed.insert(to, (!is_removed).then_some(after));
        Ok(())
    }

    /// The file to read and the file to write.
    fn choose_names(
        &self,
        diff: &FileDiff,
        level: usize,
    ) -> Result<(PathBuf, PathBuf), PatchError> {
        let Header {
            old,
            new,
            index,
            origin,
            ..
        } = &diff.header;
        let strip = |name: &Option<Vec<u8>>| strip_folders(name.as_deref()?, level);
        let missing = || {
            let name = [&old.name, &new.name, index]
                .into_iter()
                .flatten()
                .next()
                .cloned()
                .unwrap_or_default();
            let name =
                strip_folders(&name, level).unwrap_or_else(|| OsStr::from_bytes(&name).into());
            PatchError::NoFile {
                line: diff.line,
                name: name.display().to_string(),
            }
        };
        if *origin != Origin::Same {
            return strip(&old.name)
                .filter(|name| self.exists(name))
                .zip(strip(&new.name))
                .ok_or_else(missing);
        }
        let mut names: Vec<_> = [&old.name, &new.name]
            .into_iter()
            .filter_map(strip)
            .collect();
        if names.is_empty() {
            names.extend(strip(index));
        }
        // Of `x.c.orig` and `x.c`, the plainer name is the real one.
        names.sort_by_key(|name| {
            (
                name.iter().count(),
                name.file_name().map(OsStr::len),
                name.as_os_str().len(),
            )
        });
        let folders_to_create =
            |name: &&PathBuf| name.ancestors().filter(|part| !self.exists(part)).count();
        let new = names
            .iter()
            .min_by_key(folders_to_create)
            .filter(|_| diff.creates());
        let name = names.iter().find(|name| self.exists(name)).or(new);
        name.map(|name| (name.clone(), name.clone()))
            .ok_or_else(missing)
    }

    fn exists(&self, name: &Path) -> bool {
        self.changed.get(name).map_or_else(
            || self.root.join(name).symlink_metadata().is_ok(),
            Option::is_some,
        )
    }

    fn read(&self, name: &Path, is_symlink: bool) -> io::Result<Option<Content>> {
        if let Some(content) = self.changed.get(name) {
            return Ok(content.clone());
        }
        let path = self.root.join(name);
        let Ok(metadata) = path.symlink_metadata() else {
            return Ok(None);
        };
        let bytes = match (metadata.is_symlink(), is_symlink) {
            (true, true) => fs_err::read_link(&path)?
                .into_os_string()
                .into_encoded_bytes(),
            (false, false) => fs_err::read(&path)?,
            (true, false) => {
                return Err(io::Error::other(format!(
                    "`{}` is a symbolic link",
                    name.display()
                )));
            }
            (false, true) => {
                return Err(io::Error::other(format!(
                    "`{}` is not a symbolic link",
                    name.display()
                )));
            }
        };
        Ok(Some(Content {
            bytes,
            mode: metadata.permissions().mode(),
        }))
    }

    fn save(self) -> io::Result<()> {
        let mut tree = TreeWriter::new(&self.root, Modes::Exact)?;
        for name in self.changed.keys() {
            tree.place(name)?;
        }
        for (name, content) in &self.changed {
            match content {
                Some(Content { bytes, mode }) if mode & FILE_TYPE == SYMLINK => {
                    tree.symlink(name, Path::new(OsStr::from_bytes(bytes)))?;
                }
                Some(Content { bytes, mode }) => tree.file(name, *mode, None, &mut &bytes[..])?,
                None => {}
            }
        }
        for (name, _) in self.changed.iter().filter(|(_, content)| content.is_none()) {
            self.remove(&self.root.join(name))?;
        }
        Ok(())
    }

    /// Removes a file, and the folders that this leaves empty.
    fn remove(&self, path: &Path) -> io::Result<()> {
        if path.symlink_metadata().is_ok() {
            fs_err::remove_file(path)?;
        }
        for folder in path
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != self.root)
        {
            if fs_err::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}

/// `name` without its first `level` folders; `None` if it has too few, or would leave the tree.
fn strip_folders(mut name: &[u8], level: usize) -> Option<PathBuf> {
    for _ in 0..level {
        name = &name[name.iter().position(|&byte| byte == b'/')?..];
        while let [b'/', rest @ ..] = name {
            name = rest;
        }
    }
    let parts = Path::new(OsStr::from_bytes(name))
        .components()
        .filter(|part| *part != Component::CurDir);
    let path: PathBuf = parts.collect();
    let stays_inside = path
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    (stays_inside && path.file_name().is_some()).then_some(path)
}
