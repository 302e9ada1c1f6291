//! Tests of the host crate, a module per topic.
#![allow(clippy::unwrap_used)]

mod files;
mod gpus;
mod machine;
mod modules;
mod probes;
mod secrets;
mod trees;
