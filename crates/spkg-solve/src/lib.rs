//! The concretizer: from a request to the best graph, or to the reason there is none.
//!
//! A solve is a function of a [`Problem`] and the requested specs. It reads no file and no clock,
//! and starts no process: whatever needs those comes in through [`Catalog`] and [`Reusable`].
//!
//! `encode` states Spack's rules as clauses, only as far as candidate graphs run into them. `sat`
//! finds the optimum of the [`Criterion`]s with PubGrub, and `explain` words a contradiction.

mod criteria;
mod encode;
mod error;
mod explain;
mod externals;
mod problem;
mod refusal;
mod rocm;
mod sat;
mod solution;
mod solve;
mod targets;
mod validate;
mod why;

pub use criteria::{Costs, Criterion, Scope};
pub use encode::{allows, is_automatic};
pub use error::Error;
pub use explain::gpu_targets::GPU_VARIANTS;
pub use externals::{ExternalError, Externals, libc_entry};
pub use problem::{Catalog, CatalogError, Compiler, Names, Problem, Reusable, Tests};
pub use refusal::{Reason, Refusal, some_of};
pub use rocm::MixedRocm;
pub use sat::Effort;
pub use solution::Solution;
pub use why::{Alternative, Verdict, Why};
