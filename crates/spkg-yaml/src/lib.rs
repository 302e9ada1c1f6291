//! YAML as a tree whose values remember where they were written.
//!
//! A scalar stays text until a schema says what it is, so the version `1.10` is never a number.

#![warn(missing_docs)]

mod error;
mod lenient;
pub mod limits;
mod merge;
mod node;
mod origin;
mod read;
mod write;

pub use error::ReadError;
pub use lenient::{made_strict, restored};
pub use merge::merge;
pub use node::{Entry, Map, Merge, Node, Value};
pub use origin::{Origin, Remark};
pub use read::{parse, read, read_text, split_key};
pub use write::{Line, block_lines, block_text, flow_text};

type Result<T, E = Remark> = std::result::Result<T, E>;
