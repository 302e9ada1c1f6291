//! Tests of the worker and the package API.
#![allow(clippy::unwrap_used, clippy::panic)]

mod build;
mod circles;
mod layers;
