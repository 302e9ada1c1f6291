//! spkg as a library: everything that the command line does, with no flags and no printing.
//!
//! A [`Workspace`] is one user's view of a site: the configuration, the recipes, the store and
//! perhaps an environment. It is made from [`Options`] and a [`Reporter`], which hears of whatever
//! happens on the way. Each operation is a module whose functions take a workspace and typed
//! options, and return a typed result or an [`Error`].
//!
//! An operation that removes anything comes in two steps, so that the caller can ask in between.
//! The first makes a plan. The second takes the lock, checks the plan again and applies it.

pub mod builds;
pub mod caches;
pub mod checkout;
pub mod ci;
pub mod clean;
pub mod compilers;
pub mod concretize;
mod consent;
pub mod container;
pub mod cray;
pub mod deprecate;
pub mod detect;
pub mod develop;
pub mod diff;
pub mod environments;
mod error;
pub mod externals;
pub mod gc;
mod glob;
pub mod graph;
pub mod install;
pub mod installed;
pub mod jobs;
mod junit;
pub mod keys;
pub mod load;
pub mod location;
pub mod migrate;
pub mod mirror;
pub mod modules;
pub mod outdated;
pub mod packages;
pub mod push;
pub mod query;
mod redistribution;
pub mod removal;
mod report;
pub mod repos;
pub mod rewiring;
pub mod roots;
pub mod run;
pub mod sbom;
pub mod script;
pub mod settings;
pub mod shell;
pub mod sources;
pub mod targets;
pub mod testing;
pub mod uninstall;
pub mod update;
mod uploads;
pub mod verify;
pub mod view;
pub mod why;
pub mod words;
pub mod workspace;

pub use error::hints_in;
pub use error::{Context, Error, ErrorKind, Result, WithHint};
pub use report::{Level, Notice, Reporter};
pub use workspace::serve_as_build_guard;
pub use workspace::{EnvironmentChoice, Options, Workspace};
