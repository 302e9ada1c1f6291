//! Questions about what caches hold.

use std::path::{Path, PathBuf};

use spkg_cache::{Audit, Depth, Mirror, is_cacheable};
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec};

use crate::concretize::SolveOptions;
use crate::installed::Selector;
use crate::query::cached;
use crate::targets::{target, targets};
use crate::words::distinguished;
use crate::workspace::Direction;
use crate::{Error, Result, Workspace};

/// The specs that one cache lacks.
#[derive(Debug)]
pub struct Lacking {
    pub mirror: Mirror,
    pub specs: Vec<ConcreteSpec>,
}

/// Asks each cache about the specs named or, without any, about all of the active environment.
pub fn lacking(
    workspace: &Workspace,
    mirrors: Vec<Mirror>,
    queries: &[Spec],
) -> Result<Vec<Lacking>> {
    let mut specs = match queries {
        [] => targets(workspace, queries, &SolveOptions::default())?,
        _ => queries
            .iter()
            .map(|it| meant(workspace, it))
            .collect::<Result<_>>()?,
    };
    specs.retain(is_cacheable);
    let mut all = Vec::new();
    for mirror in mirrors {
        let answers = workspace.open_cache(mirror.clone())?.has_each(&specs);
        let mut absent = Vec::new();
        for (spec, has) in specs.iter().zip(answers) {
            absent.extend((!has?).then(|| spec.clone()));
        }
        if !absent.is_empty() {
            all.push(Lacking {
                mirror,
                specs: absent,
            });
        }
    }
    Ok(all)
}

/// The one installed spec that matches, or else the one that the environment has or a solve gives.
fn meant(workspace: &Workspace, query: &Spec) -> Result<ConcreteSpec> {
    match &Selector::new(workspace)?.any(std::slice::from_ref(query))?[..] {
        [only] => Ok(only.spec.clone()),
        _ => target(workspace, query, &SolveOptions::default()),
    }
}

/// The indexed specs that match the queries: one for each, unless `several` are allowed.
pub fn matching(
    workspace: &Workspace,
    queries: &[Spec],
    several: bool,
    any_machine: bool,
) -> Result<Vec<ConcreteSpec>> {
    let mut all = Vec::new();
    for query in queries {
        let found = cached(workspace, std::slice::from_ref(query), any_machine)?.specs;
        if found.is_empty() {
            let reason = format!("no index of a binary cache lists `{query}`");
            return Err(Error::refused(reason).hint("see `spkg buildcache list --allarch`"));
        }
        if found.len() > 1 && !several {
            let reason = format!(
                "`{query}` matches several cached specs:\n{}",
                distinguished(&found)
            );
            return Err(
                Error::refused(reason).hint("choose one by its `/hash`, or pass `--multiple`")
            );
        }
        all.extend(found);
    }
    Ok(all)
}

/// Saves a spec's archive and description in `folder`, from the first mirror that has them.
pub fn download(workspace: &Workspace, query: &Spec, folder: &Path) -> Result<ConcreteSpec> {
    let spec = meant(workspace, query)?;
    let mut failure = None;
    for mirror in workspace.binary_mirrors()? {
        let cache = workspace.open_cache(mirror)?;
        match cache
            .has(&spec)
            .and_then(|has| has.then(|| cache.download(&spec, folder)).transpose())
        {
            Ok(Some(())) => return Ok(spec),
            Ok(None) => {}
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    Err(failure
        .unwrap_or_else(|| spkg_cache::Error::NotCached(spec.label()))
        .into())
}

/// Writes `NAME.json` in `folder` for each node of `root` that satisfies one of `wanted`.
pub fn save_spec_files(
    workspace: &Workspace,
    root: &Spec,
    wanted: &[Spec],
    folder: &Path,
) -> Result<Vec<PathBuf>> {
    let root = target(workspace, root, &SolveOptions::default())?;
    let mut files = Vec::new();
    for node in root.traverse(Order::Pre, DepTypes::ALL) {
        if wanted.iter().any(|it| node.satisfies(it)) {
            let file = folder.join(format!("{}.json", node.name));
            spkg_host::write_atomic(&file, node.to_json())?;
            files.push(file);
        }
    }
    Ok(files)
}

/// Compares a cache with its index, or with the view of this name.
pub fn audit(
    workspace: &Workspace,
    mirror: &str,
    view: Option<String>,
    depth: Depth,
) -> Result<Audit> {
    let mut mirror = workspace.named_cache(mirror, Direction::Fetch)?;
    mirror.view = view.or(mirror.view);
    Ok(workspace.open_cache(mirror)?.audit(depth)?)
}
