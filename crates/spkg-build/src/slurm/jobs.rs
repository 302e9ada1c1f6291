//! The files that spkg keeps for each job: what to do, the script that does it, and its log.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spkg_host::{Owned, Record, write_atomic};
use spkg_spec::ConcreteSpec;
use spkg_store::Store;

use super::{Cluster, Queue, Slurm, Status};
use crate::{Action, BuildOptions, CacheUse, Error, Only, Request, Result, Step, Tests};

const FORMAT_VERSION: u32 = 1;
const TASK: &str = "task.json";
const RECORD: &str = "job.json";
const SCRIPT: &str = "job.sh";
const LOG: &str = "job.log";
const MIRROR: &str = "sources";

/// What one job is to do.
#[derive(Debug, Serialize, Deserialize)]
pub struct Task {
    spec: ConcreteSpec,
    action: Action,
    explicit: bool,
    overwrite: bool,
    run_tests: bool,
    pub options: BuildOptions,
    /// A mirror with the spec's sources, since compute nodes are often offline.
    pub mirror: PathBuf,
    /// The values of `-c`. They may hold passwords, and a job's arguments are open to all on its node.
    #[serde(default)]
    pub settings: Vec<String>,
}

/// A job that was submitted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub id: u64,
    #[serde(default)]
    pub cluster: Cluster,
    /// As in `zlib@1.3/abcdefg`.
    pub label: String,
    pub hash: String,
    /// Its name in Slurm, which tells it from a later job with the same id.
    name: String,
    pub log: PathBuf,
}

/// One user's jobs in one store, which the compute nodes can reach.
#[derive(Debug)]
pub struct Jobs {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl Task {
    pub fn read(path: &Path) -> Result<Self> {
        read(path)
    }

    /// The install of this one spec, whose dependencies other jobs have installed.
    pub fn request(&self) -> Request {
        Request {
            roots: vec![self.spec.clone()],
            explicit: self
                .explicit
                .then(|| self.spec.clone())
                .into_iter()
                .collect(),
            only: Some(Only::Package),
            overwrite: self.overwrite,
            edited: Default::default(),
            tests: self.run_tests.then_some(Tests::Root),
            fake: self.action == Action::Fake,
            root_cache: match self.action {
                Action::Unpack => CacheUse::Only,
                Action::Build | Action::Rewire | Action::Fake => CacheUse::Never,
            },
            dependency_cache: CacheUse::Never,
            include_build_dependencies: false,
        }
    }
}

impl Job {
    /// What tells it from every other job, as [`Slurm::cancel`] takes it.
    pub fn key(&self) -> (&Cluster, u64) {
        (&self.cluster, self.id)
    }

    /// What Slurm says of the job, if it remembers it. `queue` is from [`Slurm::queue`].
    pub fn status(&self, slurm: &Slurm, queue: &Queue) -> Option<Status> {
        let remembered = || {
            slurm
                .history(&self.cluster, self.id)
                .filter(Status::is_final)
        };
        let status = queue
            .get(&self.cluster, self.id)
            .cloned()
            .or_else(remembered);
        status.filter(|status| status.name == self.name)
    }
}

/// The records of jobs are all that this folder of the store's database holds.
impl Record for Jobs {
    fn recorded_path(&self) -> PathBuf {
        self.folder.clone()
    }
}

/// The task's mirror was made for it, and goes when the task is done.
impl Record for Task {
    fn recorded_path(&self) -> PathBuf {
        self.mirror.clone()
    }
}

impl Jobs {
    pub fn of(store: &Store, slurm: &Slurm) -> Self {
        let folder = format!(".spack-db/spkg-slurm-{}", slurm.user_id);
        Self {
            folder: store.root().join(folder),
        }
    }

    /// The last job of each spec, oldest first.
    pub fn all(&self) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        if self.folder.exists() {
            for entry in fs::read_dir(&self.folder)? {
                jobs.extend(self.last(&entry?.file_name().to_string_lossy())?);
            }
        }
        jobs.sort_by_key(|job| job.id);
        Ok(jobs)
    }

    pub(super) fn last(&self, hash: &str) -> Result<Option<Job>> {
        let path = self.folder.join(hash).join(RECORD);
        path.exists().then(|| read(&path)).transpose()
    }

    /// Removes the job's files.
    pub fn forget(&self, job: &Job) -> Result<()> {
        Ok(Owned::recorded(self).part(&job.hash)?.remove()?)
    }

    pub(super) fn name(spec: &ConcreteSpec) -> String {
        format!("spkg-{}-{}", spec.name, spec.short_hash())
    }

    pub(super) fn log(&self, spec: &ConcreteSpec) -> PathBuf {
        self.folder.join(spec.dag_hash()).join(LOG)
    }

    pub(super) fn script(&self, spec: &ConcreteSpec) -> PathBuf {
        self.folder.join(spec.dag_hash()).join(SCRIPT)
    }

    pub(super) fn mirror(&self, spec: &ConcreteSpec) -> PathBuf {
        self.folder.join(spec.dag_hash()).join(MIRROR)
    }

    /// Writes the task, and a script that runs `command` with the task's path.
    pub(super) fn prepare(
        &self,
        step: &Step,
        options: &BuildOptions,
        command: &[Vec<u8>],
        settings: &[String],
    ) -> Result<()> {
        let folder = self.folder.join(step.spec.dag_hash());
        Owned::recorded(self).part(step.spec.dag_hash())?.remove()?;
        fs::create_dir_all(&folder)?;
        // The task's settings may hold passwords.
        fs::set_permissions(&self.folder, PermissionsExt::from_mode(0o700))?;
        let task = Task {
            spec: step.spec.clone(),
            action: step.action,
            explicit: step.explicit,
            overwrite: step.overwrite,
            run_tests: step.run_tests,
            options: options.clone(),
            mirror: self.mirror(&step.spec),
            settings: settings.to_vec(),
        };
        let task_path = folder.join(TASK);
        write(&task_path, task)?;
        let words = command
            .iter()
            .map(Vec::as_slice)
            .chain([task_path.as_os_str().as_bytes()]);
        let line = shlex::bytes::try_join(words).map_err(io::Error::other)?;
        let text = [
            &b"#!/bin/sh\nexec "[..],
            &line,
            b" --jobs \"$SLURM_CPUS_ON_NODE\"\n",
        ];
        Ok(write_atomic(self.script(&step.spec), text.concat())?)
    }

    pub(super) fn record(&self, spec: &ConcreteSpec, cluster: Cluster, id: u64) -> Result<Job> {
        let job = Job {
            id,
            cluster,
            label: spec.label(),
            hash: spec.dag_hash().to_owned(),
            name: Self::name(spec),
            log: self.log(spec),
        };
        write(&self.folder.join(&job.hash).join(RECORD), &job)?;
        Ok(job)
    }
}

fn write(path: &Path, content: impl Serialize) -> io::Result<()> {
    let version = FORMAT_VERSION;
    write_atomic(path, serde_json::to_vec(&Versioned { version, content })?)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let unreadable = |reason: String| Error::JobFile {
        path: path.to_owned(),
        reason,
    };
    let text = fs::read(path)?;
    match serde_json::from_slice(&text).map_err(|error| unreadable(error.to_string()))? {
        Versioned {
            version: FORMAT_VERSION,
            content: serde::de::IgnoredAny,
        } => serde_json::from_slice(&text).map_err(|error| unreadable(error.to_string())),
        Versioned { version, .. } => Err(unreadable(format!("it has format {version}"))),
    }
}
