//! How a caller follows a fetch, and stops it.

use std::sync::atomic::{AtomicBool, Ordering};

/// Something that happened during a fetch. Addresses in it hold no credentials.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// A source is being looked for at this address.
    Trying(String),
    /// Bytes of the current download.
    Progress { done: u64, total: Option<u64> },
    /// Something went wrong and was worked around; worth a warning.
    Notice(String),
    /// This patch was applied.
    Patched(String),
}

/// Receives the events of a fetch. `()` ignores them; an `AtomicBool` is a cancel flag.
pub trait Observer {
    fn event(&self, _event: Event) {}

    /// Asked often; once true, the fetch ends with an error.
    fn cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

impl Observer for AtomicBool {
    fn cancelled(&self) -> bool {
        self.load(Ordering::Relaxed)
    }
}
