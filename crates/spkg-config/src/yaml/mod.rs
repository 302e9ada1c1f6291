//! YAML as a tree whose values remember where they were written.
//!
//! A scalar stays text until a schema says what it is, so the version `1.10` is never a number.

mod indent;
mod merge;
mod node;
mod read;
mod write;

pub(crate) use indent::indented;
pub(crate) use merge::merge;
pub use node::{Entry, Map, Merge, Node, Origin, Value};
pub use read::{parse, read};
pub(crate) use read::{read_text, split_key};
pub(crate) use write::block_text;
pub use write::{Line, block_lines, flow_text};
