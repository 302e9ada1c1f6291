//! A report for continuous integration, with a test case for each step.

use spkg_build::Outcome;
use spkg_spec::ConcreteSpec;

use super::outcome::{Installed, log_text};
use crate::junit::{Case, Verdict, report};

impl Installed {
    /// The steps as JUnit XML.
    pub fn to_junit(&self) -> String {
        report([("install", self.steps.iter().map(case).collect())])
    }
}

fn case((spec, outcome): &(ConcreteSpec, Outcome)) -> Case<'_> {
    let (seconds, verdict) = match outcome {
        Outcome::Installed { time, .. } => (time.as_secs_f64(), Verdict::Passed),
        Outcome::InstalledMeanwhile { .. } => (0.0, Verdict::Passed),
        Outcome::Failed(failure) => {
            let log = failure.log.as_ref();
            let lines = log.and_then(|log| log_text(log, false).ok());
            let (message, details) = (failure.error.to_string(), lines.unwrap_or_default());
            (0.0, Verdict::Failed { message, details })
        }
        _ => (0.0, Verdict::Skipped),
    };
    Case {
        spec,
        seconds,
        verdict,
        output: String::new(),
    }
}
