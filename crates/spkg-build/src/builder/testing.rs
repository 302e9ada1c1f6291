//! Runs the stand-alone tests of one installed package.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use spkg_python::build::{TestPart, TestRun, TestTools};
use spkg_recipe::LANGUAGES;
use spkg_shell::Variables;
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Order, traverse};

use super::Builder;
use super::worker::{Launch, Site};
use crate::guard::Guards;
use crate::plan::{WRAPPER_PACKAGE, inputs};
use crate::{Error, Result};

/// Where and how one package's tests run.
#[derive(Debug, Clone, Copy)]
pub struct TestOptions<'a> {
    /// The folder of the whole suite.
    pub suite: &'a Path,
    /// The folder in which the tests work. It must exist.
    pub folder: &'a Path,
    /// The file to which their output is added.
    pub log: &'a Path,
    /// Whether to stop at the first part that fails.
    pub fail_fast: bool,
    /// How long all of them together may take.
    pub timeout: Option<Duration>,
}

/// What the worker for a package's tests is given.
struct Setting<'a> {
    site: Site<'a>,
    tools: TestTools<'a>,
    variables: Variables,
}

impl Builder<'_> {
    /// Returns the parts that ran. An error means that the tests could not run to their end.
    pub fn test(&self, spec: &ConcreteSpec, options: TestOptions) -> Result<Vec<TestPart>> {
        let (setting, guards) = (self.setting_for_tests(spec)?, Guards::default());
        let run = TestRun {
            tools: setting.tools,
            suite: options.suite,
            folder: options.folder,
            fail_fast: options.fail_fast,
        };
        let launch = Launch {
            recipes: setting.site.recipes,
            variables: setting.variables,
            log: Some(options.log.to_owned()),
            inherited: Vec::new(),
            guards: &guards,
        };
        let test = || self.in_worker(launch, |worker| setting.site.job().test(worker, &run));
        match options.timeout {
            Some(limit) => within(limit, &guards, test),
            None => test(),
        }
    }

    /// The variables with which the spec's tests would run.
    pub fn test_environment(&self, spec: &ConcreteSpec) -> Result<Variables> {
        let setting = self.setting_for_tests(spec)?;
        let found = self.ask(setting.site.recipes, setting.variables, |worker| {
            setting.site.job().test_environment(worker, &setting.tools)
        })?;
        Ok(found.variables)
    }

    /// The test dependencies and compilers that the spec's tests should have, and must do without
    /// because they are not installed.
    pub fn missing_test_tools<'s>(&self, spec: &'s ConcreteSpec) -> Result<Vec<&'s ConcreteSpec>> {
        let wanted = self.test_tools(spec)?.concat();
        self.absent(wanted)
    }

    /// The spec's test dependencies, and its compilers with their wrapper if the tests need those.
    fn test_tools<'s>(&self, spec: &'s ConcreteSpec) -> Result<[Vec<&'s ConcreteSpec>; 2]> {
        let compiles = self.recipes.of(spec).about(spec)?.tests_need_compiler;
        let is_compiler = |edge: &&Dependency| {
            edge.spec.name == WRAPPER_PACKAGE || LANGUAGES.iter().any(|it| edge.provides(it))
        };
        let compilers = spec.dependencies.iter().filter(is_compiler);
        let helpers = spec.dependencies_of(DepTypes::TEST);
        Ok([
            helpers.map(|edge| &edge.spec).collect(),
            compilers.filter(|_| compiles).map(|it| &it.spec).collect(),
        ])
    }

    fn absent<'s>(&self, mut specs: Vec<&'s ConcreteSpec>) -> Result<Vec<&'s ConcreteSpec>> {
        let installs = self.store.installs()?;
        specs.retain(|spec| !spec.is_external() && !installs.is_installed(spec.dag_hash()));
        Ok(specs)
    }

    fn setting_for_tests<'s>(&'s self, spec: &'s ConcreteSpec) -> Result<Setting<'s>> {
        let missing = self.absent(inputs(spec, DepTypes::LINK_RUN))?;
        if !missing.is_empty() {
            let labels = missing.iter().map(|spec| spec.label());
            return Err(Error::MissingDependencies(labels.collect()));
        }
        let [mut helpers, mut compilers] = self.test_tools(spec)?;
        let missing = self.missing_test_tools(spec)?;
        helpers.retain(|helper| !missing.contains(helper));
        // A wrapper is of no use without its compiler, nor the reverse.
        if compilers.iter().any(|compiler| missing.contains(compiler)) {
            compilers.clear();
        }
        let used = helpers.iter().chain(&compilers).copied().chain([spec]);
        let variables = self.environment_for(&traverse(used, Order::Post, DepTypes::LINK_RUN))?;

        let folders = self.folders(spec, &self.stages.path_of(spec)?);
        let mut site = Site::new(self, spec, folders, true)?;
        // Unlike a build, a test may be about a prefix in an upstream.
        let prefix = self.store.installs()?.prefix(spec)?;
        site.prefixes.insert(spec.dag_hash().into(), prefix);
        let hashes = |specs: Vec<&'s ConcreteSpec>| specs.iter().map(|it| it.dag_hash()).collect();
        let tools = TestTools {
            helpers: hashes(helpers),
            compilers: hashes(compilers),
        };
        Ok(Setting {
            site,
            tools,
            variables,
        })
    }
}

/// Runs `work`, and stops its guards if it takes longer than `limit`.
fn within<T>(limit: Duration, guards: &Guards, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (working, ended) = mpsc::channel::<()>();
    let result = thread::scope(|scope| {
        scope.spawn(move || {
            if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                guards.stop();
            }
        });
        let _working = working;
        work()
    });
    result.map_err(|error| match guards.are_stopped() {
        true => Error::TestsTimedOut(limit.as_secs()),
        false => error,
    })
}
