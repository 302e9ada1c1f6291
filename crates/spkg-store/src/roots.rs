//! What a store must keep: the packages of each environment that uses it, and of each running install.
//!
//! The store holds the hashes itself, so an environment that has been moved, or that only its owner
//! may read, still keeps its packages. Records change only under [`Store::lock_roots`]. Whoever
//! removes packages takes that lock before deciding what to remove.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use spkg_host::tree::if_found;
use spkg_host::{AtomicFile, FileMode};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, traverse};

use crate::lock::{LockFile, Mode, Range};
use crate::{Holder, Result, Store, create_like_parent};

/// Holds a file for each root. A new format would get a new name.
const FOLDER: &str = "spkg-roots";
/// Holds the symbolic link to each environment that spkg 0.1.0 made.
const OLD_FOLDER: &str = "spkg-environments";
/// Each running install holds one byte of this file.
const RUNNING: &str = "spkg-running.lock";

/// The hashes of some concrete specs and of what they depend on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needs {
    /// The specs, and what they link or run.
    pub to_run: BTreeSet<Name>,
    /// Those, and what any of them is built or tested with.
    pub all: BTreeSet<Name>,
}

impl Needs {
    /// What `specs` need.
    pub fn of<'a>(specs: impl IntoIterator<Item = &'a ConcreteSpec>) -> Self {
        let specs: Vec<_> = specs.into_iter().collect();
        let hashes = |types| {
            let nodes = traverse(specs.iter().copied(), Order::Pre, types).into_iter();
            nodes.map(|node| node.dag_hash().into()).collect()
        };
        Self {
            to_run: hashes(DepTypes::LINK_RUN),
            all: hashes(DepTypes::ALL),
        }
    }
}

/// Who needs the packages of a [`Root`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Keeper {
    /// The environment that was last seen in this folder.
    Environment(PathBuf),
    /// An install that this process is running.
    Install(Holder),
}

/// One reason to keep packages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Root {
    /// Whose it is.
    pub keeper: Keeper,
    /// What it needs, by a name such as that of a generation. An environment from the list of
    /// spkg 0.1.0 has no sets until it has been read.
    pub sets: BTreeMap<String, Needs>,
    identity: Option<FolderIdentity>,
    #[serde(skip)]
    file: PathBuf,
}

/// Where the environment of a [`Root`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    /// In its folder.
    InPlace,
    /// Its folder cannot be looked at.
    Hidden,
    /// It has left its folder, and may well be somewhere else.
    Away,
    /// It has left its folder, and its lockfile is no longer anywhere on that file system.
    Deleted,
}

/// What a folder keeps when it is renamed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct FolderIdentity {
    inode: u64,
    /// Tells apart two folders that got one inode in turn. Not every file system has it.
    created: Option<SystemTime>,
}

impl FolderIdentity {
    fn of(folder: &Path) -> io::Result<Self> {
        let metadata = fs_err::metadata(folder)?;
        Ok(Self {
            inode: metadata.ino(),
            created: metadata.created().ok(),
        })
    }

    fn is_same(self, other: Self) -> bool {
        let times = self.created.zip(other.created);
        self.inode == other.inode && times.is_none_or(|(one, other)| one == other)
    }
}

impl Root {
    /// The folder of its environment.
    pub fn folder(&self) -> Option<&Path> {
        match &self.keeper {
            Keeper::Environment(folder) => Some(folder),
            Keeper::Install(_) => None,
        }
    }

    /// Whether its environment is still where it was. A running install always is.
    pub fn whereabouts(&self) -> Whereabouts {
        let Some(folder) = self.folder() else {
            return Whereabouts::InPlace;
        };
        let is_alone = |witness: std::fs::Metadata| witness.nlink() == 1;
        match FolderIdentity::of(folder) {
            Ok(found) if self.identity.is_none_or(|own| own.is_same(found)) => Whereabouts::InPlace,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Whereabouts::Hidden,
            _ if self.witness().metadata().is_ok_and(is_alone) => Whereabouts::Deleted,
            _ => Whereabouts::Away,
        }
    }

