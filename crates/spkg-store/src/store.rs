//! A store and its upstreams.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use crate::arrivals::Arrivals;
use crate::database::{self, IndexFile, Specs, Tree};
use crate::files::create_like_parent;
use crate::journal::Journal;
use crate::lock::LockFile;
use crate::{Layout, PermissionRules, Result, StoreError};

/// Everything that configuration says about a store.
#[derive(Clone, Debug)]
pub struct StoreSettings {
    /// The root and the naming of prefixes.
    pub layout: Layout,
    /// The roots of other stores whose installations are used but never changed, in order.
    pub upstreams: Vec<PathBuf>,
    /// Whether to take locks. Without them, only one command may write at a time.
    pub locks: bool,
    /// How long to wait for the database lock; `None` is for ever.
    pub database_timeout: Option<Duration>,
    /// Who may read and write each package.
    pub permissions: PermissionRules,
    /// A folder of this user's, for the tables that speed up reading stores which Spack has written.
    pub cache: Option<PathBuf>,
}

impl StoreSettings {
    /// The default settings for a store at `root`, an absolute path.
    pub fn new(root: impl AsRef<Path>) -> Self {
        Self {
            layout: Layout::new(root),
            upstreams: Vec::new(),
            locks: true,
            database_timeout: Some(Duration::from_secs(60)),
            permissions: PermissionRules::default(),
            cache: None,
        }
    }
}

/// An install tree. Clones share one cache, and any thread may use them.
#[derive(Clone, Debug)]
pub struct Store(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    settings: StoreSettings,
    folder: PathBuf,
    journal: Journal,
    local: Mutex<Option<Arc<Tree>>>,
    upstreams: OnceLock<Vec<Arc<Tree>>>,
    specs: Specs,
    arrivals: Arrivals,
    writer: Mutex<()>,
}

impl Store {
    /// Touches nothing on disk; the first change creates the store.
    pub fn new(settings: StoreSettings) -> Self {
        let folder = settings.layout.root().join(database::FOLDER);
        Self(Arc::new(Shared {
            settings,
            journal: Journal::new(&folder),
            folder,
            local: Mutex::default(),
            upstreams: OnceLock::new(),
            specs: Specs::default(),
            arrivals: Arrivals::default(),
            writer: Mutex::default(),
        }))
    }

    /// The settings that the store was opened with.
    pub fn settings(&self) -> &StoreSettings {
        &self.0.settings
    }

    /// The naming of prefixes.
    pub fn layout(&self) -> &Layout {
        &self.0.settings.layout
    }

    /// The folder that holds the prefixes, with any padding.
    pub fn root(&self) -> &Path {
        self.layout().root()
    }

    /// The root without padding.
    pub fn unpadded_root(&self) -> &Path {
        self.layout().unpadded_root()
    }

    /// The upstreams that have no database, and so offer nothing.
    pub fn missing_upstreams(&self) -> impl Iterator<Item = &PathBuf> {
        let has_index = |root: &Path| root.join(database::FOLDER).join(database::INDEX).exists();
        self.settings()
            .upstreams
            .iter()
            .filter(move |root| !has_index(root))
    }

    /// Takes a lock of spkg's own, called `name`, that all writers of this store share. Somebody
    /// who cannot write to the store gets none.
    pub fn lock(&self, name: &str) -> Result<Option<LockFile>> {
        let path = self.folder().join(format!("spkg-{name}.lock"));
        match self.writing(|| LockFile::acquire(&path, self.settings().locks, None)) {
            Err(StoreError::ReadOnly { .. }) => Ok(None),
            lock => lock.map(Some),
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.0.folder
    }

    pub(crate) fn journal(&self) -> &Journal {
        &self.0.journal
    }

    pub(crate) fn specs(&self) -> &Specs {
        &self.0.specs
    }

    pub(crate) fn arrivals(&self) -> &Arrivals {
        &self.0.arrivals
    }

    /// Waits until no other thread is changing the database.
    pub(crate) fn wait_for_turn(&self) -> MutexGuard<'_, ()> {
        self.0.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The store's own records, then those of each upstream.
    pub(crate) fn trees(&self) -> Result<Vec<Arc<Tree>>> {
        Ok([self.local_tree()?]
            .into_iter()
            .chain(self.upstream_trees()?.iter().cloned())
            .collect())
    }

    pub(crate) fn local_tree(&self) -> Result<Arc<Tree>> {
        let mut cached = self.0.local.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(file) = IndexFile::open(self.folder())? else {
            return Ok(Arc::new(self.tree_from_prefixes()?));
        };
        match cached
            .as_ref()
            .filter(|tree| tree.stamp.as_ref() == Some(&file.stamp))
        {
            Some(tree) => Ok(Arc::clone(tree)),
            None => {
                let tree = Tree::read(self.root(), file, self.settings().cache.as_deref())?;
                Ok(Arc::clone(cached.insert(Arc::new(tree))))
            }
        }
    }

    /// Saves reading back what this process has just written.
    pub(crate) fn remember(&self, tree: Tree) -> Arc<Tree> {
        let mut cached = self.0.local.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(cached.insert(Arc::new(tree)))
    }

    pub(crate) fn upstream_trees(&self) -> Result<&[Arc<Tree>]> {
        if let Some(trees) = self.0.upstreams.get() {
            return Ok(trees);
        }
        let cache = self.settings().cache.as_deref();
        let read = |root: &PathBuf| Tree::read_upstream(root, cache).map(Arc::new);
        let trees = self
            .settings()
            .upstreams
            .iter()
            .map(read)
            .collect::<Result<_>>()?;
        Ok(self.0.upstreams.get_or_init(|| trees))
    }

    pub(crate) fn lock_database(&self) -> Result<LockFile> {
        let StoreSettings {
            locks,
            database_timeout,
            ..
        } = *self.settings();
        self.writing(|| LockFile::acquire(&self.folder().join("lock"), locks, database_timeout))
    }

    /// The file in which each hash has a byte to lock.
    pub(crate) fn prefix_locks(&self) -> Result<LockFile> {
        let path = self.folder().join(database::PREFIX_LOCK);
        self.writing(|| Ok(LockFile::open(&path, self.settings().locks)?))
    }

    /// Runs a step that writes in the database's folder, creating the store first.
    pub(crate) fn writing<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        let created = match self.folder().is_dir() {
            true => Ok(()),
            false => fs_err::create_dir_all(self.unpadded_root())
                .and_then(|()| create_like_parent(self.folder())),
        };
        match created.map_err(StoreError::from).and_then(|()| step()) {
            Err(StoreError::Io(source))
                if matches!(source.kind(), PermissionDenied | ReadOnlyFilesystem) =>
            {
                Err(StoreError::ReadOnly {
                    root: self.unpadded_root().to_owned(),
                    source,
                })
            }
            result => result,
        }
    }
}
