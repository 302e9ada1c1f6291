//! Tests of loading and changing configuration, one module per topic.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod site;

mod conditions;
mod edits;
mod legacy;
mod mistakes;
mod scopes;
mod sections;
mod spellings;
