//! Bounds on input, far above real use, so that a runaway file is refused quickly.

/// The size of a YAML file, in bytes.
pub const FILE_SIZE: u64 = 16 << 20;

/// How deeply lists, mappings and the brackets of a condition nest.
pub const NESTING: usize = 64;

/// How many values the anchors and aliases of one file may copy.
pub const ALIAS_VALUES: usize = 500_000;
