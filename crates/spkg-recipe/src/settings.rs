//! What recipes are opened with, and how the opening reports its progress.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use serde::Serialize;
use spkg_spec::{Arch, Name};

use crate::Repository;

/// What [`Recipes::open`] needs to know.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The folders that hold a `repo.yaml`. Of two recipes for one name, the earlier counts.
    pub repositories: Vec<PathBuf>,
    /// spkg's cache folder.
    pub cache: PathBuf,
    /// A site's cache folder that this user can only read. A current index in it is used as it is.
    pub site_cache: Option<PathBuf>,
    /// The checkouts whose recipes a solve need not all check for edits.
    pub sealed: Vec<Sealed>,
    pub host: Host,
    /// The Python to run, if not the `python3` on `PATH`.
    pub python: Option<PathBuf>,
    /// The environment of this process: `PATH`, and whatever recipes read while they load.
    pub variables: BTreeMap<String, String>,
    /// Attributes to set on package classes, by package name.
    pub package_attributes: BTreeMap<Name, serde_json::Map<String, serde_json::Value>>,
    /// How many cores may be used.
    pub threads: usize,
}

impl Settings {
    /// Settings for all cores, with nothing configured. `SPKG_PYTHON` among the `variables` names the Python.
    pub fn new(
        repositories: Vec<PathBuf>,
        cache: PathBuf,
        host: &Arch,
        variables: &BTreeMap<String, String>,
    ) -> Self {
        Self {
            repositories,
            cache,
            site_cache: None,
            sealed: Vec::new(),
            host: Host::from(host),
            python: variables
                .get("SPKG_PYTHON")
                .filter(|path| !path.is_empty())
                .map(PathBuf::from),
            variables: variables.clone(),
            package_attributes: BTreeMap::new(),
            threads: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    pub(crate) fn sealed_around(&self, repository: &Repository) -> Option<&Sealed> {
        self.sealed
            .iter()
            .find(|it| repository.root.starts_with(&it.folder))
    }

    /// The first program of that name on `PATH`.
    pub(crate) fn find_program(&self, name: &Path) -> Option<PathBuf> {
        let is_program = |path: &PathBuf| path.is_file() && access(path, AccessFlags::X_OK).is_ok();
        let folders = std::env::split_paths(self.variables.get("PATH")?);
        folders.map(|folder| folder.join(name)).find(is_program)
    }
}

/// A folder of repositories that changes only by git, which shows in git's index.
#[derive(Clone, Debug)]
pub struct Sealed {
    pub folder: PathBuf,
    pub seal: Seal,
}

/// What keeps recipes from being edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seal {
    /// Their files are read-only. Any that is not is checked as in other repositories.
    ReadOnlyFiles,
    /// The site says that nobody edits them.
    Declared,
}

impl Sealed {
    /// The folder may lie anywhere inside its checkout, or in none.
    pub(crate) fn git_index(&self) -> PathBuf {
        let mut places = self
            .folder
            .ancestors()
            .map(|folder| folder.join(".git/index"));
        places.find(|file| file.exists()).unwrap_or_default()
    }
}

/// The machine that recipes take themselves to be running on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Host {
    pub platform: String,
    pub os: String,
    pub target: String,
    /// As `uname -m` spells it.
    pub machine: String,
}

impl From<&Arch> for Host {
    fn from(arch: &Arch) -> Self {
        let family = arch.target.family().to_string();
        let is_apple_silicon = arch.platform == "darwin" && family == "aarch64";
        Self {
            platform: arch.platform.to_string(),
            os: arch.os.to_string(),
            target: arch.target.to_string(),
            machine: if is_apple_silicon {
                "arm64".to_owned()
            } else {
                family
            },
        }
    }
}

/// How far the indexing of a repository has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    pub namespace: &'a str,
    pub done: usize,
    pub total: usize,
}
