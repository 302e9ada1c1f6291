//! A suite's folder, in Spack's format. It is named by a hash of its specs and its alias.
//!
//! | File | Holds |
//! | --- | --- |
//! | `test_suite.lock` | The specs and the alias, as JSON |
//! | `results.txt` | A line `ID STATUS` for each spec whose tests have ended |
//! | `ID-test-out.txt` | The log of one spec |
//! | `ID-tested.txt` | Its status as a number, if any test ran |
//! | `ID/` | The folder in which its tests work |
//! | `repo/NAME/` | The recipe whose tests were run |

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::{Deserialize, Serialize};
use spkg_host::tree::if_found;
use spkg_host::{Owned, write_atomic};
use spkg_python::build::TestStatus;
use spkg_spec::{ConcreteSpec, Spec};

use crate::installed::provides;
use crate::{Context, Error, Result, Workspace};

const DESCRIPTION: &str = "test_suite.lock";
const RESULTS: &str = "results.txt";
/// Locked by the process that runs the suite.
const RUNNING: &str = ".spkg-running";

/// The tests of some specs, with their results.
#[derive(Debug, Serialize, Deserialize)]
pub struct Suite {
    pub specs: Vec<ConcreteSpec>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    alias: Option<String>,
    #[serde(skip)]
    folder: PathBuf,
}

/// How far a suite has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Running,
    Completed,
    /// It is not running, and some specs have no result.
    Stopped,
}

/// A suite that this process has to itself.
pub(super) struct Taken {
    pub(super) folder: Owned,
    _lock: File,
}

/// The suites whose names match any of the words or globs, or all if there are none.
pub fn matching(workspace: &Workspace, filters: &[String]) -> Result<Vec<Suite>> {
    let pattern = crate::packages::any_of(filters)?;
    let mut suites = Vec::new();
    for entry in if_found(fs::read_dir(root(workspace)?))?
        .into_iter()
        .flatten()
    {
        let folder = entry?.path();
        if folder.join(DESCRIPTION).is_file() {
            match Suite::read(&folder) {
                Ok(suite) => suites.push(suite),
                Err(error) => workspace
                    .reporter()
                    .warn_of("passed over a test suite", error),
            }
        }
    }
    suites.retain(|suite| pattern.is_match(&suite.name()));
    suites.sort_by_cached_key(Suite::name);
    Ok(suites)
}

/// The suites with these names, or all if there are none. A name that no suite has is reported.
pub fn named(workspace: &Workspace, names: &[String]) -> Result<Vec<Suite>> {
    let mut suites = matching(workspace, &[])?;
    let is_named =
        |suite: &Suite, name: &String| suite.name() == *name || suite.folder.ends_with(name);
    suites.retain(|suite| names.is_empty() || names.iter().any(|name| is_named(suite, name)));
    for name in names {
        if !suites.iter().any(|suite| is_named(suite, name)) {
            workspace
                .reporter()
                .warn(format_args!("there is no test suite `{name}`"));
        }
    }
    if names.is_empty() && suites.is_empty() {
        workspace.reporter().status("There are no test suites");
    }
    Ok(suites)
}

fn root(workspace: &Workspace) -> Result<&Path> {
    Ok(&workspace.config()?.settings()?.test_stage)
}

impl Suite {
    /// Makes the folder, or takes over that of an earlier run of the same specs.
    pub(super) fn start(
        workspace: &Workspace,
        specs: Vec<ConcreteSpec>,
        alias: Option<String>,
    ) -> Result<(Self, Taken)> {
        let mut suite = Self {
            specs,
            alias,
            folder: PathBuf::new(),
        };
        let description = serde_json::to_vec(&suite)?;
        let digest = <sha1::Sha1 as sha1::Digest>::digest(&description);
        let hash = data_encoding::BASE32.encode(&digest).to_lowercase();
        suite.folder = root(workspace)?.join(hash);
        write_atomic(suite.folder.join(DESCRIPTION), description)?;
        let taken = suite.take()?;
        // A run that is stopped must not seem to have the results of the one before.
        fs::write(suite.folder.join(RESULTS), "")?;
        Ok((suite, taken))
    }