    /// Whether it has `needs` as its set `name`, and nothing has replaced `lockfile` since.
    pub fn is_current(&self, lockfile: &Path, name: &str, needs: Option<&Needs>) -> bool {
        let witness = inode(&self.witness());
        self.sets.get(name) == needs && (witness.is_none() || witness == inode(lockfile))
    }

    /// A hard link to the environment's lockfile. Its count of links tells a move from a deletion.
    fn witness(&self) -> PathBuf {
        self.file.with_extension("witness")
    }

    fn write(&self) -> io::Result<()> {
        create_like_parent(self.file.parent().unwrap_or(&self.file))?;
        let mut file = AtomicFile::under_lock(&self.file, FileMode::LikeFolder, "new.spkg.temp")?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.commit()
    }

    fn remove(&self) -> io::Result<()> {
        if_found(fs_err::remove_file(self.witness()))?;
        if_found(fs_err::remove_file(&self.file)).map(drop)
    }
}

/// The right to change a store's roots. While it lives, nobody else adds one.
#[derive(Debug)]
pub struct RootsLock<'a> {
    store: &'a Store,
    _lock: LockFile,
}

/// Keeps the packages of a running install until it is dropped, or the process ends.
#[derive(Debug)]
pub struct Running {
    root: Root,
    _lock: LockFile,
}

impl Drop for Running {
    fn drop(&mut self) {
        // A record whose lock is free counts for nothing, and the next removal sweeps it.
        let _ = self.root.remove();
    }
}

impl Store {
    /// Waits for the right to change the roots. Somebody who cannot write to the store gets none.
    pub fn lock_roots(&self) -> Result<Option<RootsLock<'_>>> {
        Ok(self.lock("roots")?.map(|lock| RootsLock {
            store: self,
            _lock: lock,
        }))
    }

    /// Whether anything has been written to the store yet.
    pub fn exists(&self) -> bool {
        self.folder().is_dir()
    }

    /// Every environment on record, and every install that is running.
    pub fn roots(&self) -> Result<Vec<Root>> {
        let mut roots = self.recorded_roots()?;
        roots.retain(|root| !self.has_ended(root));
        Ok(roots)
    }

    /// The record of the environment that is now in `folder`.
    pub fn root_of(&self, folder: &Path) -> Result<Option<Root>> {
        let identity = FolderIdentity::of(folder)?;
        let root = read(self.root_file(folder, identity))?;
        Ok(root.filter(|root| root.identity.is_some_and(|own| own.is_same(identity))))
    }

    fn root_file(&self, folder: &Path, identity: FolderIdentity) -> PathBuf {
        let name = digest(folder.as_os_str().as_bytes());
        self.folder()
            .join(FOLDER)
            .join(format!("{name}-{}.json", identity.inode))
    }

    fn recorded_roots(&self) -> Result<Vec<Root>> {
        let mut roots = Vec::new();
        for file in entries(&self.folder().join(FOLDER))? {
            if file.extension() == Some(OsStr::new("json")) {
                roots.extend(read(file)?);
            }
        }
        for file in entries(&self.folder().join(OLD_FOLDER))? {
            roots.extend(file.read_link().ok().map(|folder| Root {
                keeper: Keeper::Environment(folder),
                sets: BTreeMap::new(),
                identity: None,
                file,
            }));
        }
        Ok(roots)
    }

    fn has_ended(&self, root: &Root) -> bool {
        match &root.keeper {
            Keeper::Environment(_) => false,
            Keeper::Install(holder) if !self.settings().locks => holder.has_exited(),
            Keeper::Install(_) => {
                let locks = LockFile::inspect(&self.folder().join(RUNNING));
                locks.holder(byte_of(&root.file)).is_none()
            }
        }
    }
}

