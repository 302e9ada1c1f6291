//! Running recipe code under a guard.

use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use fs_err as fs;
use nix::sys::signal::Signal;
use spkg_python::build::{BuildJob, BuildSettings, KeepWerror, Prefixes, Stage as Folders};
use spkg_python::worker::{Worker, WorkerError};
use spkg_recipe::Recipes;
use spkg_shell::Variables;
use spkg_spec::{ConcreteSpec, DepTypes, Order};

use super::Builder;
use crate::finish::shebang::Sbang;
use crate::guard::{self, Guards};
use crate::{Error, Result, environment};

/// How to start a worker.
pub(super) struct Launch<'a> {
    pub(super) recipes: &'a Recipes,
    pub(super) variables: Variables,
    /// Where to append its output, which is otherwise discarded.
    pub(super) log: Option<PathBuf>,
    /// Locks and pipes that it keeps open.
    pub(super) inherited: Vec<BorrowedFd<'a>>,
    pub(super) guards: &'a Guards,
}

/// All that a recipe's code may know of where it is built.
pub(super) struct Site<'a> {
    pub(super) recipes: &'a Recipes,
    spec: &'a ConcreteSpec,
    pub(super) prefixes: Prefixes,
    folders: Folders,
    settings: BuildSettings,
    run_tests: bool,
}

impl<'a> Site<'a> {
    pub(super) fn new(
        builder: &'a Builder,
        spec: &'a ConcreteSpec,
        folders: Folders,
        run_tests: bool,
    ) -> Result<Self> {
        let (store, settings) = (builder.store, builder.settings);
        let installs = store.installs()?;
        let mut prefixes = Prefixes::new();
        for node in spec.traverse(Order::Pre, DepTypes::ALL) {
            prefixes.insert(node.dag_hash().into(), installs.prefix(node)?);
        }
        // Whatever an upstream has, a recipe is never given its prefix to fill.
        if !spec.is_external() {
            prefixes.insert(spec.dag_hash().into(), installs.destination(spec)?);
        }
        let upstreams = store.settings().upstreams.iter().cloned();
        let settings = BuildSettings {
            jobs: builder.jobs,
            stage_root: builder.stages.root().to_owned(),
            store_roots: [store.root().to_owned()]
                .into_iter()
                .chain(upstreams)
                .collect(),
            sbang: Sbang::of(store).path().to_owned(),
            license_dir: settings.license_dir.clone(),
            keep_werror: match settings.keep_werror {
                spkg_config::KeepWerror::All => KeepWerror::All,
                spkg_config::KeepWerror::Specific => KeepWerror::Specific,
                spkg_config::KeepWerror::None => KeepWerror::None,
            },
            runpath: settings.shared_linking.runpath,
            ccache: settings.ccache,
        };
        Ok(Self {
            recipes: builder.recipes.of(spec),
            spec,
            prefixes,
            folders,
            settings,
            run_tests,
        })
    }

    /// A job that runs every phase, without the `patch` method.
    pub(super) fn job(&self) -> BuildJob<'_> {
        BuildJob {
            recipes: self.recipes,
            spec: self.spec,
            prefixes: &self.prefixes,
            stage: &self.folders,
            settings: &self.settings,
            run_tests: self.run_tests,
            patch: false,
            stop_before: None,
            stop_after: None,
        }
    }
}

impl Builder<'_> {
    /// What a worker starts with: the user's variables, cleaned, and the modules of externals.
    pub(super) fn environment_for(&self, inputs: &[&ConcreteSpec]) -> Result<Variables> {
        environment::with_modules(self.templates.variables().clone(), inputs)
    }

    /// Puts a question to recipe code that builds nothing.
    pub(super) fn ask<T>(
        &self,
        recipes: &Recipes,
        variables: Variables,
        work: impl FnOnce(&mut Worker) -> Result<T, WorkerError>,
    ) -> Result<T> {
        let guards = Guards::default();
        let launch = Launch {
            recipes,
            variables,
            log: None,
            inherited: Vec::new(),
            guards: &guards,
        };
        self.in_worker(launch, work)
    }

    /// When this returns, neither the worker nor anything that it started is running.
    pub(super) fn in_worker<T>(
        &self,
        launch: Launch,
        work: impl FnOnce(&mut Worker) -> Result<T, WorkerError>,
    ) -> Result<T> {
        let log = launch.log.unwrap_or_else(|| "/dev/null".into());
        let log = fs::OpenOptions::new().create(true).append(true).open(log)?;
        let (mut worker, leash) = self.templates.fork(
            launch.recipes,
            &launch.variables,
            log.as_fd(),
            &launch.inherited,
        )?;
        let guard = worker.id();
        // The worker ends in here, so that one which a recipe keeps from ending can be stopped.
        let result = launch.guards.watching(&leash, move || work(&mut worker));
        if !matches!(result, Ok(_) | Err(WorkerError::Failed(_))) {
            guard::kill_session(guard)?;
        }
        result.map_err(|error| match error {
            WorkerError::Died(status) if let Some(signal) = fatal_signal(status) => {
                Error::Killed(signal.to_string())
            }
            error => error.into(),
        })
    }
}

/// The signal that ended a guard or its worker.
fn fatal_signal(status: ExitStatus) -> Option<Signal> {
    let number = status.signal().or(status.code().map(|code| code - 128))?;
    Signal::try_from(number).ok()
}
