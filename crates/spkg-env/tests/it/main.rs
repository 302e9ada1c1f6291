//! Tests of manifests and lockfiles, one module per topic.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod folder;

mod lockfiles;
mod roots;
