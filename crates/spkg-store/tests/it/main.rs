#![allow(clippy::unwrap_used, clippy::panic)]

mod concurrency;
mod database;
mod fixture;
mod installing;
mod removing;
mod verifying;
mod view_ownership;
mod views;
