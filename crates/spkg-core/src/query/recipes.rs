//! Questions about all recipes at once. A recipe that does not load counts as declaring nothing.

use std::collections::{BTreeMap, BTreeSet};

use spkg_recipe::{PatchLocation, Recipes};
use spkg_spec::{ConcreteSpec, Name};

use crate::installed::{Selector, specs_of};
use crate::{Result, Workspace};

/// The maintainers of each of these packages, or with none of every package.
pub fn maintainers(recipes: &Recipes, packages: &[String]) -> Result<BTreeMap<Name, Vec<String>>> {
    let of = |name: &str| Ok((name.into(), recipes.details(name)?.about.maintainers));
    match packages {
        [] => Ok(recipes.names().iter().flat_map(|name| of(name)).collect()),
        _ => packages.iter().map(|name| of(name)).collect(),
    }
}

/// The packages of each of these maintainers, in any case, or with none of every maintainer.
pub fn maintained_by(recipes: &Recipes, users: &[String]) -> Result<BTreeMap<Name, Vec<String>>> {
    let mut packages: BTreeMap<Name, Vec<String>> = BTreeMap::new();
    for (package, listed) in maintainers(recipes, &[])? {
        for user in listed {
            if users.is_empty() || users.iter().any(|it| it.eq_ignore_ascii_case(&user)) {
                packages
                    .entry(user.into())
                    .or_default()
                    .push(package.to_string());
            }
        }
    }
    Ok(packages)
}

/// The packages with each of these tags, or with none with each tag that there is.
pub fn tagged(
    workspace: &Workspace,
    tags: &[Name],
    only_installed: bool,
) -> Result<BTreeMap<Name, Vec<Name>>> {
    let recipes = workspace.recipes()?;
    let tags = match tags {
        [] => recipes.tags(),
        _ => tags.to_vec(),
    };
    let with_packages = |tag: Name| (tag.clone(), recipes.with_tag(&tag));
    let mut tagged: BTreeMap<_, _> = tags.into_iter().map(with_packages).collect();
    if only_installed {
        let installed = specs_of(Selector::new(workspace)?.any(&[])?);
        let names = BTreeSet::from_iter(installed.iter().map(|spec| &spec.name));
        for packages in tagged.values_mut() {
            packages.retain(|name| names.contains(name));
        }
    }
    Ok(tagged)
}

/// The packages whose recipes allow others to extend them.
pub fn extendable(recipes: &Recipes) -> Vec<Name> {
    let mut names = recipes.names();
    names.retain(|name| recipes.details(name).is_ok_and(|it| it.about.extendable));
    names
}

/// The packages that can extend `extendee`, and the installed ones that do.
pub fn extensions(
    workspace: &Workspace,
    extendee: &ConcreteSpec,
) -> Result<(Vec<Name>, Vec<ConcreteSpec>)> {
    let recipes = workspace.recipes()?;
    let name = &extendee.name;
    crate::ensure!(
        recipes.about(extendee)?.extendable,
        "`{name}` is not an extendable package"
    );
    let node = extendee.to_spec();
    let mut names = Vec::from_iter(recipes.possible_dependents(name, false)?);
    names.retain(|other| {
        let extends = |it: &spkg_recipe::Extendee| {
            it.spec.name == node.name && it.spec.intersects_node(&node)
        };
        (recipes.get(other)).is_ok_and(|recipe| recipe.extendees.iter().any(extends))
    });
    let mut installed = specs_of(Selector::everywhere(workspace).any(&[])?);
    installed.retain(|spec| {
        names.binary_search(&spec.name).is_ok() && spec.direct_dependency(name) == Some(extendee)
    });
    Ok((names, installed))
}

/// One recipe's use of a patch. Packages are named with their namespaces.
#[derive(Debug, Clone)]
pub struct PatchUse {
    pub location: PatchLocation,
    /// The package whose recipe declares it.
    pub owner: String,
}

/// For each checksum that starts with `start`, the packages that the patch applies to.
pub fn patches(recipes: &Recipes, start: &str) -> BTreeMap<Name, BTreeMap<String, PatchUse>> {
    let full_name = |name: &str| match recipes.repository_of(name) {
        Some(repository) => format!("{}.{name}", repository.namespace),
        None => name.to_owned(),
    };
    let mut found: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for name in recipes.names() {
        let details = recipes.details(&name).unwrap_or_default().patches;
        let is_relevant = details.iter().any(|patch| patch.sha256.starts_with(start));
        let Some(Ok(recipe)) = is_relevant.then(|| recipes.get(&name)) else {
            continue;
        };
        let for_others =
            (recipe.dependencies.iter()).map(|it| (it.spec.name_or_empty(), &it.patches));
        for (patched, patches) in for_others.chain([(name.as_str(), &recipe.patches)]) {
            let known = patches
                .iter()
                .filter_map(|it| details.get(it.order as usize));
            for patch in known.filter(|patch| patch.sha256.starts_with(start)) {
                let (location, owner) = (patch.location.clone(), full_name(&name));
                let uses = found.entry(patch.sha256.clone()).or_default();
                uses.insert(full_name(patched), PatchUse { location, owner });
            }
        }
    }
    found
}
