//! Looking into binary caches, and looking after them. [`crate::push`] fills them.

mod lookup;
mod sync;
mod upkeep;

pub use lookup::{Lacking, audit, download, lacking, matching, save_spec_files};
pub(crate) use sync::copy_list;
pub use sync::{Synced, sync, sync_listed};
pub use upkeep::{PrunePlan, migrate, plan_pruning};
