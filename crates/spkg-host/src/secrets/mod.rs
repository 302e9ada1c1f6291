//! Telling passwords and tokens from the text around them, in addresses and in variables.

mod address;
mod variables;

pub use address::{Address, HIDDEN, Login, redact, redact_query, without_logins};
pub use variables::{holds_secret, is_secret};
