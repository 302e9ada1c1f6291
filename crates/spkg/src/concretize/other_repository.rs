//! Advice for a request that the repositories in use cannot meet, but another can.

use anyhow::{Error, Result, anyhow};
use spkg_config::RepoSource;
use spkg_recipe::{Recipes, bundled};
use spkg_spec::{RESERVED_VARIANT_NAMES, Spec};

use crate::repositories;
use crate::session::Session;

const UPSTREAM_NAMESPACE: &str = "builtin";

/// Adds the command that switches repositories to the refusal of `requests`, if that may help.
pub(super) fn advise(refusal: Error, requests: &[Spec], session: &Session) -> Error {
    match hint(requests, session) {
        Ok(Some(hint)) => anyhow!("{refusal:#}\nhint: {hint}"),
        _ => refusal,
    }
}

fn hint(requests: &[Spec], session: &Session) -> Result<Option<String>> {
    let recipes = session.recipes()?;
    let mut named = requests.iter().flat_map(|request| {
        let dependencies = request.dependencies.iter().map(|edge| &edge.spec);
        std::iter::once(request).chain(dependencies)
    });
    let Some(missing) = named.find(|spec| spec.name.is_some() && !offers(recipes, None, spec))
    else {
        return Ok(None);
    };
    let label = Spec {
        name: missing.name.clone(),
        versions: missing.versions.clone(),
        variants: missing.variants.clone(),
        ..Spec::default()
    };
    let in_use = |namespace| {
        recipes
            .repositories()
            .iter()
            .any(|one| one.namespace == namespace)
    };

    Ok(if !in_use(bundled::NAMESPACE) {
        let own = session.recipes_in(vec![repositories::folder(&RepoSource::Bundled, session)?])?;
        offers(&own, None, missing).then(|| {
            format!(
                "the repository inside spkg has {label}; to use it, run `spkg repo add bundled`"
            )
        })
    } else if in_use(UPSTREAM_NAMESPACE) {
        offers(recipes, Some(UPSTREAM_NAMESPACE), missing).then(|| {
            format!("Spack's own repository has {label}; to use it, run `spkg repo remove bundled`")
        })
    } else {
        Some(
            "the repository inside spkg is small; to use Spack's own, run `spkg repo add builtin`"
                .to_owned(),
        )
    })
}

/// Whether there is a recipe for `spec` with its variants and a version that it allows.
fn offers(recipes: &Recipes, namespace: Option<&str>, spec: &Spec) -> bool {
    let name = spec.name_or_empty();
    let full_name = namespace.map_or(name.to_owned(), |namespace| format!("{namespace}.{name}"));
    let Ok(recipe) = recipes.get(&full_name) else {
        // A broken recipe is there, and has an error of its own.
        return recipes.is_virtual(name) || (namespace.is_none() && recipes.contains(name));
    };
    let is_known = |name: &str| {
        RESERVED_VARIANT_NAMES.contains(&name) || !recipe.variant_definitions(name).is_empty()
    };
    if !spec
        .variants
        .iter()
        .all(|variant| variant.propagate || is_known(&variant.name))
    {
        return false;
    }
    // One without versions stands for whatever is on the machine.
    let mut versions = recipe.versions.iter();
    recipe.versions.is_empty() || versions.any(|listed| spec.versions.contains(&listed.version))
}
