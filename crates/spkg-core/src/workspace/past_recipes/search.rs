//! Searching the history of a repository for the recipe with a spec's package hash.

use std::collections::HashSet;
use std::path::Path;

use spkg_env::Commits;
use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, DepTypes, Order};

use super::clones::{Clones, packages_in};
use super::snapshot::{self, Wanted};
use crate::Result;

/// Whether `recipes` have another recipe for the spec than it was solved with, or none.
pub(crate) fn differs(spec: &ConcreteSpec, recipes: &Recipes) -> bool {
    spkg_build::has_changed(spec, recipes).unwrap_or(true)
}

/// A commit that has the recipe of `spec`, which is one of `graph`. Releases are tried first, and of
/// the commits with the same files the newest. `scratch` is a folder for the tries.
pub(super) fn find(
    clones: &Clones,
    spec: &ConcreteSpec,
    graph: &[&ConcreteSpec],
    scratch: &Path,
) -> Result<Option<Commits>> {
    let Some((repository, git)) = clones.named(&spec.namespace) else {
        return Ok(None);
    };
    let reporter = clones.workspace.reporter();
    reporter.progress(format_args!(
        "Searching the history of {} for the recipe of {}",
        spec.namespace,
        spec.label()
    ));
    let folder = packages_in(repository, git).join(repository.folder_name(&spec.name));
    let (wanted, mut tried) = (involved(spec, graph), HashSet::new());
    let mut first_match = |commits: Vec<String>| -> Result<_> {
        let ids = git.ids(&Vec::from_iter(
            commits.iter().map(|it| (it.as_str(), &*folder)),
        ))?;
        for (commit, id) in commits.into_iter().zip(ids) {
            if id.is_some_and(|id| tried.insert(id)) {
                let commits = Commits::from([(spec.namespace.clone(), commit)]);
                match snapshot::open(clones, &commits, &wanted, scratch) {
                    Ok(recipes) if !differs(spec, &recipes) => return Ok(Some(commits)),
                    Ok(_) => {}
                    Err(error) => reporter.detail(format_args!("{commits:?}: {error:#}")),
                }
            }
        }
        Ok(None)
    };
    if let Some(found) = first_match(vec![git.head.clone()])? {
        return Ok(Some(found));
    }
    if git.is_shallow() {
        clones.deepen(git);
    }
    match first_match(git.tags()?.into_iter().map(|(_, commit)| commit).collect())? {
        None => first_match(git.around_changes_to(&folder)?),
        found => Ok(found),
    }
}

/// The packages that have a say in the package hash: its own, the providers of the virtuals that its
/// conditions may name, and the dependents that may patch it.
fn involved(spec: &ConcreteSpec, graph: &[&ConcreteSpec]) -> Wanted {
    let below = spec.traverse(Order::Pre, DepTypes::ALL);
    let edges = below.iter().flat_map(|node| &node.dependencies);
    let providers = edges
        .filter(|edge| !edge.virtuals.is_empty())
        .map(|edge| &edge.spec);
    let may_patch = |node: &&ConcreteSpec| {
        !spec.patches.is_empty() && node.dependencies.iter().any(|edge| edge.spec == *spec)
    };
    let all = providers
        .chain(graph.iter().copied().filter(may_patch))
        .chain([spec]);
    all.map(|node| node.name.as_str()).collect()
}
