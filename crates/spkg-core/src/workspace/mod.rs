//! What operations share. Each part is made on first use, by an accessor in a file of its own, so
//! that an operation pays only for what it needs.

mod activation;
mod binaries;
mod building;
mod caches;
mod config;
mod environment;
mod facts;
mod fetch;
mod host;
mod images;
mod includes;
mod lazy;
mod module_trees;
mod modules;
mod options;
mod outside;
pub(crate) mod past_recipes;
mod recipes;
pub mod repositories;
mod roots;
mod run_environment;
mod serving;
mod site_modules;
mod specs;
mod store;
mod view_hooks;
mod views;

pub use building::serve_as_build_guard;
pub use caches::Direction;
pub(crate) use environment::{locked_hashes, served_hashes};
pub use facts::RecipeFacts;
pub use fetch::DOWNLOADS_AT_ONCE;
pub use options::{EnvironmentChoice, Options};
pub(crate) use roots::{EARLIER_SET, LOCKFILE_SET, earlier_needs};
pub use run_environment::Freshness;
pub(crate) use serving::{Advance, unbuilt_roots};
pub use specs::package_name;
pub use store::store_settings;

use std::sync::Arc;

use self::lazy::Lazy;

use crate::Reporter;

/// One user's view of a site: its configuration, recipes and store, and perhaps an environment.
///
/// Whenever a configuration file, the manifest or the lockfile is changed through it, the next
/// call to [`Self::config`] or [`Self::environment`] reads them again.
pub struct Workspace {
    options: Options,
    reporter: Arc<dyn Reporter>,
    cached_specs: Lazy<spkg_cache::Catalog>,
    cache: Lazy<std::path::PathBuf>,
    context: Lazy<Arc<spkg_config::Context>>,
    dirs: Lazy<spkg_host::Dirs>,
    host: Lazy<spkg_spec::Arch>,
    readings: config::Readings,
    spec_files: std::sync::Mutex<Vec<spkg_spec::ConcreteSpec>>,
    recipes: recipes::Opened,
    shared_templates: std::sync::Mutex<std::sync::Weak<spkg_build::Templates>>,
    store: Lazy<spkg_store::Store>,
}

impl Workspace {
    /// Reads nothing yet.
    pub fn new(options: Options, reporter: Arc<dyn Reporter>) -> Self {
        Self {
            options,
            reporter,
            cached_specs: Lazy::default(),
            cache: Lazy::default(),
            context: Lazy::default(),
            dirs: Lazy::default(),
            host: Lazy::default(),
            readings: config::Readings::default(),
            spec_files: std::sync::Mutex::default(),
            recipes: recipes::Opened::default(),
            shared_templates: std::sync::Mutex::default(),
            store: Lazy::default(),
        }
    }

    /// A workspace like this one, with more of [`Options::settings`].
    pub fn with_settings(&self, settings: impl IntoIterator<Item = String>) -> Self {
        let mut options = self.options.clone();
        options.settings.extend(settings);
        Self::new(options, self.reporter.clone())
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn reporter(&self) -> &dyn Reporter {
        &*self.reporter
    }

    /// For a program that is about to exit: stops the workers, and leaks the rest. Freeing
    /// thousands of specs one by one takes longer than some operations.
    pub fn abandon(self) {
        self.recipes.dismiss_workers();
        std::mem::forget(self);
    }
}
