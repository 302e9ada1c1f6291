//! Runs the tests of several packages at once, each in a worker and a folder of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fs_err as fs;
use spkg_build::{BuildOptions, Builder, SourcesBySpec};
use spkg_host::Owned;
use spkg_host::parallel::map_in_order;
use spkg_python::build::{TestPart, TestStatus};
use spkg_recipe::LANGUAGES;
use spkg_shell::Variables;
use spkg_spec::{ConcreteSpec, Spec};
use spkg_store::State;

use super::available::{has_tests, virtuals};
use super::outcome::{Tested, TestedSpec, summary};
use super::suite::{Suite, append, matching};
use crate::installed::{Selector, specs_of};
use crate::{Error, Reporter, Result, Workspace};

/// What to test, and how.
#[derive(Debug, Clone, Default)]
pub struct TestOptions {
    /// Every installation that matches is tested. None stands for the active environment, or else
    /// for the whole store without its upstreams.
    pub specs: Vec<Spec>,
    /// A name for the suite.
    pub alias: Option<String>,
    /// Leave out what was installed only as a dependency.
    pub only_explicit: bool,
    /// Test externals too, and do not skip them.
    pub externals: bool,
    /// End a package's tests at the first part that fails.
    pub fail_fast: bool,
    /// Start no further package once one has failed.
    pub fail_first: bool,
    /// Keep the folders of tests that did not fail.
    pub keep_stage: bool,
    /// Keep the user's environment variables.
    pub dirty: bool,
    /// For each package.
    pub timeout: Option<Duration>,
    /// How many packages are tested at once. The default is as many as there are build jobs.
    pub at_once: Option<usize>,
}

/// Runs the tests, and reports each package as it ends. A test that fails is no error here.
pub fn run(workspace: &Workspace, options: &TestOptions) -> Result<Tested> {
    if let Some(alias) = &options.alias
        && matching(workspace, &[])?
            .iter()
            .any(|it| it.name() == *alias)
    {
        let hint = format!("choose another alias, or run `spkg test remove {alias}`");
        return Err(Error::refused(format!("there is a test suite `{alias}` already")).hint(hint));
    }
    let specs = select(workspace, options)?;
    let (jobs, build) = (workspace.default_jobs()?, build_options(options.dirty));
    let at_once = options.at_once.unwrap_or(jobs).min(specs.len()).max(1);
    let builder = builder(workspace, &build, (jobs / at_once).max(1))?;
    let (suite, taken) = Suite::start(workspace, specs, options.alias.clone())?;
    let reporter = workspace.reporter();
    reporter.status(format_args!("Spack test {}", suite.name()));
    let run = Run {
        builder: &builder,
        suite: &suite,
        folder: &taken.folder,
        options,
        reporter,
    };
    let is_stopped = AtomicBool::new(false);
    let test = |_: &mut (), spec: &ConcreteSpec| {
        let tested = (!is_stopped.load(Ordering::Relaxed)).then(|| run.test(spec))?;
        let stops = |it: &TestedSpec| options.fail_first && it.status == TestStatus::Failed;
        is_stopped.fetch_or(tested.as_ref().map_or(true, stops), Ordering::Relaxed);
        Some(tested)
    };
    let tested = map_in_order(&suite.specs, at_once, || (), test);
    let specs = tested.into_iter().flatten().collect::<Result<_>>()?;
    Ok(Tested { suite, specs })
}

/// The variables that the tests of `spec` run with. `dirty` keeps all of the user's own.
pub fn variables(workspace: &Workspace, spec: &ConcreteSpec, dirty: bool) -> Result<Variables> {
    let options = build_options(dirty);
    Ok(builder(workspace, &options, workspace.default_jobs()?)?.test_environment(spec)?)
}

fn build_options(dirty: bool) -> BuildOptions {
    BuildOptions {
        dirty,
        ..BuildOptions::default()
    }
}

/// Tests come from today's recipes, so that one which is added or mended needs no new build.
fn builder<'a>(
    workspace: &'a Workspace,
    options: &'a BuildOptions,
    jobs: usize,
) -> Result<Builder<'a>> {
    workspace.builder(
        options,
        workspace.recipes()?.into(),
        SourcesBySpec::default(),
        jobs,
    )
}

fn select(workspace: &Workspace, options: &TestOptions) -> Result<Vec<ConcreteSpec>> {
    let is_everything = options.specs.is_empty() && workspace.environment()?.is_none();
    let selector = Selector::new(workspace)?.accepting(|install| {
        install.state == State::Installed
            && (install.explicit || !options.only_explicit)
            && !(is_everything && install.upstream.is_some())
    });
    for query in &options.specs {
        if let Err(error) = selector.some(query) {
            workspace.reporter().warn_of("not tested", error);
        }
    }
    Ok(specs_of(selector.any(&options.specs)?))
}

struct Run<'a> {
    builder: &'a Builder<'a>,
    suite: &'a Suite,
    folder: &'a Owned,
    options: &'a TestOptions,
    reporter: &'a dyn Reporter,
}

