//! The file that marks a folder as a view and says what it was made from.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use spkg_spec::Name;

use super::View;
use super::members::Member;
use crate::METADATA;

/// Spack's name for it, so that each tool may replace the other's views.
pub(super) const MARKER: &str = ".spack-view";
const VERSION: u32 = 1;

/// Where a package is in a view.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub hash: Name,
    pub prefix: PathBuf,
    /// The folder that stands for the prefix.
    pub folder: PathBuf,
    /// A package that is installed again keeps its hash, but may have other files.
    installed: Option<SystemTime>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Marker {
    version: u32,
    /// Copied files name the root, so a view that has been moved is out of date.
    root: PathBuf,
    linking: String,
    pub(super) placements: Vec<Placement>,
}

impl Marker {
    pub(super) fn new(view: &View, members: &[Member]) -> Self {
        let place = |member: &Member| {
            let spec_file = std::fs::metadata(member.prefix.join(METADATA).join("spec.json"));
            Placement {
                hash: member.spec.dag_hash().into(),
                prefix: member.prefix.clone(),
                folder: member.folder.clone(),
                installed: spec_file.and_then(|file| file.modified()).ok(),
            }
        };
        Self {
            version: VERSION,
            root: view.root.clone(),
            linking: format!("{:?}, link_dirs: {}", view.link_type, view.link_dirs),
            placements: members.iter().map(place).collect(),
        }
    }

    /// The marker of the view at `root`, if spkg wrote it in this format.
    pub(super) fn read(root: &Path) -> Option<Self> {
        let marker: Self = serde_json::from_slice(&std::fs::read(root.join(MARKER)).ok()?).ok()?;
        (marker.version == VERSION).then_some(marker)
    }

    pub(super) fn write(&self, root: &Path) -> io::Result<()> {
        fs_err::write(root.join(MARKER), serde_json::to_vec(self)?)
    }
}
