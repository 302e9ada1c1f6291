//! Works out the inventory of a view that has none, because Spack or spkg 0.1 made it.
//!
//! Such a view has a folder `.spack/NAME` for each package, and its marker was written last. A link
//! is the view's if it leads to the same place in a package's prefix. Anything else must be no
//! newer than the marker, and a file of one of the packages. What is in doubt is left to the user.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::IgnoredAny;
use spkg_host::tree::{Entry, Walk};

use super::inventory::{Content, Inventory, MARKER, Stamp};
use super::marker::Marker;
use super::python::VENV_FILE;
use crate::prefix::{MANIFEST, METADATA, SPEC};

/// What is known of the packages in a view. Paths in the view are from its root.
#[derive(Default)]
struct Packages {
    /// The folder of the view that stands for each prefix.
    folders: FxHashMap<PathBuf, PathBuf>,
    /// Each `.spack/NAME`.
    records: FxHashSet<PathBuf>,
    /// The paths that the packages' manifests list, which outlive an uninstalled prefix.
    listed: FxHashSet<PathBuf>,
}

/// The inventory of the view in `root`.
pub(super) fn inventory_of(root: &Path) -> io::Result<Inventory> {
    let (entries, marker) = (entries(root)?, Marker::read(root));
    let mut packages = Packages::default();
    for placed in marker.iter().flat_map(|marker| &marker.placements) {
        let (prefix, folder) = (placed.prefix.clone(), placed.folder.clone());
        packages.folders.insert(prefix, folder);
    }
    for entry in &entries {
        packages.learn(root, entry.relative_to(root));
    }
    let built = match root.join(MARKER).metadata() {
        // This view had an inventory, and may have held its user's files before its last update.
        _ if marker.is_some_and(|marker| marker.environment.is_some()) => SystemTime::UNIX_EPOCH,
        Ok(marker) => marker.modified()?,
        Err(_) => SystemTime::now(),
    };
    let (mut inventory, mut holders) = (Inventory::default(), FxHashSet::default());
    for entry in entries.iter().rev() {
        let path = entry.relative_to(root);
        let stamp = match entry.kind.is_dir() {
            true => (holders.contains(path) || packages.have(path)).then_some(Stamp::Folder),
            false => packages.stamp(root, entry, built)?,
        };
        if let Some(stamp) = stamp {
            holders.extend(path.parent());
            inventory.extend([(path.to_owned(), stamp)]);
        }
    }
    Ok(inventory)
}

/// All below `root`, but for stores, other views and folders that cannot be read.
fn entries(root: &Path) -> io::Result<Vec<Entry>> {
    let (mut walk, mut entries) = (Walk::below(root), Vec::new());
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
            entry => entry?,
        };
        let holds = |name| entry.path.join(name).exists();
        if entry.kind.is_dir() && (holds(MARKER) || holds(crate::database::FOLDER)) {
            walk.skip_folder();
        } else {
            entries.push(entry);
        }
    }
    Ok(entries)
}

impl Packages {
    /// Takes note of a package if `path` is its `.spack/NAME/spec.json`.
    fn learn(&mut self, root: &Path, path: &Path) {
        let mut above = path.ancestors().skip(1);
        let (Some(records), Some(metadata), Some(folder)) =
            (above.next(), above.next(), above.next())
        else {
            return;
        };
        if !(path.ends_with(SPEC) || path.ends_with("spec.yaml")) || !metadata.ends_with(METADATA) {
            return;
        }
        self.records.insert(records.to_owned());
        self.listed.insert(folder.join(VENV_FILE));
        let target = root.join(path).read_link().unwrap_or_default();
        if let Some(prefix) = target
            .ancestors()
            .nth(2)
            .filter(|prefix| prefix.is_absolute())
        {
            self.folders.insert(prefix.to_owned(), folder.to_owned());
            return;
        }
        let manifest = std::fs::read(root.join(records).join(MANIFEST)).unwrap_or_default();
        let files: BTreeMap<PathBuf, IgnoredAny> =
            serde_json::from_slice(&manifest).unwrap_or_default();
        // A manifest lists the prefix too, which sorts before all that is in it.
        if let Some(prefix) = files.keys().next() {
            let inside = files
                .keys()
                .filter_map(|file| file.strip_prefix(prefix).ok());
            self.listed.extend(inside.map(|file| folder.join(file)));
            // In a copy of the manifest, the prefix may have been replaced by the view.
            if !prefix
                .join(METADATA)
                .join(records.file_name().unwrap_or_default())
                .exists()
            {
                self.folders.insert(prefix.clone(), folder.to_owned());
            }
        }
    }

    /// Whether one of the packages has something at this place of the view.
    fn have(&self, path: &Path) -> bool {
        let in_prefix = |(prefix, folder): (&PathBuf, &PathBuf)| {
            let inside = path.strip_prefix(folder);
            inside.is_ok_and(|inside| prefix.join(inside).symlink_metadata().is_ok())
        };
        self.listed.contains(path) || self.is_record(path) || self.folders.iter().any(in_prefix)
    }

    fn is_record(&self, path: &Path) -> bool {
        path.ancestors().any(|folder| self.records.contains(folder))
    }

    /// Whether `target` is to its prefix what `path` is to that prefix's folder.
    fn mirrors(&self, path: &Path, target: &Path) -> bool {
        target.ancestors().any(|prefix| {
            let (folder, inside) = (self.folders.get(prefix), target.strip_prefix(prefix));
            folder.zip(inside.ok()).is_some_and(|(folder, inside)| {
                folder.join(inside) == path || inside.starts_with(METADATA) && self.is_record(path)
            })
        })
    }

    fn stamp(&self, root: &Path, entry: &Entry, built: SystemTime) -> io::Result<Option<Stamp>> {
        let path = entry.relative_to(root);
        let is_old = |found: &Metadata| found.modified().is_ok_and(|time| time <= built);
        if entry.kind.is_symlink() {
            let target = fs_err::read_link(&entry.path)?;
            let is_ours =
                self.mirrors(path, &target) || is_old(&entry.metadata()?) && self.have(path);
            return Ok(is_ours.then(|| Stamp::Link(target.into())));
        }
        let found = entry.metadata()?;
        let is_program = path.parent().is_some_and(|folder| folder.ends_with("bin"));
        if !found.is_file() || !is_old(&found) || !is_program && !self.have(path) {
            return Ok(None);
        }
        let bytes = fs_err::read(&entry.path)?;
        // Of an uninstalled Python package, a view of links has only this much to tell.
        let starts_view = || bytes.starts_with(&[b"#!", root.as_os_str().as_bytes()].concat());
        let is_ours = !is_program || starts_view() || self.have(path);
        Ok(is_ours.then(|| Stamp::of_file(&found, Content::of(&bytes), "")))
    }
}
