//! Looking after a cache that has been filled.

mod audit;
mod migrate;
mod prune;
mod sync;

pub use audit::{Audit, Depth};
pub use migrate::Migrated;
pub use prune::Pruning;
