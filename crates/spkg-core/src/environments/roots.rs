//! Adding specs to the manifest, and taking them out.

use spkg_env::ROOTS;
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
        let recipes = workspace.recipes()?;
        let unhashed = specs.iter().filter(|spec| spec.hash.is_none());
        let names = unhashed.filter_map(|spec| spec.name.as_ref());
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
    workspace.change_environment("remove", |environment, transaction| {
        let removed = match removal {
            Removal::All => environment.clear(transaction, list)?,
            Removal::Matching(queries) => environment.remove(transaction, list, queries)?,
        };
        if unlock {
            let environment = workspace.require_environment("remove")?;
            environment.prune_lockfile(transaction)?;
            workspace.update_views_within(transaction)?;
        }
        Ok(removed)
    })
}
