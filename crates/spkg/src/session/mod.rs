//! What commands share. Each part is made on first use, by an accessor in a file of its own, so
//! that a command pays only for what it needs.

mod activation;
mod binaries;
mod caches;
mod config;
mod environment;
mod fetch;
mod host;
mod includes;
mod modules;
mod outside;
mod recipes;
mod run_environment;
mod specs;
mod store;
mod views;

pub(crate) use caches::Direction;
pub(crate) use fetch::Notices;
pub(crate) use run_environment::Freshness;
pub(crate) use specs::{SpecArgs, package_name};
pub(crate) use store::store_settings;

use std::sync::OnceLock;

use anyhow::Result;

use crate::cli::GlobalArgs;

/// One run of spkg.
#[derive(Default)]
pub(crate) struct Session {
    pub(crate) global: GlobalArgs,
    cached_specs: Lazy<spkg_cache::Catalog>,
    cache: Lazy<std::path::PathBuf>,
    context: Lazy<std::sync::Arc<spkg_config::Context>>,
    dirs: Lazy<spkg_host::Dirs>,
    host: Lazy<spkg_spec::Arch>,
    loaded: Lazy<config::Loaded>,
    spec_files: std::sync::Mutex<Vec<spkg_spec::ConcreteSpec>>,
    recipes: recipes::Opened,
    store: Lazy<spkg_store::Store>,
}

impl Session {
    pub(crate) fn new(global: GlobalArgs) -> Self {
        Self {
            global,
            ..Self::default()
        }
    }

    /// Ends the run. Its memory is left to the exit: freeing thousands of specs one by one takes
    /// longer than some commands.
    pub(crate) fn end(self) {
        self.recipes.dismiss_workers();
        std::mem::forget(self);
    }
}

/// A value that is made on first use, by a function that may fail.
pub(crate) struct Lazy<T>(OnceLock<T>);

impl<T> Lazy<T> {
    pub(crate) fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.0.get() {
            return Ok(value);
        }
        let value = make()?;
        Ok(self.0.get_or_init(|| value))
    }

    /// The value, if it has been made.
    pub(crate) fn peek(&self) -> Option<&T> {
        self.0.get()
    }
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}
