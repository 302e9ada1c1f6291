#![allow(clippy::unwrap_used, clippy::panic)]

mod index;
mod integrity;
mod keys;
mod relocation;
#[path = "../../../spkg-fetch/tests/it/server.rs"]
mod server;
mod support;
