//! Looking into binary caches, and looking after them. [`crate::push`] fills them.

mod lookup;
mod upkeep;

pub use lookup::{Lacking, audit, download, lacking, matching, save_spec_files};
pub use upkeep::{PrunePlan, Synced, migrate, plan_pruning, sync};
