//! What must hold for every input of the parsers that spkg has of its own.
//!
//! Each check takes any bytes and panics if a property fails. This crate's tests give the checks
//! seeded mutations of valid samples, and the targets in `fuzz/` give them libFuzzer's.

#![allow(
    clippy::expect_used,
    clippy::unwrap_used,
    reason = "a panic is how a check fails"
)]

mod configuration;
mod sources;
mod specs;
mod words;

/// One parser.
pub struct Subject {
    /// Also the name of its fuzz target.
    pub name: &'static str,
    /// Valid inputs to start from.
    pub samples: &'static [&'static [u8]],
    /// Checks one input, and says whether the parser accepted it.
    pub check: fn(&[u8]) -> bool,
}

pub use configuration::{CONDITION, YAML, YAML_EDIT};
pub use sources::{LZW, PATCH};
pub use specs::{SPEC, VERSION};
pub use words::{REDACTION, SHELL_QUOTE};

pub const SUBJECTS: [Subject; 9] = [
    CONDITION,
    LZW,
    PATCH,
    REDACTION,
    SHELL_QUOTE,
    SPEC,
    VERSION,
    YAML,
    YAML_EDIT,
];