    fn read(folder: &Path) -> Result<Self> {
        let file = folder.join(DESCRIPTION);
        let suite = serde_json::from_slice(&fs::read(&file)?);
        Ok(Self {
            folder: folder.to_owned(),
            ..suite.with_context(|| format!("cannot read {}", file.display()))?
        })
    }

    fn take(&self) -> Result<Taken> {
        let folder = Owned::marked(&self.folder, DESCRIPTION)?.with_context(|| {
            format!("{} is not a test suite's own folder", self.folder.display())
        })?;
        let lock = fs::File::create(self.folder.join(RUNNING))?.into_file();
        // A file system without locks is no reason to refuse.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            let reason = format!("the test suite {} is running", self.name());
            return Err(Error::refused(reason).hint("wait for it to end"));
        }
        Ok(Taken {
            folder,
            _lock: lock,
        })
    }

    /// Removes the suite with its results, unless it is running.
    pub fn remove(&self) -> Result<()> {
        let Taken {
            folder,
            _lock: lock,
        } = self.take()?;
        folder.empty_except(&[DESCRIPTION, RUNNING])?;
        // NFS keeps a file that is still open, and with it the folder.
        drop(lock);
        Ok(folder.remove()?)
    }

    /// Its alias, or else its hash.
    pub fn name(&self) -> String {
        let hash = || {
            self.folder
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into()
        };
        self.alias.clone().unwrap_or_else(hash)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What a spec is called in a suite's files: `NAME-VERSION-HASH`.
    pub fn id_of(spec: &ConcreteSpec) -> String {
        // The version of a git branch may have characters that a file's name must not.
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-.+".contains(letter);
        format!("{}-{}-{}", spec.name, spec.version, spec.short_hash())
            .replace(|it| !is_plain(it), "_")
    }

    pub fn log_of(&self, spec: &ConcreteSpec) -> PathBuf {
        self.folder.join(Self::id_of(spec) + "-test-out.txt")
    }

    pub fn progress(&self) -> Result<Progress> {
        let is_locked =
            |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        Ok(
            if File::open(self.folder.join(RUNNING)).is_ok_and(is_locked) {
                Progress::Running
            } else if self.recorded()?.len() < self.specs.len() {
                Progress::Stopped
            } else {
                Progress::Completed
            },
        )
    }

    /// The results so far of the specs that satisfy any of `queries`, or of all if there are none.
    pub fn results(
        &self,
        workspace: &Workspace,
        queries: &[Spec],
    ) -> Result<Vec<(&ConcreteSpec, TestStatus)>> {
        let (mut results, provides) = (self.recorded()?, provides(workspace));
        let is_meant =
            |spec: &ConcreteSpec| queries.iter().any(|it| spec.satisfies_with(it, &provides));
        results.retain(|(spec, _)| queries.is_empty() || is_meant(spec));
        Ok(results)
    }

    fn recorded(&self) -> Result<Vec<(&ConcreteSpec, TestStatus)>> {
        let text = if_found(fs::read_to_string(self.folder.join(RESULTS)))?.unwrap_or_default();
        // Spack adds the lines of a second run to those of the first, and once wrote `NO-TESTS`.
        let words: HashMap<_, _> = text.lines().filter_map(|it| it.split_once(' ')).collect();
        let result = |spec| {
            let word = words.get(&*Self::id_of(spec))?.trim().replace('-', "_");
            let status = TestStatus::ALL
                .into_iter()
                .find(|it| it.to_string() == word)?;
            Some((spec, status))
        };
        Ok(self.specs.iter().filter_map(result).collect())
    }

    /// `has_run` says whether any test was started.
    pub(super) fn record(
        &self,
        spec: &ConcreteSpec,
        status: TestStatus,
        has_run: bool,
    ) -> Result<()> {
        let id = Self::id_of(spec);
        let tested = self.folder.join(format!("{id}-tested.txt"));
        if has_run {
            fs::write(tested, format!("{}\n", status as i8))?;
        } else {
            if_found(fs::remove_file(tested))?;
        }
        append(&self.folder.join(RESULTS), &format!("{id} {status}\n"))
    }
}

/// Adds to a file in one piece, so that threads do not mix their lines.
pub(super) fn append(path: &Path, text: &str) -> Result<()> {
    let mut file = fs::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?;
    Ok(file.write_all(text.as_bytes())?)
}
