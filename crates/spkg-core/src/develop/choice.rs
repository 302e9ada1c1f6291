//! Which packages to develop, and at which versions.

use spkg_env::Environment;
use spkg_spec::{DepTypes, Order, Spec, Version, traverse};

use crate::{Context, Error, Result, Workspace};

/// The locked specs that match, and all between them and the roots.
pub(super) fn with_dependents(specs: &[Spec], environment: &Environment) -> Result<Vec<Spec>> {
    let roots = environment
        .lockfile()?
        .roots
        .iter()
        .map(|root| &root.concrete);
    let mut affected = indexmap::IndexSet::new();
    for node in traverse(roots, Order::Post, DepTypes::ALL) {
        let is_above = node
            .dependencies
            .iter()
            .any(|edge| affected.contains(&edge.spec));
        if is_above || specs.iter().any(|spec| node.satisfies(spec)) {
            affected.insert(node);
        }
    }
    if let Some(spec) = specs
        .iter()
        .find(|spec| !affected.iter().any(|node| node.satisfies(spec)))
    {
        return Err(
            Error::refused(format!("nothing in the lockfile matches `{spec}`"))
                .hint("run `spkg concretize` first"),
        );
    }
    let names: indexmap::IndexSet<_> = affected.iter().map(|node| &node.name).collect();
    Ok(names.into_iter().cloned().map(Spec::named).collect())
}

/// The version that was named, or else the locked one, or else the recipe's highest.
pub(super) fn version_of(
    spec: &Spec,
    environment: &Environment,
    workspace: &Workspace,
) -> Result<Version> {
    let recipe = workspace.recipes()?.get(spec.name_or_empty())?;
    if let Some(version) = spec.versions.as_version() {
        return Ok(version.clone());
    }
    let locked = environment
        .lockfile()?
        .specs()
        .into_iter()
        .filter(|node| node.satisfies(spec));
    let versions: std::collections::BTreeSet<_> = locked.map(|node| &node.version).collect();
    if versions.len() > 1 {
        return Err(
            Error::refused(format!("the lockfile has several versions of `{spec}`"))
                .hint("name the one to develop, after an `@`"),
        );
    }
    let declared = recipe.versions.iter().map(|declared| &declared.version);
    let highest = || {
        declared
            .filter(|version| spec.versions.contains(version))
            .max()
    };
    let version = versions.first().copied().or_else(highest);
    version
        .cloned()
        .with_context(|| format!("the recipe has no version for `{spec}`"))
}
