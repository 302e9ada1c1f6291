//! Plans builds and runs them in parallel.
//!
//! A [`Request`] and what a store holds give a [`Plan`], which is plain data. An [`Installer`] runs
//! it on this machine, and a [`slurm::Submission`] on a cluster. Both report to an [`Observer`].
//! A [`Builder`] does all that concerns one package's sources and recipe.

mod binaries;
mod builder;
mod checks;
mod denials;
mod dependency_changes;
mod environment;
mod error;
mod event;
mod execute;
mod finish;
pub mod guard;
mod history;
mod installer;
mod jobserver;
pub mod log;
mod plan;
mod recipes;
mod rocm;
mod sandbox;
pub mod sbom;
mod schedule;
pub mod slurm;
mod slurm_answers;
mod stage;
mod working_copy;

pub use binaries::{Binaries, BinariesError};
pub use builder::{BuildOptions, Builder, SourcesBySpec, Templates, TestOptions, sources_of};
pub use checks::{check_externals, check_recipes, has_changed};
pub use denials::Denials;
pub use dependency_changes::check_dependencies;
pub use error::{Error, Result};
pub use event::{Event, Failure, Observer, Outcome};
pub use execute::Limits;
pub use finish::provenance::ARCHIVED_LOG;
pub use installer::Installer;
pub use plan::{Action, CacheUse, Only, Plan, Request, Step, Tests};
pub use recipes::BuildRecipes;
pub use sandbox::{Enforced, writing_only_in};
pub use stage::{LOG, Scratch, StageRemoval, Stages};
