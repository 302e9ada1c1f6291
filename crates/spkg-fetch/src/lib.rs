//! Mirrors, downloads, git, checksums, unpacking and patching.

pub mod address;
mod source;

pub use source::*;
