#![allow(clippy::unwrap_used, clippy::panic)]
#![allow(
    clippy::disallowed_methods,
    reason = "tests remove folders of their own"
)]

mod index;
mod integrity;
mod keys;
mod relocation;
mod support;

use spkg_test::server;
