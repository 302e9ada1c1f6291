//! The generations of an environment: each state of its files that has been in service.
//!
//! Generation `N` is three files in `.spack-env/generations`: `N.lock` and `N.yaml` are copies of
//! the lockfile and the manifest, and `N.json` says who made it, when and how. None is ever changed.
//! The link `current` names the lockfile of the one in service.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spkg_config::{MANIFEST, Transaction};
use spkg_host::tree::if_found;
use spkg_host::{AtomicFile, FileMode};
use spkg_spec::{ConcreteSpec, Name};

use crate::{Error, LOCKFILE, Lockfile, Result, STATE_FOLDER};

/// The generations of the environment in a folder. Its manifest need not be valid.
#[derive(Clone, Copy, Debug)]
pub struct History<'a> {
    environment: &'a Path,
}

/// What is known of a generation besides its files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Generation {
    /// Generations count up from 1.
    #[serde(skip)]
    pub number: u64,
    /// When it was recorded, in seconds since 1970.
    pub time: u64,
    /// The user who ran the command.
    pub author: String,
    /// How it came about.
    pub cause: Cause,
    /// The hashes of the roots that were not installed then.
    pub unbuilt: BTreeSet<Name>,
}

/// How a generation came about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Its lockfile was found to be installed.
    #[default]
    Installed,
    /// A rollback copied it from the generation with this number.
    Restored(u64),
    /// It holds edits that a rollback would have overwritten, and was never in service.
    SetAside,
}

/// The content of a manifest and a lockfile; `None` for one that is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Files {
    /// That of `spack.yaml`.
    pub manifest: Option<Vec<u8>>,
    /// That of `spack.lock`.
    pub lockfile: Option<Vec<u8>>,
}

impl Files {
    fn read(manifest: &Path, lockfile: &Path) -> Result<Self> {
        Ok(Self {
            manifest: if_found(fs_err::read(manifest))?,
            lockfile: if_found(fs_err::read(lockfile))?,
        })
    }
}

impl Generation {
    /// One that is about to be recorded.
    pub fn new(author: String, cause: Cause) -> Self {
        Self {
            time: spkg_host::time::now() as u64,
            author,
            cause,
            ..Self::default()
        }
    }

    /// Whether this root of its lockfile was installed, and so in its views.
    pub fn served(&self, root: &ConcreteSpec) -> bool {
        self.cause != Cause::SetAside && !self.unbuilt.contains(root.dag_hash())
    }
}

impl<'a> History<'a> {
    /// Reads nothing yet.
    pub fn of(environment: &'a Path) -> Self {
        Self { environment }
    }

    /// The path of the lockfile in service. It need not exist.
    pub fn served_lockfile(self) -> PathBuf {
        self.folder().join("current")
    }

    /// The number of the generation in service.
    pub fn current(self) -> Option<u64> {
        number_of(&self.served_lockfile().read_link().ok()?)
    }

    /// Every generation, the oldest first.
    pub fn list(self) -> Result<Vec<Generation>> {
        let numbers = self.numbers()?.into_iter();
        numbers.map(|number| self.describe(number)).collect()
    }

    /// The generations that were in service before the current one, the newest first.
    pub fn earlier(self) -> Result<Vec<Generation>> {
        let (mut all, current) = (self.list()?, self.current());
        all.retain(|it| it.cause != Cause::SetAside && Some(it.number) != current);
        all.reverse();
        Ok(all)
    }

    /// The generation with this number.
    pub fn get(self, number: u64) -> Result<Generation> {
        match self.numbers()?.contains(&number) {
            true => self.describe(number),
            false => Err(Error::NoGeneration(number)),
        }
    }

    /// The lockfile of a generation; an empty one if it had none.
    pub fn lockfile(self, number: u64) -> Result<Lockfile> {
        Ok(Lockfile::read(&self.file(number, "lock"))?.unwrap_or_default())
    }

    /// The manifest of a generation.
    pub fn manifest(self, number: u64) -> Result<Option<Vec<u8>>> {
        Ok(if_found(fs_err::read(self.file(number, "yaml")))?)
    }

    /// The files of a generation.
    pub fn files(self, number: u64) -> Result<Files> {
        Files::read(&self.file(number, "yaml"), &self.file(number, "lock"))
    }

    /// The environment's own files, as they are now.
    pub fn working_files(self) -> Result<Files> {
        let [manifest, lockfile] = [MANIFEST, LOCKFILE].map(|name| self.environment.join(name));
        Files::read(&manifest, &lockfile)
    }

    /// Adds a generation and gives its number. Unless it is set aside, it becomes the current one.
    pub fn record(self, _: &Transaction, files: &Files, generation: &Generation) -> Result<u64> {
        spkg_host::create_shared_folder(&self.folder())?;
        let last = self.numbers()?.pop_last();
        let number = last.map_or(1, |last| last.wrapping_add(1));
        let about = Some(serde_json::to_vec(generation).map_err(io::Error::from)?);
        // The description is last, so that a generation which has one is whole.
        for (extension, bytes, model) in [
            ("yaml", &files.manifest, MANIFEST),
            ("lock", &files.lockfile, LOCKFILE),
            ("json", &about, MANIFEST),
        ] {
            let path = self.file(number, extension);
            match bytes {
                Some(bytes) => write_like(&self.environment.join(model), &path, bytes)?,
                None => drop(if_found(fs_err::remove_file(path))?),
            }
        }
        if generation.cause != Cause::SetAside {
            let target = format!("{number}.lock");
            spkg_host::replace_link(&self.served_lockfile(), target.as_ref())?;
        }
        Ok(number)
    }

    fn folder(self) -> PathBuf {
        self.environment.join(STATE_FOLDER).join("generations")
    }

    fn file(self, number: u64, extension: &str) -> PathBuf {
        self.folder().join(format!("{number}.{extension}"))
    }

    fn numbers(self) -> Result<BTreeSet<u64>> {
        let mut numbers = BTreeSet::from_iter(self.current());
        let entries = if_found(fs_err::read_dir(self.folder()))?;
        for entry in entries.into_iter().flatten() {
            let path = entry?.path();
            let is_description = path.extension().is_some_and(|it| it == "json");
            numbers.extend(number_of(&path).filter(|_| is_description));
        }
        Ok(numbers)
    }

    /// A description that is lost or damaged is no reason to lose the generation.
    fn describe(self, number: u64) -> Result<Generation> {
        let bytes = if_found(fs_err::read(self.file(number, "json")))?.unwrap_or_default();
        Ok(Generation {
            number,
            ..serde_json::from_slice(&bytes).unwrap_or_default()
        })
    }
}

/// Whoever may read `model` may read the new file, and nobody else: a manifest can hold passwords.
fn write_like(model: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let model = fs_err::metadata(model)?;
    let mut file = AtomicFile::with_mode(path, FileMode::Exactly(model.mode() & 0o666))?;
    // Only a member of the group may keep it.
    let _ = std::os::unix::fs::fchown(&*file.file(), None, Some(model.gid()));
    file.write_all(bytes)?;
    file.commit()
}

fn number_of(file: &Path) -> Option<u64> {
    file.file_stem()?.to_str()?.parse().ok()
}
