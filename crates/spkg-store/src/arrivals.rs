//! Records the packages that finish at about the same time with one write of the database.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use spkg_spec::ConcreteSpec;

use crate::{Result, Store};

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
    fn waiting(&self) -> MutexGuard<'_, Vec<Arrival>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    /// Returns once the database has `arrival`, whichever thread has written it.
    pub(crate) fn record_arrival(&self, arrival: Arrival) -> Result<()> {
        let spec = arrival.spec.clone();
        self.arrivals().waiting().push(arrival);
        self.record_waiting(&spec).inspect_err(|_| {
            // The others stay, for their own threads to try.
            self.arrivals().waiting().retain(|it| it.spec != spec);
        })
    }

    fn record_waiting(&self, own: &ConcreteSpec) -> Result<()> {
        let mut transaction = self.transaction()?;
        let batch = self.arrivals().waiting().clone();
        let is_in_batch = |spec: &ConcreteSpec| batch.iter().any(|it| it.spec == *spec);
        if is_in_batch(own) {
            for arrival in &batch {
                transaction.add(&arrival.spec, Some(&arrival.prefix), arrival.explicit)?;
            }
            transaction.commit()?;
            (self.arrivals().waiting()).retain(|it| !is_in_batch(&it.spec));
        }
        Ok(())
    }
}
