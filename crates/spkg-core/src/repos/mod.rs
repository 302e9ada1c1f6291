//! Adding, listing, removing and updating the repositories that recipes come from.

mod change;
mod entry;
mod list;

pub use change::{Removed, Updated, add, remove, set, update};
pub use entry::Wanted;
pub use list::{Listed, State, list, names};
