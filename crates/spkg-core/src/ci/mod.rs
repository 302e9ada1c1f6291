//! GitLab pipelines that build an environment into a binary cache, with a job for each package.
//!
//! [`generate`] writes the pipeline, and each of its jobs calls [`rebuild`]. They talk through the
//! variables that Spack's pipelines have, so a project's own scripts can read them too.

mod broken;
mod generate;
mod rebuild;
mod reproduce;
mod selection;
mod services;
mod setting;

pub use generate::{GenerateOptions, Generated, generate};
pub use rebuild::{RebuildOptions, Rebuilt, rebuild};
pub use reproduce::{ReproduceOptions, reproduce};
pub use setting::rebuild_index;
