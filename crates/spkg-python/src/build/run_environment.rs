//! What recipes say about using an installed spec.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use spkg_shell::Changes;
use spkg_spec::{ConcreteSpec, Name};

use super::{BuildSettings, Prefixes};
use crate::Failure;
use crate::services::{Catalog, SpecServices};
use crate::worker::{Worker, WorkerError};

/// What the recipes of one spec and of its direct dependencies add to its environment. Folders such
/// as `bin`, and an external's configured environment, are left to the caller.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunEnvironment {
    /// From its `setup_run_environment`.
    pub own: Changes,
    /// From the `setup_dependent_run_environment` of each link or run dependency, by hash.
    pub from_dependencies: Vec<(Name, Changes)>,
    /// Patterns of libraries that the prefix is allowed to leave unresolved.
    pub unresolved_libraries: Vec<String>,
    pub tcl: ModuleExtras,
    pub lmod: ModuleExtras,
    /// The user's variables that the recipes looked at, whether or not they were set.
    #[serde(default)]
    pub variables: Vec<String>,
    /// The answer without what came from those variables, if anything did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impersonal: Option<Box<Self>>,
    /// Whether this is such an answer, from which something is missing.
    #[serde(default)]
    pub is_partial: bool,
}

/// A recipe's own template for one module system, and further values for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleExtras {
    pub template: Option<String>,
    pub context: Map<String, Value>,
}

/// The run environment of each spec, in order. A recipe that fails spoils only its own answer.
pub fn run_environments(
    recipes: &dyn Catalog,
    worker: &mut Worker,
    specs: &[ConcreteSpec],
    prefixes: &Prefixes,
    settings: &BuildSettings,
) -> Result<Vec<Result<RunEnvironment, Box<Failure>>>, WorkerError> {
    let mut services = SpecServices::new(recipes, specs, Some(prefixes));
    let settings = serde_json::to_value(settings)?;
    let of_spec = |spec: &ConcreteSpec| {
        let arguments = json!({ "dag_hash": spec.dag_hash(), "configured": settings });
        match worker.run("spkg_worker.personal:of_spec", &arguments, &mut services) {
            Ok(environment) => Ok(Ok(environment)),
            Err(WorkerError::Failed(failure)) => Ok(Err(failure)),
            Err(broken) => Err(broken),
        }
    };
    specs.iter().map(of_spec).collect()
}
