//! Filling a mirror with sources, and changing the `mirrors` section of the configuration.

mod create;
mod destroy;
mod edit;

pub use create::{Created, Options, Scope, create, read_specs};
pub use destroy::destroy;
pub use edit::{Connection, Entry, Settings, add, change, remove};
