//! Bounds on input, far above real use, so that a runaway file is refused quickly.

/// The size of a YAML file, in bytes.
pub const FILE_SIZE: u64 = 16 << 20;

/// How deeply lists, mappings and the brackets of a condition nest.
pub const NESTING: usize = 64;

/// How many values the anchors and aliases of one file may copy.
pub const ALIAS_VALUES: usize = 500_000;

/// Towards [`ALIAS_VALUES`], a long text counts once more for each stretch of this many bytes.
pub(crate) const BYTES_OF_A_VALUE: usize = 64;
