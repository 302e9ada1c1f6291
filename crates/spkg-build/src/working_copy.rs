//! What a developer's working copy held when it was built, and whether it still does.
//!
//! A build may write into the working copy, and the developer may save a file while it runs. So a
//! source is recorded as it was when the build began, and a product of the build as it was at the
//! end. A file that may be either counts as a source, which at worst costs one more build.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fs_err as fs;
use serde::{Deserialize, Serialize};
use spkg_fetch::Algorithm;
use spkg_host::tree::{Entry, Walk, if_found};
use spkg_spec::ConcreteSpec;
use spkg_store::{Installs, METADATA};

use crate::Result;

/// In the metadata of a prefix, and in the stage.
const RECORD: &str = "spkg-working-copy.json";
/// These change without anybody editing a source.
const IGNORED_NAMES: [&str; 6] = [
    ".git",
    ".hg",
    ".svn",
    ".spack-env",
    "spack.yaml",
    "spack.lock",
];
/// A folder with one of these is a store, a view or a stage.
const FOREIGN_MARKS: [&str; 3] = [".spack-db", ".spack-view", ".spkg-lock"];
/// On the coarsest file systems, two changes this close together can have the same time.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// The files of a working copy at one time.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    files: BTreeMap<String, File>,
    taken: Option<SystemTime>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct File {
    sum: String,
    is_executable: bool,
    /// Its inode, size and time of change. While they stay, the file need not be read again.
    stamp: Option<(u64, u64, i64, i64)>,
    is_product: bool,
}

impl File {
    fn is_like(&self, other: Option<&Self>) -> bool {
        other.is_some_and(|it| it.sum == self.sum && it.is_executable == self.is_executable)
    }

    /// `None` for what is gone, cannot be read or has no content, such as a socket.
    fn read(entry: &Entry, known: Option<&Self>, settled: SystemTime) -> Option<Self> {
        let (sum, stamp, is_executable) = match entry.path.metadata() {
            Ok(found) if found.is_file() => {
                let stamp = (found.ino(), found.size(), found.ctime(), found.ctime_nsec());
                let sum = match known.filter(|known| known.stamp == Some(stamp)) {
                    Some(known) => known.sum.clone(),
                    None => (Algorithm::Sha256.sum(fs::File::open(&entry.path).ok()?)).ok()?,
                };
                let changed = UNIX_EPOCH + Duration::from_secs(found.ctime().unsigned_abs());
                let stamp = (changed < settled).then_some(stamp);
                (sum, stamp, found.mode() & 0o100 != 0)
            }
            _ => {
                let target = entry.path.read_link().ok()?;
                (target.to_string_lossy().into_owned(), None, false)
            }
        };
        Some(Self {
            sum,
            is_executable,
            stamp,
            is_product: false,
        })
    }
}

impl Snapshot {
    /// What the installation in `prefix` was built from, if that is recorded.
    pub(crate) fn of_prefix(prefix: &Path) -> Option<Self> {
        Self::load(&prefix.join(METADATA))
    }

    fn load(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()
    }

