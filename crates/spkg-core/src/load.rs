//! The changes that put installed packages into a shell's environment, or take them out.

use spkg_modules::run::{LOADED_HASHES, site_modules};
use spkg_shell::{Changes, Op};
use spkg_spec::{ConcreteSpec, Spec};

use crate::installed::{Selector, specs_of};
use crate::{Error, Result, Workspace};

/// What is loaded and satisfies any of `queries`, or all that is loaded if there are none.
pub fn loaded(workspace: &Workspace, queries: &[Spec]) -> Result<Vec<ConcreteSpec>> {
    let (mut specs, loaded) = (
        specs_of(Selector::new(workspace)?.any(queries)?),
        loaded_hashes(workspace)?,
    );
    specs.retain(|spec| loaded.contains(&spec.dag_hash()));
    Ok(specs)
}

/// Loads one package for each query. With `first`, the first of several matches is taken.
pub fn load(workspace: &Workspace, queries: &[Spec], first: bool) -> Result<Changes> {
    let (selector, loaded) = (Selector::new(workspace)?, loaded_hashes(workspace)?);
    let (mut changes, mut done) = (Changes::new(), Vec::new());
    for query in queries {
        let spec = selector.one_or_first(query, first)?.spec;
        // Each spec is loaded on its own and once, so that unloading it takes away just its share.
        if done.contains(&spec) {
            continue;
        }
        let own = share_of(&spec, workspace)?;
        if loaded.contains(&spec.dag_hash()) {
            changes.extend(own.reversed());
            changes.remove_path(LOADED_HASHES, spec.dag_hash());
        }
        changes.extend(own);
        changes.prepend_path(LOADED_HASHES, spec.dag_hash());
        done.push(spec);
    }
    let mut all = workspace.load_site_modules(&site_modules(&done), workspace.variables()?);
    all.extend(changes);
    Ok(all)
}

/// Unloads one package for each query, or everything if there are none.
pub fn unload(workspace: &Workspace, queries: &[Spec]) -> Result<Changes> {
    let (hashes, installs) = (loaded_hashes(workspace)?, workspace.store()?.installs()?);
    let selector =
        Selector::everywhere(workspace).accepting(|found| hashes.contains(&found.spec.dag_hash()));
    let mut leaving = Vec::new();
    for query in queries {
        if selector.any(std::slice::from_ref(query))?.is_empty() {
            return Err(
                Error::refused(format!("`{query}` is not loaded")).hint("see `spkg load --list`")
            );
        }
        leaving.push(selector.one(query, None)?.spec);
    }
    let of = |spec: &ConcreteSpec| share_of(spec, workspace);
    let (mut changes, mut staying) = (Changes::new(), Vec::new());
    for hash in hashes.iter().copied() {
        let spec = installs.get(hash)?.map(|install| install.spec);
        if leaving.is_empty() || spec.as_ref().is_some_and(|spec| leaving.contains(spec)) {
            changes.extend(
                spec.as_ref()
                    .map(of)
                    .transpose()?
                    .unwrap_or_default()
                    .reversed(),
            );
            changes.remove_path(LOADED_HASHES, hash);
        } else {
            staying.extend(spec);
        }
    }
    // A variable that a package which stays has also set gets that package's value back.
    let unset: Vec<_> = changes
        .iter()
        .filter(|c| c.op == Op::Unset)
        .map(|c| c.name.clone())
        .collect();
    for spec in staying.iter().rev().filter(|_| !unset.is_empty()) {
        changes.extend(
            of(spec)?
                .into_iter()
                .filter(|c| c.op == Op::Set && unset.contains(&c.name)),
        );
    }
    let mut all = workspace.unload_site_modules(&site_modules(&staying), workspace.variables()?);
    all.extend(changes);
    Ok(all)
}

fn share_of(spec: &ConcreteSpec, workspace: &Workspace) -> Result<Changes> {
    workspace.run_environment(std::slice::from_ref(spec), None)
}

/// The hashes that are loaded in the shell that started us, the latest first.
pub(crate) fn loaded_hashes(workspace: &Workspace) -> Result<Vec<&str>> {
    let list = workspace
        .context()?
        .variable(LOADED_HASHES)
        .unwrap_or_default();
    Ok(list.split(':').filter(|hash| !hash.is_empty()).collect())
}
