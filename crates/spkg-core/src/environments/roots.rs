//! Adding specs to the manifest, and taking them out.

use spkg_env::{Environment, ROOTS};
use spkg_spec::Spec;

use crate::{Result, Workspace};

/// Which items of a list go.
#[derive(Debug, Clone)]
pub enum Removal {
    All,
    /// Those that satisfy one of these, each of which must match. A hash picks a locked root.
    Matching(Vec<Spec>),
}

/// Appends specs to [`ROOTS`] or to a definition, and gives those that it did not have.
pub fn add_roots<'a>(
    workspace: &Workspace,
    list: &str,
    specs: &'a [Spec],
) -> Result<Vec<&'a Spec>> {
    workspace.require_environment("add")?;
    if list == ROOTS {
        let unhashed = specs.iter().filter(|spec| spec.hash.is_none());
        let names = unhashed.filter_map(|spec| spec.name.as_ref());
        let recipes = workspace.recipes_of(names.clone().map(|name| name.as_str()))?;
        for name in names.filter(|name| !recipes.is_virtual(name)) {
            recipes.get(name)?;
        }
    }
    workspace.change_environment("add", |environment, transaction| {
        Ok(environment.add(transaction, list, specs)?)
    })
}

/// Removes items from a list, and gives them as they were written. With `unlock`, the lockfile and
/// the views lose them too.
pub fn remove_roots(
    workspace: &Workspace,
    list: &str,
    removal: &Removal,
    unlock: bool,
) -> Result<Vec<String>> {
    let outcome = workspace.change_environment("remove", |environment, transaction| {
        let removed = match removal {
            Removal::All => environment.clear(transaction, list)?,
            Removal::Matching(queries) if unlock && list == ROOTS => {
                let (mut removed, mut listed) = (Vec::new(), Vec::new());
                for query in queries {
                    let stranded = only_in_lockfile(environment, query)?;
                    listed.extend(stranded.is_empty().then(|| query.clone()));
                    removed.extend(stranded);
                }
                removed.extend(environment.remove(transaction, list, &listed)?);
                removed
            }
            Removal::Matching(queries) => environment.remove(transaction, list, queries)?,
        };
        if unlock {
            let environment = workspace.require_environment("remove")?;
            environment.prune_lockfile(transaction)?;
            workspace.update_views_within(transaction)?;
        }
        Ok(removed)
    });
    if unlock && outcome.is_err() {
        // The same command may have been killed when only the views were left to do.
        let _ = workspace.update_views();
    }
    outcome
}

/// The locked roots that a query names, if the manifest has lost them and has no other that it
/// names. A `remove` that did not unlock them, or was killed, leaves such roots.
fn only_in_lockfile(environment: &Environment, query: &Spec) -> Result<Vec<String>> {
    let mut listed = environment.groups()?.iter().flat_map(|group| &group.roots);
    if listed.any(|root| root.satisfies(query)) {
        return Ok(Vec::new());
    }
    let locked = environment.lockfile()?.roots.iter();
    let named = locked.filter(|root| root.spec.satisfies(query));
    Ok(named.map(|root| root.spec.to_string()).collect())
}
