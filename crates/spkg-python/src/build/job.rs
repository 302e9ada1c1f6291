//! The jobs that concern one package's build.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use spkg_spec::ConcreteSpec;

use super::{BuildEnvironment, BuildSettings, Built, Description, Prefixes, Stage};
use crate::services::{Catalog, SpecServices};
use crate::worker::{Services, Worker, WorkerError};

/// The phase that a job reports just before it runs a recipe's `patch` method.
pub const PATCH_METHOD: &str = "patch()";

/// One package to build.
#[derive(Clone, Copy)]
pub struct BuildJob<'a> {
    pub recipes: &'a dyn Catalog,
    pub spec: &'a ConcreteSpec,
    /// Of the package itself and of every node below it.
    pub prefixes: &'a Prefixes,
    pub stage: &'a Stage,
    pub settings: &'a BuildSettings,
    /// Whether the recipe's build-time and install-time tests run.
    pub run_tests: bool,
    /// Whether [`Self::install`] begins with the recipe's `patch` method.
    pub patch: bool,
    /// The first phase to leave out.
    pub stop_before: Option<&'a str>,
    /// The last phase to run.
    pub stop_after: Option<&'a str>,
}

impl<'a> BuildJob<'a> {
    /// A whole build without tests.
    pub fn new(
        recipes: &'a dyn Catalog,
        spec: &'a ConcreteSpec,
        prefixes: &'a Prefixes,
        stage: &'a Stage,
        settings: &'a BuildSettings,
    ) -> Self {
        Self {
            recipes,
            spec,
            prefixes,
            stage,
            settings,
            run_tests: false,
            patch: true,
            stop_before: None,
            stop_after: None,
        }
    }

    /// Runs the phases, and calls `on_phase` as each begins. The worker is of no use afterwards.
    ///
    /// The prefix must exist. `spack-build-env.txt`, with only the variables that were changed, and
    /// `spack-configure-args.txt` are left in the stage; the recipe's `archive_files` and licence
    /// links in the prefix.
    pub fn install(
        &self,
        worker: &mut Worker,
        mut on_phase: impl FnMut(&str),
    ) -> Result<Built, WorkerError> {
        self.run(worker, "install", &mut on_phase)
    }

    /// Has [`Self::install`] enter a sandbox once it has set up its environment. The worker must
    /// have inherited the Landlock `ruleset`, and `pool` is the path of the jobserver's pipe.
    ///
    /// Returns the folders that the worker itself reads. The rules can still be given those.
    pub fn confine(
        &self,
        worker: &mut Worker,
        ruleset: BorrowedFd,
        pool: &Path,
    ) -> Result<Vec<PathBuf>, WorkerError> {
        let arguments = json!({ "ruleset": ruleset.as_raw_fd(), "pool": pool.to_string_lossy() });
        let mut services = SpecServices::new(self.recipes, [self.spec], None);
        worker.run("spkg_worker.sandbox:prepare", &arguments, &mut services)
    }

    /// Runs only the recipe's `patch` method, if one applies.
    pub fn run_patch_method(
        &self,
        worker: &mut Worker,
        mut on_phase: impl FnMut(&str),
    ) -> Result<(), WorkerError> {
        self.run(worker, "patch", &mut on_phase)
    }

    /// The environment that the phases would run in. Dependencies must be installed.
    pub fn environment(&self, worker: &mut Worker) -> Result<BuildEnvironment, WorkerError> {
        self.run(worker, "environment", &mut |_| ())
    }

    /// What the build would do. No folder need exist, and one worker can describe many builds.
    pub fn describe(&self, worker: &mut Worker) -> Result<Description, WorkerError> {
        self.run(worker, "describe", &mut |_| ())
    }

    /// The answer of the recipe's `detect_dev_src_change`, which by default is `differs`.
    pub fn is_edited(&self, worker: &mut Worker, differs: bool) -> Result<bool, WorkerError> {
        self.run_with(
            worker,
            "build:is_edited",
            json!({ "differs": differs }),
            &mut |_| (),
        )
    }

    fn run<T: DeserializeOwned>(
        &self,
        worker: &mut Worker,
        function: &str,
        on_phase: &mut dyn FnMut(&str),
    ) -> Result<T, WorkerError> {
        self.run_with(worker, &format!("build:{function}"), json!({}), on_phase)
    }

    /// `function` is `module:name`, of a module in `spkg_worker`.
    pub(super) fn run_with<T: DeserializeOwned>(
        &self,
        worker: &mut Worker,
        function: &str,
        mut arguments: Value,
        on_phase: &mut dyn FnMut(&str),
    ) -> Result<T, WorkerError> {
        arguments["job"] = json!({
            "hash": self.spec.dag_hash(),
            "stage": serde_json::to_value(self.stage)?,
            "settings": serde_json::to_value(self.settings)?,
            "run_tests": self.run_tests,
            "patch": self.patch,
            "stop_before": self.stop_before,
            "stop_after": self.stop_after,
        });
        let mut services = BuildServices {
            specs: SpecServices::new(self.recipes, [self.spec], Some(self.prefixes)),
            on_phase,
        };
        let name = format!("spkg_worker.{function}");
        worker.run(&name, &arguments, &mut services)
    }
}

struct BuildServices<'a> {
    specs: SpecServices<'a>,
    on_phase: &'a mut dyn FnMut(&str),
}

impl Services for BuildServices<'_> {
    fn answer(&mut self, question: &str, arguments: Value) -> Result<Value, String> {
        if question != "phase" {
            return self.specs.answer(question, arguments);
        }
        (self.on_phase)(arguments["name"].as_str().unwrap_or_default());
        Ok(Value::Null)
    }
}
