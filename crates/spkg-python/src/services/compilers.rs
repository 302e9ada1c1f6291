//! Probes a compiler for the recipe API's `CompilerPropertyDetector`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use spkg_host::{CompilerCommand, CompilerFacts, ProbeError, Probes};
use spkg_shell::Variables;
use spkg_spec::{ConcreteSpec, External};

use super::Answer;

#[derive(Deserialize)]
pub(super) struct Request {
    pub(super) hash: String,
    cc: Option<PathBuf>,
    cxx: Option<PathBuf>,
    /// The recipe's `implicit_rpath_libs`.
    libraries: Vec<String>,
    /// The environment with the compiler's modules loaded, once it has been asked for.
    environment: Option<Variables>,
}

enum Obstacle {
    NeedsEnvironment,
    DoesNotWork,
}

impl From<ProbeError> for Obstacle {
    fn from(_: ProbeError) -> Self {
        Self::DoesNotWork
    }
}

/// What the compiler links against, or null if the request must be repeated with an environment.
pub(super) fn probe(cache: &Path, compiler: &ConcreteSpec, request: Request) -> Answer {
    let external = compiler.external.as_ref();
    let built = || {
        let executable = request.cc.clone().or(request.cxx.clone())?;
        Some(CompilerCommand {
            is_cxx: request.cc.is_none(),
            ..CompilerCommand::new(executable)
        })
    };
    let command = external
        .and_then(CompilerCommand::of_external)
        .or_else(built);
    let environment = || match request.environment {
        None if external.is_some_and(has_setup) => Err(Obstacle::NeedsEnvironment),
        given => Ok(given),
    };
    let facts = match command.map(|it| Probes::new(cache).compiler_with(&it, environment)) {
        Some(Ok(facts)) => facts,
        Some(Err(Obstacle::NeedsEnvironment)) => return Ok(Value::Null),
        // A compiler that cannot link C may still compile another language. If not, the build's
        // own error says more.
        Some(Err(Obstacle::DoesNotWork)) | None => CompilerFacts::default(),
    };
    Ok(json!({
        "implicit_rpaths": serde_json::to_value(facts.implicit_rpaths(&request.libraries))?,
        "dynamic_linker": serde_json::to_value(facts.dynamic_linker)?,
        "loader_dirs": serde_json::to_value(facts.loader_dirs)?,
    }))
}

fn has_setup(external: &External) -> bool {
    !external.modules.is_empty() || external.extra_attributes.contains_key("environment")
}
