//! The packages that finish at about the same time, and are recorded with one write of the database.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use spkg_spec::ConcreteSpec;

/// A finished prefix, whose lock and note its thread keeps until it is recorded.
#[derive(Clone, Debug)]
pub(crate) struct Arrival {
    pub(crate) spec: ConcreteSpec,
    pub(crate) prefix: PathBuf,
    pub(crate) explicit: bool,
}

/// The arrivals whose threads wait for the database.
#[derive(Debug, Default)]
pub(crate) struct Arrivals(Mutex<Vec<Arrival>>);

impl Arrivals {
    pub(crate) fn waiting(&self) -> MutexGuard<'_, Vec<Arrival>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