/// What became of the attempt to run a package's tests.
enum Attempt {
    Skipped(&'static str),
    Ran(Vec<TestPart>),
}

impl Run<'_> {
    /// An error means that the result cannot be recorded.
    fn test(&self, spec: &ConcreteSpec) -> Result<TestedSpec> {
        let (id, log, started) = (Suite::id_of(spec), self.suite.log_of(spec), Instant::now());
        let log_start = log.metadata().map_or(0, |found| found.len());
        append(&log, &format!("==> Testing package {id}\n"))?;
        let work = self.folder.part(&id)?;
        let attempt = self.attempt(spec, &work);
        let (status, reasons, ending) = match &attempt {
            Ok(Attempt::Ran(parts)) => (overall(parts), failures(parts), closing(&id, parts)),
            Ok(Attempt::Skipped(why)) => {
                let ending = format!("==> Skipped, since {why}\n");
                (TestStatus::Skipped, vec![why.to_string()], ending)
            }
            Err(error) => {
                let ending = format!("Test failure: {error:#}\n");
                (TestStatus::Failed, vec![format!("{error:#}")], ending)
            }
        };
        append(&log, &ending)?;
        let has_run = matches!(&attempt, Ok(Attempt::Ran(parts)) if !parts.is_empty());
        self.suite.record(spec, status, has_run)?;
        if status != TestStatus::Failed
            && !self.options.keep_stage
            && let Err(error) = work.remove()
        {
            self.reporter.warn_of("kept the folder of the tests", error);
        }
        self.reporter.status(match attempt {
            Ok(Attempt::Skipped(why)) => format!("{id} {status}, since {why}"),
            _ => format!("{id} {status}"),
        });
        Ok(TestedSpec {
            spec: spec.clone(),
            status,
            reasons,
            time: started.elapsed(),
            log_start,
        })
    }

    fn attempt(&self, spec: &ConcreteSpec, work: &Owned) -> Result<Attempt> {
        let recipes = self.builder.recipes.current;
        if spec.is_external() && !self.options.externals {
            return Ok(Attempt::Skipped("it is external"));
        }
        if !recipes.contains(&spec.name) {
            return Ok(Attempt::Skipped("no repository has its recipe"));
        }
        if !has_tests(recipes, spec)? {
            return Ok(Attempt::Ran(Vec::new()));
        }
        let has_compiler = LANGUAGES.iter().any(|it| spec.find(it).is_some());
        if recipes.about(spec)?.tests_need_compiler && !has_compiler {
            return Ok(Attempt::Skipped(
                "its tests need a compiler, and it has none",
            ));
        }
        for tool in self.builder.missing_test_tools(spec)? {
            let (spec, tool) = (spec.label(), tool.label());
            self.reporter.warn(format_args!(
                "{spec} is tested without {tool}, which is not installed"
            ));
        }
        work.remove()?;
        fs::create_dir(work.path())?;
        self.keep_recipes(spec)?;
        let options = spkg_build::TestOptions {
            suite: self.suite.folder(),
            folder: work.path(),
            log: &self.suite.log_of(spec),
            fail_fast: self.options.fail_fast,
            timeout: self.options.timeout,
        };
        Ok(Attempt::Ran(self.builder.test(spec, options)?))
    }

    /// Copies the recipes whose tests are run, since they may have changed when someone asks why.
    fn keep_recipes(&self, spec: &ConcreteSpec) -> Result<()> {
        let recipes = self.builder.recipes.current;
        let virtuals = virtuals(recipes, spec)?;
        let of_virtuals = virtuals
            .iter()
            .filter_map(|name| Some((name, recipes.repository_of(name)?.recipe_file(name))));
        let own = recipes.of_node(spec)?.files.first().cloned();
        for (name, file) in of_virtuals.chain(own.map(|file| (&spec.name, file))) {
            let copy = self
                .suite
                .folder()
                .join("repo")
                .join(name)
                .join("package.py");
            spkg_host::write_cache(copy, fs::read(file)?)?;
        }
        Ok(())
    }
}

fn overall(parts: &[TestPart]) -> TestStatus {
    let is_found = |status: &TestStatus| parts.iter().any(|part| part.status == *status);
    let by_weight = [TestStatus::Failed, TestStatus::Passed, TestStatus::Skipped];
    by_weight
        .into_iter()
        .find(is_found)
        .unwrap_or(TestStatus::NoTests)
}

/// A part that failed only through one inside it has no reason of its own.
fn failures(parts: &[TestPart]) -> Vec<String> {
    let failed = parts
        .iter()
        .filter(|it| it.status == TestStatus::Failed && !it.reason.is_empty());
    failed
        .map(|it| format!("{}: {}", it.name, it.reason))
        .collect()
}

/// The end of a log, in the form that Spack's reporters look for.
fn closing(id: &str, parts: &[TestPart]) -> String {
    if parts.is_empty() {
        return "==> No tests to run\n".to_owned();
    }
    let lines = parts
        .iter()
        .map(|it| format!("{} .. {}\n", it.name, it.status));
    format!(
        "==> Completed testing\n{:=^80}\n{}{}\n",
        format!(" SUMMARY: {id} "),
        String::from_iter(lines),
        summary(parts.iter().map(|it| it.status), "part")
    )
}
