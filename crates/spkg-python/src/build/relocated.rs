//! What a recipe does to a prefix that came from a binary cache.

use serde_json::json;
use spkg_spec::ConcreteSpec;

use super::{BuildSettings, Prefixes};
use crate::services::{Catalog, SpecServices};
use crate::worker::{Worker, WorkerError};

/// Runs the recipe's `_post_buildcache_install_hook`, if it has one.
pub fn after_relocation(
    recipes: &dyn Catalog,
    worker: &mut Worker,
    spec: &ConcreteSpec,
    prefixes: &Prefixes,
    settings: &BuildSettings,
) -> Result<(), WorkerError> {
    let arguments =
        json!({ "dag_hash": spec.dag_hash(), "configured": serde_json::to_value(settings)? });
    let mut services = SpecServices::new(recipes, [spec], Some(prefixes));
    worker.run("spkg_worker.relocated:run_hook", &arguments, &mut services)
}
