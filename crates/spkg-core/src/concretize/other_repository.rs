//! Advice for a request that the repositories in use cannot meet, but another can.

use crate::{Error, Result};
use spkg_config::RepoSource;
use spkg_recipe::{Recipe, Recipes, bundled};
use spkg_spec::{RESERVED_VARIANT_NAMES, Spec};

use crate::Workspace;
use crate::workspace::{past_recipes, repositories};

const UPSTREAM_NAMESPACE: &str = "builtin";

/// Adds the command that switches repositories to the refusal of `requests`, if that may help.
pub(super) fn advise(refusal: Error, requests: &[Spec], workspace: &Workspace) -> Error {
    match hints(requests, workspace) {
        Ok(hints) => hints.into_iter().flatten().fold(refusal, Error::hint),
        _ => refusal,
    }
}

fn hints(requests: &[Spec], workspace: &Workspace) -> Result<[Option<String>; 2]> {
    let recipes = workspace.recipes()?;
    let missing = wanted(requests).find(|spec| is_missing(recipes, spec));
    let dropped = |spec| {
        past_recipes::hint_for_dropped(workspace, spec)
            .ok()
            .flatten()
    };
    let earlier = missing.as_ref().and_then(dropped);
    let in_use = |namespace| {
        recipes
            .repositories()
            .iter()
            .any(|it| it.namespace == namespace)
    };
    let is_upstreams = |request: &Spec| {
        let repository = recipes.repository_of(request.name_or_empty());
        repository.is_some_and(|it| it.namespace == UPSTREAM_NAMESPACE)
    };

    let elsewhere = match (in_use(bundled::NAMESPACE), in_use(UPSTREAM_NAMESPACE), missing) {
        (false, _, Some(spec)) => {
            let folder = repositories::folder(&RepoSource::Bundled, workspace)?;
            declares(&workspace.recipes_in(vec![folder])?, bundled::NAMESPACE, &spec).then(|| {
                format!("the repository inside spkg has {spec}; to use it, run `spkg repo add bundled`")
            })
        }
        (true, false, Some(_)) => Some(
            "the repository inside spkg is small; to use Spack's own, run `spkg repo add builtin`".into(),
        ),
        (true, true, Some(spec)) => declares(recipes, UPSTREAM_NAMESPACE, &spec).then(|| {
            format!("Spack's own repository has {spec}; to use it, run `spkg repo remove bundled`")
        }),
        (true, true, None) if requests.iter().any(is_upstreams) => Some(
            "recipes inside spkg may hide what this needs; to use only Spack's own, run `spkg repo remove bundled`".into(),
        ),
        _ => None,
    };
    Ok([earlier, elsewhere])
}

/// What the requests ask of each recipe. After `%` only the name counts: compilers come from the
/// machine, in any version.
fn wanted(requests: &[Spec]) -> impl Iterator<Item = Spec> {
    let name_only = |spec: &Spec| Spec {
        name: spec.name.clone(),
        ..Spec::default()
    };
    let own = move |spec: &Spec| Spec {
        versions: spec.versions.clone(),
        variants: spec.variants.clone(),
        ..name_only(spec)
    };
    let edges = requests.iter().flat_map(|request| &request.dependencies);
    let below = edges.map(move |edge| {
        if edge.direct {
            name_only(&edge.spec)
        } else {
            own(&edge.spec)
        }
    });
    requests
        .iter()
        .map(own)
        .chain(below)
        .filter(|spec| spec.name.is_some())
}

/// A broken recipe is not missing, and has an error of its own.
fn is_missing(recipes: &Recipes, spec: &Spec) -> bool {
    let name = spec.name_or_empty();
    match recipes.get(name) {
        Ok(recipe) => !allows(&recipe, spec),
        Err(_) => !recipes.contains(name) && !recipes.is_virtual(name),
    }
}

fn declares(recipes: &Recipes, namespace: &str, spec: &Spec) -> bool {
    let recipe = recipes.get(&format!("{namespace}.{}", spec.name_or_empty()));
    recipe.is_ok_and(|recipe| allows(&recipe, spec))
}

/// Whether the recipe has the variants of `spec` and lists a version that it allows.
fn allows(recipe: &Recipe, spec: &Spec) -> bool {
    let is_known = |name: &str| {
        RESERVED_VARIANT_NAMES.contains(&name) || !recipe.variant_definitions(name).is_empty()
    };
    let mut variants = spec.variants.iter();
    variants.all(|variant| variant.propagate || is_known(&variant.name))
        && (spec.versions.is_any()
            || recipe
                .versions
                .iter()
                .any(|listed| spec.versions.contains(&listed.version)))
}
