//! What an ELF file asks of the dynamic loader.

use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::elf;

use crate::{Image, Machine, with_image};

/// How an ELF file is linked. A static or debug-only file has none of the optional parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Elf {
    /// What it runs on.
    pub machine: Machine,
    /// Whether it is a shared library or a position-independent program.
    pub is_shared: bool,
    /// Whether it is a program or a shared library, and not an object file or a core dump.
    pub is_linked: bool,
    /// The dynamic loader.
    pub interpreter: Option<OsString>,
    /// The name under which others ask for it.
    pub soname: Option<OsString>,
    /// The libraries that it asks for.
    pub needed: Vec<OsString>,
    /// The colon-separated `DT_RPATH`.
    pub rpath: Option<OsString>,
    /// The colon-separated `DT_RUNPATH`, which makes the loader ignore `rpath`.
    pub runpath: Option<OsString>,
}

impl Elf {
    /// Reads `path`, or gives `None` if it is not a well-formed ELF file.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        with_image(path, Self::of)
    }

    /// The linkage of a file's content.
    pub fn of(image: &Image) -> Self {
        let text = |range: Range<usize>| OsStr::from_bytes(&image.bytes[range]).to_owned();
        let texts = |tag| {
            let entries = image.entries.iter().filter(move |entry| entry.tag == tag);
            entries.filter_map(|entry| entry.text.clone()).map(text)
        };
        Self {
            machine: image.machine,
            is_shared: image.is_shared,
            is_linked: image.is_linked,
            interpreter: image.interpreter.clone().map(text),
            soname: texts(elf::DT_SONAME).next_back(),
            needed: texts(elf::DT_NEEDED).collect(),
            rpath: texts(elf::DT_RPATH).next_back(),
            runpath: texts(elf::DT_RUNPATH).next_back(),
        }
    }

    /// The colon-separated folders that the loader searches for this file's sake.
    pub fn search_path(&self) -> Option<&OsStr> {
        self.runpath.as_deref().or(self.rpath.as_deref())
    }
}
