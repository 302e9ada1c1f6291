//! What a package depends on, and what depends on it.

use std::collections::{BTreeSet, HashSet};

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Bfs, Walker};
use spkg_recipe::relations::Reach;
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, Spec};

use crate::installed::{Selector, specs_of};
use crate::workspace::package_name;
use crate::{Result, Workspace};

/// The installed dependencies of the one installed package that `query` names, in order.
pub fn installed_dependencies(
    workspace: &Workspace,
    query: &Spec,
    types: DepTypes,
    transitive: bool,
) -> Result<Vec<ConcreteSpec>> {
    let spec = Selector::new(workspace)?.one(query, None)?.spec;
    let found = match transitive {
        true => spec.traverse(Order::Pre, types).split_off(1),
        false => spec.dependencies_of(types).map(|edge| &edge.spec).collect(),
    };
    those_installed(found, workspace)
}

/// The installed dependents of the one installed package that `query` names, in order.
pub fn installed_dependents(
    workspace: &Workspace,
    query: &Spec,
    transitive: bool,
) -> Result<Vec<ConcreteSpec>> {
    let spec = Selector::new(workspace)?.one(query, None)?.spec;
    let recorded = specs_of(workspace.store()?.installs()?.all()?);
    those_installed(above(&spec, &recorded, transitive), workspace)
}

/// The packages that the one named by `query` may depend on.
pub fn possible_dependencies(
    workspace: &Workspace,
    query: &Spec,
    reach: Reach,
) -> Result<BTreeSet<Name>> {
    let name = package_name(query)?;
    let relation = workspace.recipes()?.possible_dependencies(&[name], reach)?;
    let found = relation.keys().chain(relation.values().flatten());
    Ok(found.filter(|other| *other != name).cloned().collect())
}

/// The packages that may depend on the one named by `query`.
pub fn possible_dependents(
    workspace: &Workspace,
    query: &Spec,
    transitive: bool,
) -> Result<BTreeSet<Name>> {
    let found = workspace
        .recipes()?
        .possible_dependents(package_name(query)?, transitive)?;
    Ok(found.into_iter().collect())
}

fn those_installed<'a>(
    specs: impl IntoIterator<Item = &'a ConcreteSpec>,
    workspace: &Workspace,
) -> Result<Vec<ConcreteSpec>> {
    let installs = workspace.store()?.installs()?;
    let mut specs: Vec<_> = specs.into_iter().cloned().collect();
    specs.retain(|spec| installs.is_installed(spec.dag_hash()));
    specs.sort();
    Ok(specs)
}

/// Those of `recorded` that depend on `spec`, for whatever purpose.
fn above<'a>(
    spec: &'a ConcreteSpec,
    recorded: &'a [ConcreteSpec],
    transitive: bool,
) -> HashSet<&'a ConcreteSpec> {
    let mut graph = DiGraphMap::<_, ()>::new();
    for parent in recorded {
        graph.extend(parent.dependencies.iter().map(|edge| (&edge.spec, parent)));
    }
    if transitive {
        Bfs::new(&graph, spec).iter(&graph).skip(1).collect()
    } else {
        graph.neighbors(spec).collect()
    }
}
