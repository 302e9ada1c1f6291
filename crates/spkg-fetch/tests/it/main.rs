#![allow(clippy::unwrap_used, clippy::panic)]
#![allow(
    clippy::disallowed_methods,
    reason = "tests remove folders of their own"
)]

mod archives;
mod downloads;
mod git;
mod gnu_tools;
mod patches;
mod sources;
mod support;

use spkg_test::server;
