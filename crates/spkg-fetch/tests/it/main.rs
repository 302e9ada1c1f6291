#![allow(clippy::unwrap_used, clippy::panic)]

mod archives;
mod downloads;
mod git;
mod patches;
mod server;
mod sources;
mod support;
