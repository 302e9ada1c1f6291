//! Environments: `spack.yaml` and `spack.lock`.
//!
//! The manifest is also a configuration scope, so [`spkg_config`] reads and edits it. This crate
//! gives it meaning: it expands the specs into [`Group`]s of roots, reads and writes the
//! [`Lockfile`], and says with a [`GroupPlan`] what is left to solve.

mod activation;
mod blueprint;
mod catalog;
mod develop;
mod environment;
mod error;
mod groups;
mod history;
mod lockfile;
mod manifest;
mod plan;
mod served;
mod spec_lists;
mod views;

pub use activation::{Activation, deactivated, script};
pub use blueprint::{Blueprint, relative_paths};
pub use catalog::{Catalog, absolute_folder};
pub use develop::Develop;
pub use environment::{Environment, LOCKFILE, STATE_FOLDER};
pub use error::{Error, Result};
pub use groups::{DEFAULT_GROUP, Group};
pub use history::{Cause, Files, Generation, History};
pub use lockfile::{
    Change, Commits, Included, LockedRoot, Lockfile, Outline, OutlinedRoot, Served, SolvedWith,
};
pub use manifest::ROOTS;
pub use plan::GroupPlan;
pub use views::{DEFAULT_VIEW, NamedView};
