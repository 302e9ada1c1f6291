//! Tests of recipes, the index and the worker.
#![allow(clippy::unwrap_used, clippy::panic)]

mod build;
