//! What a caller may say about an install.

use std::num::NonZeroUsize;

use spkg_build::{BuildOptions, CacheUse, Only, Request, Tests};
use spkg_spec::{ConcreteSpec, Spec};

use crate::concretize::{SolveOptions, Tested};
use crate::{Result, Workspace};

/// The default installs all of the active environment on this machine.
#[derive(Debug, Clone, Default)]
pub struct InstallOptions {
    /// In an environment these pick from the lockfile, and with none all of it is meant.
    pub specs: Vec<Spec>,
    /// Add the specs to the manifest, and install the whole environment.
    pub add: bool,
    pub lockfile: LockfileUse,
    /// Write nothing while planning. Such a plan is only for [`preview`](super::InstallPlan::preview).
    pub dry_run: bool,
    /// Its `tests` also says whose tests run.
    pub solve: SolveOptions,
    pub build: BuildOptions,
    pub only: Option<Only>,
    /// Install the roots again even if they are installed.
    pub overwrite: bool,
    /// Make empty files in place of building.
    pub fake: bool,
    pub root_cache: CacheUse,
    pub dependency_cache: CacheUse,
    /// Install the build dependencies of specs that are not built, too.
    pub include_build_dependencies: bool,
    /// Check no signature, whatever a mirror's `signed` says.
    pub unsigned: bool,
    /// In place of `config:build_jobs`.
    pub jobs: Option<NonZeroUsize>,
    /// In place of `config:concurrent_packages`.
    pub concurrent_packages: Option<usize>,
    /// Stop all builds when one fails.
    pub fail_fast: bool,
    pub venue: Venue,
}

/// What to do about an environment's lockfile.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LockfileUse {
    /// Solve the roots that it lacks.
    #[default]
    Complete,
    /// Solve every root again.
    Renew,
    /// Fail unless it matches the manifest.
    Require,
    /// Take it as it is.
    AsItIs,
    /// Solve the specs on their own, with only the environment's configuration.
    Ignore,
}

/// Where builds run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Venue {
    #[default]
    Here,
    /// Each in a Slurm job.
    Slurm {
        /// The `spkg` program that the jobs run.
        program: std::path::PathBuf,
        /// Return once the jobs are submitted.
        detach: bool,
    },
}

impl InstallOptions {
    /// The default, with `config:dirty` deciding whether builds keep the user's variables.
    pub fn as_configured(workspace: &Workspace) -> Result<Self> {
        let mut options = Self::default();
        options.build.dirty = workspace.config()?.settings()?.dirty;
        Ok(options)
    }

    pub(super) fn request(&self, roots: Vec<ConcreteSpec>, explicit: Vec<ConcreteSpec>) -> Request {
        Request {
            roots,
            explicit,
            only: self.only,
            overwrite: self.overwrite,
            tests: self.solve.tests.map(|tested| match tested {
                Tested::Root => Tests::Root,
                Tested::All => Tests::All,
            }),
            fake: self.fake,
            root_cache: self.root_cache,
            dependency_cache: self.dependency_cache,
            include_build_dependencies: self.include_build_dependencies,
            ..Request::default()
        }
    }
}
