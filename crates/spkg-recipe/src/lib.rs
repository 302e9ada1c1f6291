//! Recipes: what they declare, the index that remembers it, and the Python worker that runs them.
//!
//! [`Recipes::open`] brings the index of each repository up to date, starting Python only for what
//! changed. From then on, what a recipe declares is plain data. The few answers that need a
//! recipe's code come from a [`worker`], and are cached where a solve needs them.

pub mod bundled;
mod details;
mod embedded;
mod error;
mod index;
mod package_hash;
mod patches;
mod questions;
mod recipe;
mod recipes;
mod repository;
mod sources;
pub mod worker;

/// A stand-in until the services that answer questions about specs exist.
mod services {
    use serde_json::Value;

    #[derive(Default)]
    pub(crate) struct SpecServices;

    impl SpecServices {
        pub(crate) fn for_question(
            _: &crate::Recipes,
            _: Option<&spkg_spec::ConcreteSpec>,
        ) -> Self {
            Self
        }
    }

    impl crate::worker::Services for SpecServices {
        fn answer(&mut self, question: &str, _: Value) -> Result<Value, String> {
            Err(format!("no service answers `{question}`"))
        }
    }
}

pub use details::*;
pub use error::{Error, Failure, Frame};
pub use patches::patch_order;
pub use recipe::*;
pub use recipes::{Host, Progress, Recipes, Settings};
pub use repository::Repository;
