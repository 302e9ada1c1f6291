//! The database: a list of what the prefixes hold, in Spack's format.

mod amend;
mod index;
mod lookup;
pub(crate) mod specs;
mod tree;

pub(crate) use amend::amend;
pub(crate) use index::{FOLDER, Facts, INDEX, IndexFile, Record, Records, VERSION, now};
pub(crate) use specs::{Specs, external_prefix};
pub(crate) use tree::Tree;

pub(crate) const PREFIX_LOCK: &str = "prefix_lock";
