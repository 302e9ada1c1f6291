//! Which commits an installed package came from, if its recipe had moved on by then.
//!
//! Such a package sets the variables that those recipes ask for, in its module and in `load`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use spkg_env::Commits;
use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use super::clones::Clones;
use super::snapshot;
use crate::{Result, Workspace};

/// Below a store's root. A hash stands for its recipe, so a file stays true after an uninstall.
const FOLDER: &str = ".spack-db/spkg-past-recipes";

fn file(store: &Path, spec: &ConcreteSpec) -> PathBuf {
    store.join(FOLDER).join(format!("{}.json", spec.dag_hash()))
}

pub(super) fn write(workspace: &Workspace, spec: &ConcreteSpec, commits: &Commits) -> Result<()> {
    let root = workspace.store()?.root();
    spkg_store::create_like_parent(&root.join(FOLDER))?;
    Ok(spkg_host::write_cache(
        file(root, spec),
        &serde_json::to_vec(commits)?,
    )?)
}

/// Takes out of `specs` those that came from earlier recipes, and gives them with those recipes.
pub(crate) fn take_pinned(
    workspace: &Workspace,
    specs: &mut Vec<ConcreteSpec>,
) -> Result<Vec<(Recipes, Vec<ConcreteSpec>)>> {
    let installs = workspace.store()?.installs()?;
    let read = |spec: &ConcreteSpec| -> Option<Commits> {
        let install = installs.installed(spec.dag_hash()).ok()??;
        let text = std::fs::read(file(installs.root_of(&install), spec)).ok()?;
        serde_json::from_slice(&text).ok()
    };
    let mut groups: BTreeMap<Commits, Vec<ConcreteSpec>> = BTreeMap::new();
    specs.retain(|spec| {
        let group = read(spec).map(|commits| groups.entry(commits).or_default());
        group.map(|group| group.push(spec.clone())).is_none()
    });
    let mut found = Vec::new();
    for (commits, group) in groups {
        let graph = traverse(&group, Order::Pre, DepTypes::ALL);
        let wanted = graph.iter().map(|node| node.name.as_str()).collect();
        match snapshot::open(
            &Clones::of(workspace)?,
            &commits,
            &wanted,
            workspace.cache()?,
        ) {
            Ok(recipes) => found.push((recipes, group)),
            Err(error) => {
                let news = "today's recipes stand in for those that some packages came from";
                workspace.reporter().warn_of(news, error);
                specs.extend(group);
            }
        }
    }
    Ok(found)
}
