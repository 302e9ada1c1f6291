//! Bounds on input, far above real use, so that a runaway file is refused quickly.

pub use spkg_yaml::limits::*;

/// How long a chain of includes is.
pub const INCLUDE_DEPTH: usize = 32;

/// How many scopes there are, with all that they include.
pub const SCOPES: usize = 2_000;

/// How many specs a matrix or a list of specs expands to.
pub const SPECS: usize = 100_000;
