#![allow(clippy::unwrap_used, clippy::panic)]
#![allow(
    clippy::disallowed_methods,
    reason = "tests remove folders of their own"
)]

mod concurrency;
mod database;
mod fixture;
mod installing;
mod large_stores;
mod removing;
mod verifying;
mod view_ownership;
mod views;
