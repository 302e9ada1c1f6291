//! YAML scopes merged into typed settings that remember file and line.
//!
//! [`Config::load`] finds the scopes and follows their includes. A section is read when first
//! asked for, in four steps: each scope's file becomes a tree ([`yaml`]), keys of older Spacks are
//! translated, the tree is checked against the section's schema, and the trees are merged. The
//! typed views, such as [`Packages`], are made from the merged tree.

mod assignment;
mod condition;
mod config;
mod context;
mod edit;
mod error;
mod git_source;
mod include;
mod legacy;
pub mod limits;
mod paths;
mod save;
mod schema;
mod scope;
mod secrets;
mod section;
mod sections;

pub use assignment::Assignment;
pub use condition::holds;
pub use config::{Config, MANIFEST, Request};
pub use context::{Context, Machine, Outside, Remote};
pub use edit::{Document, Position};
pub use error::{Error, Result};
pub use git_source::{GitSource, Revision};
pub use legacy::respelled;
pub use paths::Paths;
pub use save::{GROUP_LOCK, Transaction};
pub use save::{Rewrite, backup_of};
pub use schema::{Setting, settings_of};
pub use scope::Scope;
pub use secrets::without_secrets;
pub use section::{Section, UnknownSection};
pub use sections::*;
pub use spkg_yaml::{self as yaml, Node, Origin, Remark, Value};
