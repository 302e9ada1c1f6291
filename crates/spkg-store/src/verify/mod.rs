//! Checks that an installed prefix is as it should be.

mod libraries;
pub(crate) mod manifest;

pub use libraries::{Unresolved, check_libraries};
pub use manifest::{Difference, Differences, check_file, check_prefix};
