//! Notes of the prefixes that are being changed, so that others can tell who is at work and can
//! clean up after a process that died.

use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spkg_host::tree::if_found;

use crate::Holder;
use crate::files::create_like_parent;

const FORMAT: u32 = 1;

/// One prefix that is being installed or removed.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    format: u32,
    pub(crate) hash: String,
    /// Relative to the store's root, so that a copy of a store never repairs the original.
    pub(crate) prefix: PathBuf,
    pub(crate) explicit: bool,
    pub(crate) holder: Holder,
    /// Whether the writer holds the prefix's lock, which then tells if it still lives.
    pub(crate) locked: bool,
}

impl Note {
    pub(crate) fn new(hash: &str, prefix: &Path, explicit: bool, locked: bool) -> Self {
        let (hash, prefix, holder) = (hash.to_owned(), prefix.to_owned(), Holder::this_process());
        Self {
            format: FORMAT,
            hash,
            prefix,
            explicit,
            holder,
            locked,
        }
    }
}

/// The folder of notes, one file for each hash. Only the holder of a hash's lock writes its note.
#[derive(Debug)]
pub(crate) struct Journal {
    folder: PathBuf,
}

impl Journal {
    pub(crate) fn new(database_folder: &Path) -> Self {
        Self {
            folder: database_folder.join("spkg-journal"),
        }
    }

    /// A note is written before anything is changed, so one that was cut short means nothing.
    pub(crate) fn write(&self, note: &Note) -> io::Result<()> {
        create_like_parent(&self.folder)?;
        // A note that another user left cannot be opened, but it can be removed.
        self.remove(&note.hash)?;
        let mut file = fs_err::File::create(self.folder.join(&note.hash))?;
        // Whoever shares the store must be able to read it, whatever our umask is.
        let mode = fs_err::metadata(&self.folder)?.mode() & 0o666;
        file.set_permissions(PermissionsExt::from_mode(mode))?;
        file.write_all(&serde_json::to_vec(note)?)
    }

    pub(crate) fn remove(&self, hash: &str) -> io::Result<()> {
        if_found(fs_err::remove_file(self.folder.join(hash))).map(drop)
    }

    pub(crate) fn get(&self, hash: &str) -> Option<Note> {
        let note: Note =
            serde_json::from_slice(&std::fs::read(self.folder.join(hash)).ok()?).ok()?;
        let inside = spkg_host::tree::stays_below(&note.prefix);
        (note.format == FORMAT && note.hash == hash && inside).then_some(note)
    }

    pub(crate) fn notes(&self) -> Vec<Note> {
        let entries = std::fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten();
        entries
            .filter_map(|entry| self.get(entry.file_name().to_str()?))
            .collect()
    }
}
