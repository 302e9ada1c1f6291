//! Keeps an eye on the clock for a solve, which has none of its own.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::{Error, Reporter};

/// When the first sign of life is due. Each later one waits twice as long.
const FIRST_REPORT_SECONDS: u64 = 2;

pub(super) struct Watch<'a> {
    reporter: &'a dyn Reporter,
    started: Instant,
    timeout: Option<Duration>,
    next_report: AtomicU64,
}

impl<'a> Watch<'a> {
    pub(super) fn new(timeout: Option<Duration>, reporter: &'a dyn Reporter) -> Self {
        Self {
            reporter,
            started: Instant::now(),
            timeout,
            next_report: AtomicU64::new(FIRST_REPORT_SECONDS),
        }
    }

    pub(super) fn should_stop(&self) -> bool {
        let elapsed = self.started.elapsed();
        let postpone = |due| (elapsed.as_secs() >= due).then_some(2 * elapsed.as_secs());
        if self
            .next_report
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, postpone)
            .is_ok()
        {
            self.reporter.status(format_args!(
                "Still concretizing after {} s",
                elapsed.as_secs()
            ));
        }
        self.timeout.is_some_and(|timeout| elapsed >= timeout)
    }

    pub(super) fn timed_out(&self) -> Error {
        let seconds = self.timeout.unwrap_or_default().as_secs();
        Error::refused(format!("the best graph was not found within {seconds} s"))
            .hint("raise `concretizer:timeout`, or set it to 0 for no limit")
    }
}
