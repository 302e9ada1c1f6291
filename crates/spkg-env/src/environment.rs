//! One environment.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use spkg_config::{Config, MANIFEST, Node, Origin, Section, Sourced, Transaction};
use spkg_host::once;
use spkg_spec::Spec;

use crate::{
    Catalog, DEFAULT_GROUP, Develop, Group, Included, Lockfile, Outline, Result, Served, develop,
    groups,
};

/// The file that records an environment's concrete specs.
pub const LOCKFILE: &str = "spack.lock";

/// The folder of an environment for what is derived.
pub const STATE_FOLDER: &str = ".spack-env";

/// An environment as it was when its files were read. Each part is read on first use.
pub struct Environment {
    folder: PathBuf,
    config: Arc<Config>,
    groups: OnceLock<Vec<Group>>,
    lockfile: OnceLock<Lockfile>,
    outline: OnceLock<Outline>,
    pub(crate) served: OnceLock<Served>,
    /// The manifest and the lockfile when it was opened; `None` for a file that is missing.
    identities: [Option<Identity>; 2],
}

impl Environment {
    /// The environment that `config` was loaded with, if any.
    pub fn active(config: Arc<Config>) -> Option<Self> {
        Some(Self::open(config.environment()?.to_owned(), config))
    }

    fn open(folder: PathBuf, config: Arc<Config>) -> Self {
        Self {
            identities: identities(&folder),
            folder,
            config,
            groups: OnceLock::new(),
            lockfile: OnceLock::new(),
            outline: OnceLock::new(),
            served: OnceLock::new(),
        }
    }

    /// The environment as it would be with these roots added. No file changes.
    pub fn with_roots(&self, specs: &[Spec]) -> Result<Self> {
        let item = |spec: &Spec| Node::text(spec.to_string(), &Origin::default());
        let added: Vec<_> = specs.iter().map(item).collect();
        Ok(Self {
            groups: groups::read(&self.config, &added)?.into(),
            ..Self::open(self.folder.clone(), self.config.clone())
        })
    }

    /// Waits until nobody else is changing it. Ask [`Self::is_stale`] afterwards.
    pub fn lock(&self) -> Result<Transaction> {
        Ok(self.config.lock_environment(&self.folder)?)
    }

    /// Whether the manifest or the lockfile has changed since it was opened.
    pub fn is_stale(&self) -> bool {
        identities(&self.folder) != self.identities
    }

    /// Whether the lockfile has changed since it was opened.
    pub fn has_stale_lockfile(&self) -> bool {
        let ([_, now], [_, then]) = (identities(&self.folder), self.identities);
        now != then
    }

    /// Nothing that was worked out from one lockfile may take the place of a later one.
    pub(crate) fn ensure_lockfile_unchanged(&self) -> Result<()> {
        if !self.has_stale_lockfile() {
            return Ok(());
        }
        let remark =
            Origin::new(self.lockfile_path()).remark("another program has just changed it");
        Err(remark.hint("run the command again").into())
    }

    /// Its absolute folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its name if it has one, or else its folder.
    pub fn name(&self) -> Result<String> {
        Ok(Catalog::new(&self.config)?.name_of(&self.folder))
    }

    /// The path of `spack.yaml`.
    pub fn manifest_path(&self) -> PathBuf {
        self.folder.join(MANIFEST)
    }

    /// The path of `spack.lock`, which need not exist.
    pub fn lockfile_path(&self) -> PathBuf {
        self.folder.join(LOCKFILE)
    }

    /// The folder for what is derived, such as the default view.
    pub fn state_folder(&self) -> PathBuf {
        self.folder.join(STATE_FOLDER)
    }

    /// The configuration, with this environment's among the scopes.
    pub fn config(&self) -> &Arc<Config> {
        &self.config
    }

    /// The groups of roots, each after those that it needs. The default group is first.
    pub fn groups(&self) -> Result<&[Group]> {
        Ok(once(&self.groups, || groups::read(&self.config, &[]))?)
    }

