//! Tests of the concretizer, and of the checker that judges it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod checker;
mod properties;
mod scenarios;
