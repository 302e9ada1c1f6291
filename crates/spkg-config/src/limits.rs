//! Bounds on input, far above real use, so that a runaway file is refused quickly.

/// The size of a YAML file, in bytes.
pub const FILE_SIZE: u64 = 16 << 20;

/// How deeply lists, mappings and the brackets of a condition nest.
pub const NESTING: usize = 64;

/// How many values the anchors and aliases of one file may copy.
pub const ALIAS_VALUES: usize = 500_000;

/// How long a chain of includes is.
pub const INCLUDE_DEPTH: usize = 32;

/// How many scopes there are, with all that they include.
pub const SCOPES: usize = 2_000;

/// How many specs a matrix or a list of specs expands to.
pub const SPECS: usize = 100_000;
