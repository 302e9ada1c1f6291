//! Clauses over small finite domains, solved by PubGrub and optimised by cores.
//!
//! Nothing here knows about packages. [`Formula`] collects clauses and costs, [`Engine`] finds a
//! model or a core, and [`minimize`] drives both to the lexicographic optimum of a [`Theory`]
//! that reveals its clauses only as models run into them.

mod costs;
mod engine;
mod formula;
mod minimal_core;
mod optimize;
mod packages;
mod sum;
mod values;

pub(crate) use formula::{Cause, Conjunction, Cost, Formula, Group, Lit, Var};
pub(crate) use minimal_core::minimal_core;
pub use optimize::Effort;
pub(crate) use optimize::{Halt, Theory, minimize};
pub(crate) use values::Values;