impl RootsLock<'_> {
    /// Records what the environment in `folder` needs, as its set `name`. `None` drops that set.
    /// `lockfile` is the file by which a later move of the folder is told from its deletion.
    ///
    /// An environment that was moved here takes its record along.
    pub fn keep(
        &self,
        folder: &Path,
        lockfile: &Path,
        name: &str,
        needs: Option<Needs>,
    ) -> Result<()> {
        let identity = FolderIdentity::of(folder)?;
        let known = self.store.root_of(folder)?;
        let mut root = known.clone().unwrap_or_else(|| Root {
            keeper: Keeper::Environment(folder.to_owned()),
            sets: BTreeMap::new(),
            identity: Some(identity),
            file: self.store.root_file(folder, identity),
        });
        let mut earlier = Vec::new();
        if known.is_none() {
            for other in self.store.recorded_roots()? {
                let is_here = other.folder() == Some(folder);
                if other.identity.is_some_and(|own| own.is_same(identity)) {
                    root.sets.extend(other.sets.clone());
                } else if !is_here
                    || (other.identity.is_some() && other.whereabouts() != Whereabouts::Deleted)
                {
                    continue;
                }
                earlier.push(other);
            }
        }
        match needs {
            Some(needs) => root.sets.insert(name.to_owned(), needs),
            None => root.sets.remove(name),
        };
        if known.as_ref() != Some(&root) {
            root.write()?;
        }
        earlier.retain(|other| other.file != root.file);
        earlier.iter().try_for_each(Root::remove)?;
        if inode(lockfile) != inode(&root.witness()) {
            if_found(fs_err::remove_file(root.witness()))?;
            // Across file systems there is no such link, and the environment never counts as deleted.
            let _ = lockfile
                .canonicalize()
                .and_then(|real| std::fs::hard_link(real, root.witness()));
        }
        Ok(())
    }

    /// Drops a root, so that it keeps nothing any more.
    pub fn forget(&self, root: &Root) -> Result<()> {
        Ok(root.remove()?)
    }

    /// Keeps `needs` for as long as the result lives.
    pub fn keep_while_running(&self, needs: Needs) -> Result<Running> {
        let holder = Holder::this_process();
        let unique = format!(
            "{holder} {:?} {:?}",
            std::thread::current().id(),
            SystemTime::now()
        );
        let root = Root {
            keeper: Keeper::Install(holder),
            sets: [("install".to_owned(), needs)].into(),
            identity: None,
            file: self
                .store
                .folder()
                .join(FOLDER)
                .join(digest(unique.as_bytes()) + ".json"),
        };
        let lock = LockFile::open(
            &self.store.folder().join(RUNNING),
            self.store.settings().locks,
        )?;
        lock.try_lock(byte_of(&root.file), Mode::Shared)?;
        root.write()?;
        Ok(Running { root, _lock: lock })
    }

    /// Removes the records of installs that were killed.
    pub fn sweep(&self) -> Result<()> {
        let roots = self.store.recorded_roots()?;
        let mut ended = roots.iter().filter(|root| self.store.has_ended(root));
        Ok(ended.try_for_each(Root::remove)?)
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|found| found.ino())
}

fn digest(bytes: &[u8]) -> String {
    data_encoding::BASE32_NOPAD
        .encode(&Sha1::digest(bytes))
        .to_lowercase()
}

fn byte_of(file: &Path) -> Range {
    Range::of_hash(&file.file_name().unwrap_or_default().to_string_lossy())
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = if_found(fs_err::read_dir(folder))?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.path())).collect()
}

/// A damaged record is an error, since nobody can tell what it kept.
fn read(file: PathBuf) -> io::Result<Option<Root>> {
    let Some(bytes) = if_found(fs_err::read(&file))? else {
        return Ok(None);
    };
    match serde_json::from_slice(&bytes) {
        Ok(root) => Ok(Some(Root { file, ..root })),
        Err(error) => Err(io::Error::other(format!(
            "`{}`, a record of packages to keep, is damaged: {error}",
            file.display()
        ))),
    }
}
