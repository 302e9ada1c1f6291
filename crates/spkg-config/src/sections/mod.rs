//! Typed views of the merged sections. The schema has checked the trees, so only what is inside
//! text, such as a spec, can still be wrong here.

mod concretizer;
mod environment;
mod externals;
mod mirrors;
mod packages;
mod repos;
mod settings;
mod slurm;
mod toolchains;
mod upstreams;

pub use concretizer::*;
pub use environment::environment_changes;
pub use externals::*;
pub use mirrors::*;
pub use packages::*;
pub use repos::*;
pub use settings::*;
pub use slurm::*;
pub use toolchains::*;
pub use upstreams::*;

use std::fmt::Display;
use std::ops::Deref;
use std::str::FromStr;

use crate::{Node, Origin, Result};

/// A value, and the place to blame for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sourced<T> {
    /// The value.
    pub value: T,
    /// Where it was written.
    pub origin: Origin,
}

impl<T> Sourced<T> {
    /// A value that was read from `node`.
    pub fn new(value: T, node: &Node) -> Self {
        let origin = node.origin.clone();
        Self { value, origin }
    }
}

impl<T> Deref for Sourced<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Parses each item under a key.
fn parse_all<T: FromStr<Err: Display>>(node: &Node, key: &str) -> Result<Vec<T>> {
    node.get_items(key)
        .iter()
        .map(|item| Ok(item.parse()?))
        .collect()
}

fn owned(node: &Node, key: &str) -> Option<String> {
    node.get_str(key).map(str::to_owned)
}
