//! Keeps an eye on the clock for a solve, which has none of its own.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::anyhow;

/// When the first sign of life is due. Each later one waits twice as long.
const FIRST_REPORT_SECONDS: u64 = 2;

pub(super) struct Watch {
    started: Instant,
    timeout: Option<Duration>,
    next_report: AtomicU64,
}

impl Watch {
    pub(super) fn new(timeout: Option<Duration>) -> Self {
        Self {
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
            status!("Still concretizing after {} s", elapsed.as_secs());
        }
        self.timeout.is_some_and(|timeout| elapsed >= timeout)
    }

    pub(super) fn timed_out(&self) -> anyhow::Error {
        anyhow!(
            "the best graph was not found within {} s\nhint: raise `concretizer:timeout`, or set it to 0 for no limit",
            self.timeout.unwrap_or_default().as_secs()
        )
    }
}