    pub(crate) fn save(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join(RECORD), serde_json::to_vec(self)?)
    }

    /// Reads only the files whose stamps are not in `known`.
    fn take(folder: &Path, known: &Self) -> io::Result<Self> {
        let (now, mut files) = (SystemTime::now(), BTreeMap::new());
        for entry in entries(folder)? {
            let name = entry.relative_to(folder).to_string_lossy().into_owned();
            let file = File::read(&entry, known.files.get(&name), now - CLOCK_TICK);
            files.extend(file.map(|file| (name, file)));
        }
        let taken = Some(now);
        Ok(Self { files, taken })
    }

    /// The working copy as a build is about to read it. `installed` is the record in the prefix that
    /// the build replaces; the stage has a later one if a build has failed since.
    pub(crate) fn before_build(
        folder: &Path,
        stage: &Path,
        installed: Option<&Self>,
    ) -> io::Result<Self> {
        let earlier = Self::load(stage).or_else(|| installed.cloned());
        let earlier = earlier.unwrap_or_default();
        let mut snapshot = Self::take(folder, &earlier)?;
        let now = SystemTime::now();
        for (name, file) in &mut snapshot.files {
            let (old, path) = (earlier.files.get(name), folder.join(name));
            let is_edited = old.is_some() && !file.is_like(old);
            file.is_product = !is_edited && old.is_some_and(|old| old.is_product);
            let modified = || path.metadata().and_then(|it| it.modified()).ok();
            // Make goes by times, and would keep an object that is newer than the edit.
            if is_edited && modified() <= earlier.taken {
                // The folder may be read-only.
                let _ = std::fs::File::open(&path).and_then(|it| it.set_modified(now));
            }
        }
        Ok(snapshot)
    }

    /// Adds the products of the build that began with this snapshot.
    pub(crate) fn after_build(mut self, folder: &Path) -> io::Result<Self> {
        let after = Self::take(folder, &self)?;
        let has_changed = |(name, file): (&String, &File)| !file.is_like(after.files.get(name));
        let [tracked, ignored] = [&["--cached"][..], &["--others", "-i", "--exclude-standard"]]
            .map(|options| match self.files.len() != after.files.len() {
                false if !self.files.iter().any(has_changed) => BTreeSet::new(),
                _ => listed_by_git(folder, options),
            });
        (self.files).retain(|name, file| {
            tracked.contains(name) || !(file.is_product || ignored.contains(name))
        });
        for (name, mut file) in after.files {
            if !self.files.contains_key(&name) && !tracked.contains(&name) {
                file.is_product = true;
                self.files.insert(name, file);
            }
        }
        self.taken = after.taken;
        Ok(self)
    }
}

/// Whether the working copy of an installed spec differs from what was built.
pub(crate) fn has_changed(spec: &ConcreteSpec, installs: &Installs) -> Result<bool> {
    let (Some(folder), Some(install)) = (spec.dev_path(), installs.installed(spec.dag_hash())?)
    else {
        return Ok(false);
    };
    let folder = Path::new(folder);
    let Some(built) = Snapshot::of_prefix(&installs.prefix(spec)?) else {
        // Spack records only when it installed.
        let installed = UNIX_EPOCH + Duration::try_from_secs_f64(install.time).unwrap_or_default();
        let paths = entries(folder)?.into_iter().map(|entry| entry.path);
        let is_newer = |path: PathBuf| {
            let modified = path.symlink_metadata().and_then(|it| it.modified());
            modified.is_ok_and(|time| time > installed)
        };
        return Ok(paths.chain([folder.to_owned()]).any(is_newer));
    };
    let now = Snapshot::take(folder, &built)?.files;
    let differs = |(name, file): (&String, &File)| !file.is_like(built.files.get(name));
    Ok(now.len() != built.files.len() || now.iter().any(differs))
}

/// All in `folder` that can be a source or a product.
fn entries(folder: &Path) -> io::Result<Vec<Entry>> {
    fs::metadata(folder)?;
    let (mut walk, mut found) = (Walk::below(folder), Vec::new());
    while let Some(entry) = walk.next() {
        // An editor or a build may remove a folder at any time.
        let Some(entry) = if_found(entry)? else {
            continue;
        };
        let has = |mark: &&str| entry.path.join(mark).exists();
        // The link to a stage outlives the stage.
        let leads_to_stage = |target: PathBuf| {
            (target.file_name()).is_some_and(|name| name.as_bytes().starts_with(b"spack-stage-"))
        };
        if IGNORED_NAMES.iter().any(|name| entry.path.ends_with(name))
            || !entry.kind.is_file() && FOREIGN_MARKS.iter().any(has)
            || entry.kind.is_symlink() && entry.path.read_link().is_ok_and(leads_to_stage)
        {
            walk.skip_folder();
        } else {
            found.push(entry);
        }
    }
    Ok(found)
}

/// The files that `git ls-files` names, or none if the folder is not the top of a checkout.
fn listed_by_git(folder: &Path, options: &[&str]) -> BTreeSet<String> {
    let mut git = Command::new("git");
    git.current_dir(folder).env_remove("GIT_INDEX_FILE");
    git.args(["--git-dir=.git", "--work-tree=.", "ls-files", "-z"]);
    let listing = git.args(options).output().map(|output| output.stdout);
    let listing = String::from_utf8_lossy(&listing.unwrap_or_default()).into_owned();
    listing.split_terminator('\0').map(str::to_owned).collect()
}
