//! Ways to judge the concretizer that do not depend on how it works.
//!
//! - [`check`] says whether a graph obeys Spack's rules, and what it costs.
//! - [`scenario`] is a small repository with a request, and [`random`] makes one from a seed.
//! - [`exhaustive`] finds the best graph of a scenario by trying every one.
//! - [`world`] makes a scenario ready for the solver and the checker.
//! - [`trial`] compares the solver with that search, and with itself on related scenarios.

pub mod check;
pub mod exhaustive;
pub mod random;
mod relations;
pub mod scenario;
pub mod settings;
pub mod trial;
pub mod world;
