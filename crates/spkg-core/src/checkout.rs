//! Standing in for the Spack of one checkout.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Context, Result};

/// The release of Spack whose behaviour spkg follows.
pub const SPACK_VERSION: &str = spkg_env::Lockfile::SPACK_VERSION;

/// Where a checkout has its program.
pub(crate) const PROGRAM: &str = "bin/spack";
/// The file that tells a shim from a real checkout. It holds a [`Marker`].
pub(crate) const MARKER: &str = "share/spack/spkg-shim.json";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Marker {
    /// The checkout whose configuration, store and environments the shim uses in place of its own.
    pub(crate) shares: Option<PathBuf>,
}

impl Marker {
    pub(crate) fn read(shim: &Path) -> Result<Option<Self>> {
        let path = shim.join(MARKER);
        let bytes = spkg_host::tree::if_found(fs_err::read(&path))?;
        let parsed = bytes.map(|bytes| serde_json::from_slice(&bytes));
        parsed
            .transpose()
            .with_context(|| format!("{} is damaged", path.display()))
    }
}

/// A folder that passes for a Spack checkout, with spkg as its `bin/spack`.
#[derive(Debug, Clone)]
pub struct Shim {
    pub folder: PathBuf,
    /// What `$spack` stands for: the folder itself, or the checkout that it shares.
    pub root: PathBuf,
}

impl Shim {
    /// The shim that has `program` as its `bin/spack`, if there is one.
    pub fn of_program(program: &Path) -> Result<Option<Self>> {
        let folder = program.ancestors().nth(2);
        let Some(folder) = folder.filter(|_| program.ends_with(PROGRAM)) else {
            return Ok(None);
        };
        Ok(Marker::read(folder)?.map(|marker| Self {
            folder: folder.to_owned(),
            root: marker.shares.unwrap_or_else(|| folder.to_owned()),
        }))
    }
}
