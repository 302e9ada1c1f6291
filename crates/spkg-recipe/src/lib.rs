//! Recipes: what they declare, and the index that remembers it.
//!
//! [`Recipes::open`] brings the index of each repository up to date, starting Python only for what
//! changed. From then on, what a recipe declares is plain data. The few answers that need a
//! recipe's code come from a [worker](spkg_python::worker), and are cached where a solve needs them.

pub mod bundled;
mod catalog;
mod dating;
mod details;
mod detect;
mod era;
mod error;
mod index;
mod lint;
mod package_hash;
mod patches;
mod protection;
mod python;
mod questions;
mod read_ahead;
mod recipe;
mod recipes;
pub mod relations;
mod releases;
mod repository;
mod settings;
mod shared_spec;
mod sources;

pub use details::*;
pub use detect::{COMPILER_TAG, DETECTABLE_TAG, Detected, Detection, ROCM_TAG};
pub use era::Era;
pub use error::Error;
pub use index::Possible;
pub use patches::patch_order;
pub use questions::TestNames;
pub use recipe::*;
pub use recipes::Recipes;
pub use releases::ReleaseSearch;
pub use repository::Repository;
pub use settings::{Host, Progress, Seal, Sealed, Settings};
pub use shared_spec::SharedSpec;