    /// The configuration that a group is solved with.
    pub fn config_for(&self, group: &Group) -> Result<Arc<Config>> {
        Ok(match &group.overrides {
            Some(sections) => {
                let name = format!("env:groups:{}", group.name);
                Arc::new(self.config.with_scope(&name, sections.clone())?)
            }
            None => self.config.clone(),
        })
    }

    /// The packages that are built from a working copy.
    pub fn develop(&self) -> Result<Vec<Develop>> {
        develop::read(&self.config, &self.folder)
    }

    /// The lockfile; an empty one if there is none.
    pub fn lockfile(&self) -> Result<&Lockfile> {
        once(&self.lockfile, || {
            Ok(Lockfile::read(&self.lockfile_path())?.unwrap_or_default())
        })
    }

    /// The lockfile's roots and hashes, which are much quicker to read than its specs.
    pub fn outline(&self) -> Result<&Outline> {
        once(&self.outline, || {
            match Outline::read(&self.lockfile_path())? {
                Some(outline) => Ok(outline),
                None => Ok(self.lockfile()?.into()),
            }
        })
    }

    /// The paths of the included environments' lockfiles.
    pub fn included_lockfiles(&self) -> Vec<Sourced<PathBuf>> {
        let named = self
            .config
            .manifest()
            .into_iter()
            .flat_map(|body| body.get_items("include_concrete"));
        let lockfile = |item| match self.config.paths().resolve(item) {
            path if path.ends_with(LOCKFILE) => Sourced::new(path, item),
            folder => Sourced::new(folder.join(LOCKFILE), item),
        };
        named
            .map(lockfile)
            .chain(self.config.included_lockfiles().iter().cloned())
            .collect()
    }

    /// Reads all that the manifest says.
    pub fn check(&self) -> Result<()> {
        for group in self
            .groups()?
            .iter()
            .filter(|group| group.overrides.is_some())
        {
            let config = self.config_for(group)?;
            Section::ALL
                .iter()
                .try_for_each(|section| config.check_section(*section))?;
        }
        self.develop().map(drop)
    }

    /// The lockfiles of the included environments, as they are now.
    pub fn read_included(&self) -> Result<Vec<Included>> {
        let mut included = Vec::new();
        for Sourced {
            value: file,
            origin,
        } in self.included_lockfiles()
        {
            let folder = file.parent().unwrap_or(&file).to_owned();
            if folder == self.folder {
                return Err(origin
                    .remark("an environment cannot include its own lockfile")
                    .into());
            }
            let Some(lockfile) = Lockfile::read(&file)? else {
                let remark =
                    origin.remark(format!("the included `{}` does not exist", file.display()));
                return Err(remark
                    .hint(format!("run `spkg -e {} concretize`", folder.display()))
                    .into());
            };
            included.push(Included { folder, lockfile });
        }
        Ok(included)
    }

    /// Replaces the lockfile, unless it would stay the same. The roots are put in the manifest's
    /// order. This `Environment` does not see the change.
    pub fn write_lockfile(&self, transaction: &Transaction, mut lockfile: Lockfile) -> Result<()> {
        self.ensure_lockfile_unchanged()?;
        let groups = self.groups()?;
        lockfile.sort_like(groups);
        let grouped = groups.iter().any(|group| group.name != DEFAULT_GROUP);
        Ok(transaction.write(&self.lockfile_path(), lockfile.to_json(grouped)?)?)
    }

    /// The merged `view` section; null where nothing is said, which means `true`.
    pub fn view_section(&self) -> Result<&Node> {
        Ok(self.config.section(Section::View)?)
    }
}

/// The inode, the size and the time of the last write. The time of the inode's last change is left
/// out, because the store makes a hard link to each lockfile.
type Identity = (u64, u64, i64, i64);

fn identities(folder: &Path) -> [Option<Identity>; 2] {
    [MANIFEST, LOCKFILE].map(|name| {
        // Opening a file makes an NFS client ask the server, and not its own cache.
        let file = std::fs::File::open(folder.join(name)).ok()?;
        let it = file.metadata().ok()?;
        Some((it.ino(), it.size(), it.mtime(), it.mtime_nsec()))
    })
}
