//! The file that marks a folder as a view and says what it was made from.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use spkg_spec::Name;

use super::View;
use super::inventory::{MARKER, begin_record};
use super::members::Member;

const VERSION: u32 = 1;

/// Where a package is in a view.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub hash: Name,
    pub prefix: PathBuf,
    /// The folder that stands for the prefix.
    pub folder: PathBuf,
    installed: Option<SystemTime>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Marker {
    version: u32,
    /// Copied files name the root, so a view that has been moved is out of date.
    root: PathBuf,
    pub(super) linking: String,
    pub(super) placements: Vec<Placement>,
    /// The folder of the environment whose view this is. spkg 0.1 recorded none.
    #[serde(default)]
    pub(super) environment: Option<PathBuf>,
    /// Whether an update is changing the view, or was interrupted while it did.
    #[serde(default)]
    unfinished: bool,
    /// Whether another view has replaced this one, and has all the files that users added.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    retired: bool,
    /// Where a package's file is missing because something of the user's has its name.
    #[serde(default)]
    shadowed: Vec<String>,
}

impl Marker {
    pub(super) fn new(view: &View, members: &[Member], environment: &Path) -> Self {
        let place = |member: &Member| Placement {
            hash: member.spec.dag_hash().into(),
            prefix: member.prefix.clone(),
            folder: member.folder.clone(),
            installed: member.installed,
        };
        Self {
            version: VERSION,
            root: view.root.clone(),
            linking: format!("{:?}, link_dirs: {}", view.link_type, view.link_dirs),
            placements: members.iter().map(place).collect(),
            environment: Some(environment.canonicalize().unwrap_or(environment.to_owned())),
            unfinished: false,
            retired: false,
            shadowed: Vec::new(),
        }
    }

    /// The marker of the view at `root`, if spkg wrote it in this format.
    pub(super) fn read(root: &Path) -> Option<Self> {
        let marker: Self = serde_json::from_slice(&std::fs::read(root.join(MARKER)).ok()?).ok()?;
        (marker.version == VERSION).then_some(marker)
    }

    /// Whether the view at `root` is as this marker describes, going by its own marker.
    pub(super) fn describes(&self, root: &Path) -> bool {
        Self::read(root).is_some_and(|mut found| {
            let is_shadowed = |path: &String| root.join(path).symlink_metadata().is_ok();
            std::mem::take(&mut found.shadowed).iter().all(is_shadowed) && found == *self
        })
    }

    /// The environment, other than `environment`, that the view at `root` belongs to. A view that
    /// has been copied or moved, or whose environment is gone, belongs to none.
    pub(super) fn other_owner(root: &Path, environment: &Path) -> Option<PathBuf> {
        let marker = Self::read(root)?;
        let is_same = |a: &Path, b: &Path| a.canonicalize().ok() == b.canonicalize().ok();
        marker.environment.filter(|owner| {
            let is_gone = matches!(owner.try_exists(), Ok(false));
            !is_gone && !is_same(owner, environment) && is_same(&marker.root, root)
        })
    }

    pub(super) fn write(&self, root: &Path, shadowed: &[PathBuf]) -> io::Result<()> {
        let shadowed = shadowed
            .iter()
            .map(|path| path.to_string_lossy().into_owned());
        let marker = Self {
            shadowed: shadowed.collect(),
            ..self.clone()
        };
        let mut file = begin_record(root, MARKER)?;
        file.write_all(&serde_json::to_vec(&marker)?)?;
        file.commit()
    }

    pub(super) fn is_retired(root: &Path) -> bool {
        Self::read(root).is_some_and(|marker| marker.retired)
    }

    pub(super) fn write_retired(mut self, root: &Path) -> io::Result<()> {
        self.retired = true;
        self.write(root, &[])
    }

    pub(super) fn write_unfinished(&self, root: &Path) -> io::Result<()> {
        let marker = Self {
            unfinished: true,
            ..self.clone()
        };
        marker.write(root, &[])
    }
}
