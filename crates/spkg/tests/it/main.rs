//! Tests that run the real binary, one module per topic.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]
#![allow(
    clippy::disallowed_methods,
    reason = "tests remove folders of their own"
)]

mod harness;

mod accidents;
mod authoring;
mod bundled;
mod caches;
mod cli;
mod config;
mod containers;
mod environments;
mod graphs;
mod install;
mod locking;
mod manual;
mod migrating;
mod mirror;
mod modules;
mod pipelines;
mod recipes;
mod remote_caches;
mod scripts;
mod shells;
mod sites;
mod solving;
mod solving_at_sites;
mod splicing;
mod stock;
mod store;
mod update;
mod view_hooks;
mod views;

use spkg_test::server;
