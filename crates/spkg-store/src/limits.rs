//! How long the paths of a store may be.

/// The length of a root that is padded as far as possible: Linux's longest path, less room for
/// the paths inside the store.
pub const LONGEST_PADDED_ROOT: usize = 4096 - 300;
