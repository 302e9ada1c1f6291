//! One prefix on disk, and the steps between its states.
//!
//! A prefix is finished when its `.spack/` holds a spec and a manifest, and no marker. Every step
//! here is a rename or a removal, so any of them works on a full disk, and [`Prefix::settle`] can
//! take over wherever a killed process stopped.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use spkg_host::tree::{if_found, is_present};
use spkg_spec::ConcreteSpec;

/// The folder of a prefix that holds its metadata.
pub const METADATA: &str = ".spack";
pub(crate) const SPEC: &str = "spec.json";
pub(crate) const MANIFEST: &str = "install_manifest.json";
/// Holds the hash being installed. Removing it is the one step that makes a prefix installed.
pub(crate) const UNFINISHED: &str = "spkg-unfinished";

/// The hidden neighbours of a prefix.
#[derive(Clone, Copy)]
pub(crate) enum Aside {
    /// The working installation, while it is being overwritten.
    Previous,
    /// A failed overwrite that the user asked to keep.
    Failed,
    /// What is being deleted.
    Trash,
}

impl Aside {
    pub(crate) const ALL: [Self; 3] = [Self::Previous, Self::Failed, Self::Trash];

    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Previous => ".spkg-previous",
            Self::Failed => ".spkg-failed",
            Self::Trash => ".spkg-trash",
        }
    }
}

/// A path where a prefix is or may be.
#[derive(Clone, Debug)]
pub(crate) struct Prefix {
    pub(crate) path: PathBuf,
}

impl Prefix {
    pub(crate) fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub(crate) fn metadata(&self, file: &str) -> PathBuf {
        self.path.join(METADATA).join(file)
    }

    pub(crate) fn aside(&self, which: Aside) -> PathBuf {
        let mut name = OsString::from(".");
        name.push(self.path.file_name().unwrap_or_default());
        name.push(which.suffix());
        self.path.with_file_name(name)
    }

    /// The hash whose installation was begun here and not finished.
    pub(crate) fn unfinished_hash(&self) -> io::Result<Option<String>> {
        if_found(fs_err::read_to_string(self.metadata(UNFINISHED)))
    }

    /// Whether a prefix that a database calls installed is still there.
    pub(crate) fn is_intact(&self) -> io::Result<bool> {
        let described =
            is_present(&self.metadata(SPEC))? || is_present(&self.metadata("spec.yaml"))?;
        Ok(described && !is_present(&self.metadata(UNFINISHED))?)
    }

    /// Whether the prefix itself proves that it was finished. The spec alone does not, because
    /// Spack writes it before it builds.
    pub(crate) fn is_finished(&self) -> io::Result<bool> {
        Ok(self.is_intact()? && is_present(&self.metadata(MANIFEST))?)
    }

    /// The spec that the prefix says it holds.
    pub(crate) fn spec(&self) -> io::Result<ConcreteSpec> {
        read_spec(&self.metadata(SPEC))
    }
}

pub(crate) fn read_spec(path: &Path) -> io::Result<ConcreteSpec> {
    ConcreteSpec::from_json(&fs_err::read_to_string(path)?).map_err(|error| {
        io::Error::new(
            io::ErrorKind::InvalidData,
            format!("`{}`: {error}", path.display()),
        )
    })
}
