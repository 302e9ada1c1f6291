//! Tools for those who write recipes: drafting one from an archive, adding and verifying checksums,
//! and looking for mistakes. Like the operations of `spkg_core`, they take a workspace and typed
//! options, and print nothing.

pub mod addresses;
pub mod audit;
pub mod checksum;
pub mod create;
mod download;
pub mod editing;
pub mod releases;
