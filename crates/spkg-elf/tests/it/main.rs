#![allow(clippy::unwrap_used)]

mod linked;
mod properties;
