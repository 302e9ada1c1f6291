//! Jobs that run a recipe's build-time code in a [`Worker`].
//!
//! The caller starts the worker, and so chooses its environment, its log and its process group.
//! Sources are unpacked and patch files applied before a job runs.

mod job;
mod relocated;
mod run_environment;
mod testing;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use spkg_shell::{Changes, Variables};

pub use job::{BuildJob, PATCH_METHOD};
pub use relocated::after_relocation;
pub use run_environment::{ModuleExtras, RunEnvironment, run_environments};
pub use testing::{TestPart, TestRun, TestStatus, TestTools};

use crate::Failure;
pub use crate::services::Prefixes;
#[cfg(doc)]
use crate::worker::Worker;

/// The configuration that recipe code can observe.
#[derive(Clone, Debug, Serialize)]
pub struct BuildSettings {
    /// The recipes' `make_jobs`.
    pub jobs: usize,
    /// The folder that holds the stages.
    pub stage_root: PathBuf,
    /// The roots of the store and of its upstreams.
    pub store_roots: Vec<PathBuf>,
    /// The store's `bin/sbang`.
    pub sbang: PathBuf,
    /// `config:license_dir`.
    pub license_dir: PathBuf,
    pub keep_werror: KeepWerror,
    /// Whether to link with RUNPATH rather than RPATH.
    pub runpath: bool,
    pub ccache: bool,
}

impl Default for BuildSettings {
    fn default() -> Self {
        Self {
            jobs: 1,
            stage_root: "/nonexistent".into(),
            store_roots: Vec::new(),
            sbang: PathBuf::new(),
            license_dir: PathBuf::new(),
            keep_werror: KeepWerror::None,
            runpath: false,
            ccache: false,
        }
    }
}

/// Which `-Werror` flags the compiler wrapper lets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum KeepWerror {
    None,
    /// Those that name a warning, such as `-Werror=format`.
    Specific,
    All,
}

/// The folders of a package's sources, or of one of its resources.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stage {
    /// A resource's name. Empty for the package itself.
    pub name: String,
    pub path: PathBuf,
    /// Where the sources are unpacked.
    pub source_path: PathBuf,
    /// The file that was downloaded, if there is one.
    pub archive_file: Option<PathBuf>,
    /// In the order in which they were unpacked.
    pub resources: Vec<Stage>,
}

/// What a build reports when its phases have run.
#[derive(Debug, Deserialize)]
pub struct Built {
    pub phases: Vec<PhaseTime>,
    /// False if the job was told to stop early, and so left out a phase.
    pub is_complete: bool,
    /// Patterns of libraries that are meant to be swapped when the program runs.
    pub non_bindable_shared_objects: Vec<String>,
    /// Patterns of libraries that the prefix is allowed to leave unresolved.
    pub unresolved_libraries: Vec<String>,
}

/// How long one phase took.
#[derive(Debug, Deserialize)]
pub struct PhaseTime {
    pub name: String,
    pub seconds: f64,
}

/// The environment in which a package's phases run.
#[derive(Debug, Deserialize)]
pub struct BuildEnvironment {
    /// All of it, including what the worker inherited and what modules set.
    pub variables: Variables,
    /// What spkg and the recipes changed.
    pub changes: Changes,
}

/// A build, as far as it can be known while sources and dependencies may be missing.
#[derive(Debug, Deserialize)]
pub struct Description {
    pub build_system: String,
    pub phases: Vec<String>,
    /// Where the build tool runs: the sources, unless the builder names another folder.
    pub build_directory: Option<PathBuf>,
    /// The recipe's `cmake_args`, `configure_args`, `meson_args` or `qmake_args`.
    pub arguments: Option<Vec<String>>,
    /// What the build system puts before those.
    #[serde(default)]
    pub standard_arguments: Vec<String>,
    /// The changes of spkg and of all recipes.
    pub environment: Changes,
    /// Those of the package's own `setup_build_environment`.
    pub own_environment: Option<Changes>,
    /// Recipe code that failed, usually for want of an installed file. Its share is missing.
    pub unknown: Vec<Failure>,
}
