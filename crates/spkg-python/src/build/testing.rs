//! The jobs that test an installation with its recipe's `test_*` methods.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{BuildEnvironment, BuildJob};
use crate::worker::{Worker, WorkerError};

/// The direct dependencies, by hash, that tests get beyond what the package needs to run.
#[derive(Debug, Default, Serialize)]
pub struct TestTools<'a> {
    /// Those of the type `test`.
    pub helpers: Vec<&'a str>,
    /// The compilers and their wrapper.
    pub compilers: Vec<&'a str>,
}

/// How one package's tests are run.
#[derive(Debug, Serialize)]
pub struct TestRun<'a> {
    pub tools: TestTools<'a>,
    /// The folder of the whole suite.
    pub suite: &'a Path,
    /// The folder in which this package's tests work. It must exist.
    pub folder: &'a Path,
    /// Whether to stop at the first part that fails.
    pub fail_fast: bool,
}

/// A `test_*` method, or a `test_part` block inside one.
#[derive(Debug, Clone, Deserialize)]
pub struct TestPart {
    /// Such as `Zlib::test_compress`.
    pub name: String,
    pub status: TestStatus,
    /// Why it failed or was skipped. It may be empty.
    pub reason: String,
}

/// How a part ended, or all the tests of a package. The numbers are those of Spack's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TestStatus {
    NoTests = -1,
    Skipped = 0,
    Failed = 1,
    Passed = 2,
}

impl TestStatus {
    pub const ALL: [Self; 4] = [Self::Failed, Self::Passed, Self::Skipped, Self::NoTests];
}

impl fmt::Display for TestStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoTests => "NO_TESTS",
            Self::Skipped => "SKIPPED",
            Self::Failed => "FAILED",
            Self::Passed => "PASSED",
        })
    }
}

impl BuildJob<'_> {
    /// Runs the tests of the package and of the virtuals that it provides, and returns their parts
    /// in the order in which they ended. The worker is of no use afterwards.
    pub fn test(&self, worker: &mut Worker, run: &TestRun) -> Result<Vec<TestPart>, WorkerError> {
        let arguments = serde_json::to_value(run)?;
        self.run_with(worker, "testing:run", arguments, &mut |_| ())
    }

    /// The environment that those tests would run in.
    pub fn test_environment(
        &self,
        worker: &mut Worker,
        tools: &TestTools,
    ) -> Result<BuildEnvironment, WorkerError> {
        let arguments = json!({ "tools": tools });
        self.run_with(worker, "testing:environment", arguments, &mut |_| ())
    }
}
