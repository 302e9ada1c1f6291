//! What the tests of every crate share. It uses no other part of spkg, and it panics when
//! something goes wrong, since that fails the test.
//!
//! | Need | Use |
//! | --- | --- |
//! | Files that go when the test ends | [`Folder`] |
//! | A home, a store and recipes to run spkg in | [`Site`] |
//! | A command in the background | [`Site::start`] and [`wait_until`] |
//! | An HTTP server | [`server::Server`] |
//! | Random choices that can be repeated | [`rounds`] |

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod background;
mod folder;
pub mod server;
mod site;

use rand::SeedableRng;
use rand::rngs::StdRng;

pub use background::{PATIENCE, Running, wait_until};
pub use folder::Folder;
pub use site::{Outcome, Site};

/// Fails unless the text has each of the parts.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// The seed and the generator of each round of a seeded test. `SPKG_TEST_ROUNDS` and
/// `SPKG_TEST_SEED` choose how many there are and the first seed.
pub fn rounds(usually: u64) -> impl Iterator<Item = (u64, StdRng)> {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let first = number("SPKG_TEST_SEED", 1);
    let seeds = first..first + number("SPKG_TEST_ROUNDS", usually);
    seeds.map(|seed| (seed, StdRng::seed_from_u64(seed)))
}
