//! One environment.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use spkg_config::{Config, MANIFEST, Node, Section, Sourced};

use crate::{
    Catalog, DEFAULT_GROUP, Develop, Group, Included, Lockfile, Outline, Result, develop, groups,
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
}

impl Environment {
    /// The environment that `config` was loaded with, if any.
    pub fn active(config: Arc<Config>) -> Option<Self> {
        Some(Self {
            folder: config.environment()?.to_owned(),
            config,
            groups: OnceLock::new(),
            lockfile: OnceLock::new(),
            outline: OnceLock::new(),
        })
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
        Ok(once(&self.groups, || groups::read(&self.config))?)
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
    pub fn write_lockfile(&self, mut lockfile: Lockfile) -> Result<()> {
        let groups = self.groups()?;
        lockfile.sort_like(groups);
        let grouped = groups.iter().any(|group| group.name != DEFAULT_GROUP);
        lockfile.write(&self.lockfile_path(), grouped)?;
        self.config.context().outside.files_changed();
        Ok(())
    }

    /// The merged `view` section; null where nothing is said, which means `true`.
    pub fn view_section(&self) -> Result<&Node> {
        Ok(self.config.section(Section::View)?)
    }
}

fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}
