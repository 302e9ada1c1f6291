#![allow(clippy::unwrap_used, clippy::panic)]

mod changes;
mod shells;
