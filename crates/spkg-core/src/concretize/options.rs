//! What a caller may say about a solve.

use std::num::NonZeroUsize;

/// How a solve departs from the configuration.
#[derive(Debug, Clone, Default)]
pub struct SolveOptions {
    /// In place of `concretizer:reuse`.
    pub reuse: Option<ReusePolicy>,
    /// Allow deprecated versions, whatever `config:deprecated` says.
    pub deprecated: bool,
    /// Whose test dependencies to include.
    pub tests: Option<Tested>,
    /// How many roots to solve at once, if not one for each core.
    pub threads: Option<NonZeroUsize>,
}

/// Which nodes may be taken from what is installed or cached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReusePolicy {
    Nothing,
    Dependencies,
    Everything,
}

/// The packages whose tests will run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tested {
    Root,
    All,
}
