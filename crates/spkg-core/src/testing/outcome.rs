//! What a run of tests has found.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use spkg_python::build::TestStatus;
use spkg_spec::ConcreteSpec;

use super::suite::Suite;
use crate::junit::{Case, Verdict, report};
use crate::words::counted;
use crate::{Error, Result};

/// The outcome of one run.
#[derive(Debug)]
pub struct Tested {
    pub suite: Suite,
    /// In the suite's order. Those that a failure kept from starting are missing.
    pub specs: Vec<TestedSpec>,
}

/// The outcome of one package's tests.
#[derive(Debug)]
pub struct TestedSpec {
    pub spec: ConcreteSpec,
    pub status: TestStatus,
    /// Why tests failed, or why none ran.
    pub reasons: Vec<String>,
    pub time: Duration,
    /// Where this run begins in the log, which also keeps those of earlier ones.
    pub(super) log_start: u64,
}

impl Tested {
    /// A line that counts the specs by their status.
    pub fn summary(&self) -> String {
        summary(self.specs.iter().map(|it| it.status), "spec")
    }

    /// An error that names each failure and its log, if there is any.
    pub fn check(&self) -> Result<()> {
        let failed = self
            .specs
            .iter()
            .filter(|it| it.status == TestStatus::Failed);
        let describe = |failed: &TestedSpec| {
            let lines = failed.reasons.iter().filter_map(|it| it.lines().next());
            let lines = String::from_iter(lines.map(|line| format!("\n  {line}")));
            let log = self.suite.log_of(&failed.spec);
            format!(
                "\n{}:{lines}\n  The log is {}",
                failed.spec.label(),
                log.display()
            )
        };
        let failures: Vec<String> = failed.map(describe).collect();
        if failures.is_empty() {
            return Ok(());
        }
        let count = counted(failures.len(), "package");
        let reason = format!("the tests of {count} failed{}", failures.concat());
        let hint = format!(
            "`spkg test results -fl {}` prints the logs",
            self.suite.name()
        );
        Err(Error::refused(reason).hint(hint))
    }

    /// Writes a report under the name that Spack would give it. As in Spack's, each package is a
    /// JUnit suite with one case.
    pub fn write_junit(&self, file: Option<PathBuf>) -> Result<()> {
        let file = match file {
            Some(file) if file.extension().is_some() => file,
            Some(file) => file.with_extension("xml"),
            None => format!("test-{}.xml", self.suite.name().replace('/', "_")).into(),
        };
        let suites = self
            .specs
            .iter()
            .map(|it| (it.spec.name.as_str(), vec![self.case(it)]));
        Ok(spkg_host::write_atomic(file, report(suites))?)
    }

    fn case<'a>(&self, tested: &'a TestedSpec) -> Case<'a> {
        let details = tested.reasons.join("\n");
        let verdict = match tested.status {
            TestStatus::Passed => Verdict::Passed,
            TestStatus::Skipped | TestStatus::NoTests => Verdict::Skipped,
            TestStatus::Failed => {
                let message = details.lines().next().unwrap_or_default().to_owned();
                Verdict::Failed { message, details }
            }
        };
        Case {
            spec: &tested.spec,
            seconds: tested.time.as_secs_f64(),
            verdict,
            output: self
                .log_text(tested)
                .unwrap_or_else(|error| error.to_string()),
        }
    }

    /// What this run added to a package's log.
    pub fn log_text(&self, tested: &TestedSpec) -> io::Result<String> {
        let mut log = fs_err::File::open(self.suite.log_of(&tested.spec))?;
        let mut bytes = Vec::new();
        log.seek(SeekFrom::Start(tested.log_start))?;
        log.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// A ruled line such as `=== 1 failed, 2 passed of 3 specs ===`, which scripts know from Spack.
pub fn summary(statuses: impl IntoIterator<Item = TestStatus>, noun: &str) -> String {
    let statuses = Vec::from_iter(statuses);
    let counts = TestStatus::ALL.into_iter().filter_map(|status| {
        let count = statuses.iter().filter(|it| **it == status).count();
        (count > 0).then(|| format!("{count} {status}").to_lowercase())
    });
    let counts = Vec::from_iter(counts).join(", ");
    let counts = if counts.is_empty() { "0" } else { &counts };
    format!(
        "{:=^80}",
        format!(" {counts} of {} ", counted(statuses.len(), noun))
    )
}
