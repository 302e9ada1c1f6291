//! Ways to judge the concretizer that do not depend on how it works.
//!
//! - [`check`] says whether a graph obeys Spack's rules, and what it costs.
//! - [`scenario`] is a small repository with a request, read from a file or made at random.
//! - [`exhaustive`] finds the best graph of a scenario by trying every one.

pub mod check;
pub mod exhaustive;
pub mod scenario;
pub mod settings;
