//! Tests of the library as another program uses it, one module per topic.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod example;
