//! Which specs need no job: those that a cache has, and those that the last commit cannot affect.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use spkg_cache::{Patience, is_cacheable};
use spkg_config::MANIFEST;
use spkg_fetch::Git;
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use super::setting::{DESTINATION, Setting};
use crate::Result;
use crate::redistribution::allows_binary;
use crate::workspace::Direction;

/// Those of `specs` that a binary mirror has. A mirror that cannot be asked gives a warning.
pub(super) fn cached(
    setting: &Setting,
    specs: &[ConcreteSpec],
    index_only: bool,
) -> Result<HashSet<ConcreteSpec>> {
    let (workspace, mut found) = (setting.workspace, HashSet::new());
    let mut unknown = Vec::from_iter(specs.iter().filter(|it| !it.is_external()).cloned());
    let catalog = workspace.open_cached_specs(Patience::Full)?;
    for spec in &unknown {
        found.extend(catalog.contains(spec)?.then(|| spec.clone()));
    }
    for mirror in workspace
        .binary_mirrors()?
        .into_iter()
        .filter(|_| !index_only)
    {
        unknown.retain(|spec| !found.contains(spec));
        let mut asked = unknown.clone();
        asked.retain(|spec| mirror.admits(spec));
        let cache = workspace.open_cache(mirror)?;
        // One question shows whether the server answers, before all the others wait for it too.
        let (first, rest) = asked.split_at(asked.len().min(1));
        for batch in [first, rest] {
            let mut failure = None;
            for (spec, answer) in batch.iter().zip(cache.has_each(batch)) {
                match answer {
                    Ok(has) => found.extend(has.then(|| spec.clone())),
                    Err(error) => failure = Some(error),
                }
            }
            if let Some(error) = failure {
                workspace
                    .reporter()
                    .warn_of("some specs may be built again", error);
                break;
            }
        }
    }
    Ok(found)
}

/// Adds the specs that no job would push, such as the compiler wrapper, once a package that needs
/// them is cached. They have then been built, and each job that needs one builds it for itself.
pub(super) fn add_unpublished(
    setting: &Setting,
    specs: &[ConcreteSpec],
    cached: &mut HashSet<ConcreteSpec>,
) -> Result<()> {
    let (destination, mut seen) = (
        setting.mirror(DESTINATION, Direction::Push)?,
        HashSet::new(),
    );
    // In reverse, each spec comes before its dependencies.
    for spec in specs.iter().rev() {
        if !cached.contains(spec) {
            continue;
        }
        for edge in &spec.dependencies {
            let below = &edge.spec;
            if !cached.contains(below)
                && !below.is_external()
                && seen.insert(below)
                && !is_published(setting, &destination, below)?
            {
                cached.insert(below.clone());
            }
        }
    }
    Ok(())
}

/// Whether a job pushes this spec, unless it is told that the cache is private.
pub(super) fn is_published(
    setting: &Setting,
    destination: &spkg_cache::Mirror,
    spec: &ConcreteSpec,
) -> Result<bool> {
    Ok(is_cacheable(spec)
        && destination.admits(spec)
        && allows_binary(setting.workspace.recipes()?, spec)?)
}

/// The specs whose recipes the last commits have changed, their dependents, and all that those need.
/// There is no answer if the environment itself has changed, or if no recipe has.
pub(super) fn affected(
    setting: &Setting,
    specs: &[ConcreteSpec],
) -> Result<Option<HashSet<ConcreteSpec>>> {
    let workspace = setting.workspace;
    let git = Git::new(&workspace.network()?);
    let changes_beside = |file: PathBuf| {
        let history = git.history_of(&file)?;
        let changes = history.last_changes().ok()?;
        Some(Vec::from_iter(
            changes.iter().map(|it| history.top.join(it)),
        ))
    };
    let manifest = fs_err::canonicalize(setting.environment.folder())?.join(MANIFEST);
    let own_changes = changes_beside(manifest.clone()).unwrap_or_default();
    if own_changes
        .iter()
        .any(|it| *it == manifest || it.ends_with(".gitlab-ci.yml"))
    {
        return Ok(None);
    }
    let (mut changed, mut has_changes) = (HashSet::new(), false);
    for repository in workspace.recipes()?.repositories() {
        let Some(changes) = changes_beside(repository.root.join("repo.yaml")) else {
            continue;
        };
        let packages = fs_err::canonicalize(&repository.packages)?;
        let inside = changes
            .iter()
            .filter_map(|it| it.strip_prefix(&packages).ok());
        let folders: HashSet<_> = inside.filter_map(|it| it.iter().next()?.to_str()).collect();
        has_changes |= !folders.is_empty();
        changed.extend(
            specs
                .iter()
                .filter(|it| folders.contains(&*repository.folder_name(&it.name))),
        );
    }
    let depth = setting.variable("SPACK_PRUNE_UNTOUCHED_DEPENDENT_DEPTH");
    let depth = depth.and_then(|it| it.parse().ok()).unwrap_or(i64::MAX);
    let mut distances = HashMap::<&ConcreteSpec, i64>::new();
    for spec in specs {
        let below = spec
            .dependencies
            .iter()
            .filter_map(|it| distances.get(&it.spec));
        let distance = if changed.contains(spec) {
            Some(0)
        } else {
            below.min().map(|it| it + 1)
        };
        distances.extend(distance.filter(|it| *it <= depth).map(|it| (spec, it)));
    }
    let affected = traverse(distances.into_keys(), Order::Pre, DepTypes::ALL);
    Ok(has_changes.then(|| affected.into_iter().cloned().collect()))
}
