//! Delivering installed software to users: run environments, and Lmod and Tcl module trees.
//!
//! [`run`] is the one model of what a spec does to the environment, shared by `load`, environment
//! activation and module files. For module files, a [`ModuleSet`] holds the configuration,
//! [`Modules`] names and places each spec, and a [`Plan`] is every edit that a command would make
//! to the tree, checked before anything is written.

mod autoload;
mod clash;
mod environment;
mod error;
mod hierarchy;
mod kind;
mod naming;
mod placing;
mod plan;
mod quoting;
mod render;
pub mod run;
mod settings;
mod site;
mod tree;

pub use clash::{Clash, differences};
pub use error::{Error, Result, Warning};
pub use kind::Kind;
pub use naming::{Module, Modules};
pub use plan::{Plan, Request};
pub use render::plain_jinja;
pub use run::View;
pub use settings::ModuleSet;
pub use site::{About, Answers, Recipes, Site};
pub use tree::{Content, Edit};
