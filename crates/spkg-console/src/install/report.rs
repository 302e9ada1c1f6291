//! What went wrong, once everything has ended.

use spkg_build::{Error, Failure, Outcome};
use spkg_core::install::{Installed, log_text};
use spkg_core::{Result, hints_in};
use spkg_python::worker::WorkerError;
use spkg_spec::ConcreteSpec;

use crate::failure::{self, Exit};

/// Explains each failure, and fails if there is one.
pub(super) fn print(installed: &Installed, whole_logs: bool) -> Result<()> {
    let ends = &installed.steps;
    let queued = ends
        .iter()
        .filter(|it| matches!(it.1, Outcome::Submitted { .. }));
    if let count @ 1.. = queued.count() {
        status!(
            "Jobs in the queue: {count}. `spkg jobs` reports on them, and the same command follows them"
        );
    }
    for (spec, failure) in installed.failures() {
        errln!("");
        print_error(spec, failure);
        if let Some(log) = &failure.log {
            match log_text(log, whole_logs) {
                Ok(text) => errln!("{text}  The whole log is {}", log.display()),
                Err(error) => warning!("{error}"),
            }
        }
    }
    let is_stopped = |spec: &ConcreteSpec| {
        ends.iter()
            .any(|end| end.0 == *spec && matches!(end.1, Outcome::Stopped { .. }))
    };
    for (spec, outcome) in ends {
        match outcome {
            Outcome::Skipped(cause) if is_stopped(cause) => {
                status!("Skipped {}, since {} was stopped", spec.label(), cause.name)
            }
            Outcome::Skipped(cause) => {
                status!("Skipped {}, since {} failed", spec.label(), cause.name)
            }
            _ => {}
        }
    }
    let failed: Vec<&str> = installed
        .failures()
        .map(|(spec, _)| spec.name.as_str())
        .collect();
    if failed.is_empty() {
        return Ok(());
    }
    let cancelled = ends
        .iter()
        .filter(|(_, outcome)| matches!(outcome, Outcome::Cancelled));
    let cancelled: Vec<&str> = cancelled.map(|(spec, _)| spec.name.as_str()).collect();
    if !cancelled.is_empty() {
        status!("Cancelled {}", cancelled.join(", "));
    }
    let installed = ends
        .iter()
        .filter(|(_, outcome)| outcome.is_installed())
        .count();
    status!(
        "Installed {installed} of {}; failed: {}",
        ends.len(),
        failed.join(", ")
    );
    Err(Exit(1).into())
}

/// The same without the logs, for output that holds them already.
pub(super) fn print_briefly(installed: &Installed) -> Result<()> {
    installed
        .failures()
        .for_each(|(spec, failure)| print_error(spec, failure));
    installed
        .failures()
        .next()
        .map_or(Ok(()), |_| Err(Exit(1).into()))
}

fn print_error(spec: &ConcreteSpec, failure: &Failure) {
    let mut causes = failure::messages(&failure.error);
    if let (Some(code), Some(cause)) = (blamed_code(&failure.error), causes.first_mut()) {
        *cause = format!("{}\nat `{code}`", cause.trim_end_matches([':', ' ']));
    }
    causes.insert(0, format!("cannot install {}", spec.label()));
    failure::print_parts(causes, hints_in(&failure.error));
}

/// The line of a recipe that raised an exception. A command that failed explains itself in the log.
fn blamed_code(error: &Error) -> Option<&str> {
    let Error::Worker(WorkerError::Failed(raised)) = error else {
        return None;
    };
    let mut frames = raised.traceback.iter();
    let frame = frames
        .rfind(|it| Some(&it.file) == raised.file.as_ref() && Some(it.line) == raised.line)?;
    (raised.kind != "ProcessError" && !frame.text.is_empty()).then_some(frame.text.as_str())
}
