//! The bundled recipes use the build tools of this machine, with nothing configured.
//!
//! They are not written to `packages.yaml`, where they would go stale and would also bind other
//! repositories. They are cached instead, until a folder on `PATH` changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use spkg_config::Config;
use spkg_host::FileIdentity;
use spkg_recipe::{Recipes, Repository, bundled};
use spkg_spec::Name;
use spkg_store::view::View;

use crate::Workspace;
use crate::externals::{self, Search};

const TOOL_TAG: &str = "build-tools";
const SCOPE: &str = "tools found on PATH";
const CACHE_FOLDER: &str = "machine-tools-v1";

#[derive(Serialize, Deserialize)]
struct Tool {
    name: String,
    spec: String,
    prefix: String,
}

/// `config` with an external for each bundled build tool that is on `PATH` and that `config` lists
/// no externals for. `None` if no bundled tool is in use.
pub(super) fn added_to(
    config: &Config,
    workspace: &Workspace,
    recipes: &Recipes,
) -> Result<Option<Config>> {
    let is_bundled = |repository: &Repository| repository.namespace == bundled::NAMESPACE;
    if !recipes.repositories().iter().any(is_bundled) {
        return Ok(None);
    }
    let mut names = recipes.with_tag(TOOL_TAG);
    names.retain(|name| recipes.repository_of(name).is_some_and(is_bundled));
    for configured in config.packages()?.externals() {
        names.retain(|name| name != configured.spec.name_or_empty());
    }

    // What `load` or `env activate` put on PATH must stay a dependency that the store knows of.
    let store = &config.settings()?.install_tree.root;
    let is_ours =
        |prefix: &Path| prefix.starts_with(store) || !View::new(prefix).placements().is_empty();
    let mut tools = found(&names, workspace, recipes)?;
    tools.retain(|tool| !is_ours(Path::new(&tool.prefix)));

    let mut packages = Map::new();
    for same in tools.chunk_by(|a, b| a.name == b.name) {
        let entries = same
            .iter()
            .map(|tool| json!({ "spec": tool.spec, "prefix": tool.prefix }));
        packages.insert(
            same[0].name.clone(),
            json!({ "externals": entries.collect::<Value>() }),
        );
    }
    Ok(Some(config.with_scope(
        SCOPE,
        json!({ "packages": packages }).into(),
    )?))
}

/// The installations of `names` that this machine has, in that order.
fn found(names: &[Name], workspace: &Workspace, recipes: &Recipes) -> Result<Vec<Tool>> {
    let file = cache_file(names, workspace, recipes)?;
    let cached =
        spkg_host::read_sealed(&file).and_then(|bytes| serde_json::from_slice(&bytes).ok());
    if let Some(tools) = cached {
        return Ok(tools);
    }
    let detection = externals::detect(names, &Search::default(), workspace)?;
    let tools: Vec<Tool> = detection
        .externals
        .iter()
        .map(|external| Tool {
            name: external.spec.name_or_empty().to_owned(),
            spec: external.spec.to_string(),
            prefix: external.prefix.to_string_lossy().into_owned(),
        })
        .collect();
    // A tool that failed to answer may do so next time.
    if detection.problems.is_empty()
        && let Err(error) = spkg_host::write_sealed(&file, serde_json::to_vec(&tools)?)
    {
        workspace
            .reporter()
            .detail(format_args!("cannot cache the build tools: {error}"));
    }
    Ok(tools)
}

/// Installing, upgrading or removing a program changes the folder that it is in.
fn cache_file(names: &[Name], workspace: &Workspace, recipes: &Recipes) -> Result<PathBuf> {
    let mut key = DefaultHasher::new();
    names.hash(&mut key);
    for repository in recipes.repositories() {
        repository.root.hash(&mut key);
    }
    let path = workspace
        .variables()?
        .get("PATH")
        .cloned()
        .unwrap_or_default();
    for folder in std::env::split_paths(&path) {
        (FileIdentity::of(&folder).ok(), folder).hash(&mut key);
    }
    Ok(workspace
        .dirs()?
        .cache
        .join(CACHE_FOLDER)
        .join(format!("{:016x}.json", key.finish())))
}
