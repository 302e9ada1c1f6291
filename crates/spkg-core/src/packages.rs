//! Searching the recipes.

use std::collections::BTreeSet;

use regex_lite::{Regex, RegexBuilder};
use serde_json::{Value, json};
use spkg_recipe::{DeclaredVersion, Recipes};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Spec, Variant, near_match};

use crate::{Error, Result};

/// Which packages to list. The default is all that are not virtual.
#[derive(Debug, Clone, Default)]
pub struct Search {
    /// Words or globs to look for in names, in any case. One must match.
    pub filters: Vec<String>,
    /// Look for them in descriptions too.
    pub in_descriptions: bool,
    /// The repositories to look in, if not all.
    pub namespaces: Vec<String>,
    /// Tags that a package must all have.
    pub tags: Vec<String>,
    pub with_virtuals: bool,
}

/// The names of the packages that match, sorted without regard to case.
pub fn search(recipes: &Recipes, search: &Search) -> Result<Vec<Name>> {
    let mut names = recipes.names();
    for namespace in &search.namespaces {
        recipes.repository(namespace)?;
    }
    if !search.namespaces.is_empty() {
        names.retain(|name| {
            search
                .namespaces
                .iter()
                .any(|repo| recipes.contains(&format!("{repo}.{name}")))
        });
    }
    if search.with_virtuals {
        names.extend(recipes.virtuals().cloned());
    }
    for tagged in search.tags.iter().map(|tag| recipes.with_tag(tag)) {
        names.retain(|name| tagged.binary_search(name).is_ok());
    }
    if !search.filters.is_empty() {
        let pattern = any_of(&search.filters)?;
        let is_described = |name| {
            recipes
                .details(name)
                .is_ok_and(|it| pattern.is_match(&it.about.description))
        };
        names = names
            .iter()
            .filter(|name| pattern.is_match(name) || (search.in_descriptions && is_described(name)))
            .cloned()
            .collect();
    }
    names.sort_by_cached_key(|name| name.to_lowercase());
    names.dedup();
    Ok(names)
}

/// A word matches anywhere in a text, and a glob must match all of it.
pub(crate) fn any_of(filters: &[String]) -> Result<Regex> {
    let alternative = |filter: &String| {
        let pattern = crate::glob::to_regex(filter);
        if filter.contains(['*', '?']) {
            format!("^{pattern}$")
        } else {
            pattern
        }
    };
    let pattern = filters
        .iter()
        .map(alternative)
        .collect::<Vec<_>>()
        .join("|");
    let built = RegexBuilder::new(&pattern)
        .case_insensitive(true)
        .dot_matches_new_line(true)
        .build();
    built.map_err(|_| Error::usage(format!("`{}` is not a valid glob", filters.join(" "))))
}

/// Each provider, once for each range of its versions that provides `wanted`.
pub fn providers(recipes: &Recipes, wanted: &Spec) -> Result<Vec<Spec>> {
    let name = wanted.name_or_empty();
    if !recipes.is_virtual(name) {
        let hint = match near_match(name, recipes.virtuals()) {
            Some(similar) => format!("did you mean `{similar}`?"),
            None => "`spkg providers` lists them".to_owned(),
        };
        return Err(Error::refused(format!("`{wanted}` is no virtual package")).hint(hint));
    }
    let mut found = Vec::new();
    for provider in recipes.providers(name) {
        let recipe = recipes.get(provider)?;
        let fitting = recipe
            .provided
            .iter()
            .filter(|provided| provided.spec.intersects_node(wanted));
        let range = |versions| Spec {
            versions,
            ..Spec::named(provider.clone())
        };
        let mut ranges: Vec<_> = fitting
            .map(|provided| range(provided.when.versions.clone()))
            .collect();
        ranges.sort_by_cached_key(Spec::to_string);
        ranges.dedup();
        found.extend(ranges);
    }
    Ok(found)
}

/// Whether the spec has the version that its recipe prefers. Without a recipe it does.
pub fn has_preferred_version(recipes: &Recipes, spec: &ConcreteSpec) -> bool {
    recipes.of_node(spec).ok().is_none_or(|recipe| {
        DeclaredVersion::preferred(&recipe.versions).is_none_or(|it| it.version == spec.version)
    })
}

/// Whether a variant of the spec has its default. One that the recipe does not declare has.
pub fn has_default_value(recipes: &Recipes, spec: &ConcreteSpec, variant: &Variant) -> bool {
    recipes.of_node(spec).ok().is_none_or(|recipe| {
        let mut definitions = recipe.variant_definitions(&variant.name).iter();
        let in_force = definitions.rfind(|definition| spec.satisfies(&definition.when));
        in_force.is_none_or(|definition| definition.default == variant.value.values())
    })
}

/// A package with the keys of `spack list --format version_json`.
pub fn to_json(recipes: &Recipes, name: &str) -> Result<Value> {
    let (recipe, about) = (recipes.get(name)?, recipes.details(name)?.about);
    let mut versions: Vec<_> = recipe
        .versions
        .iter()
        .map(|declared| &declared.version)
        .collect();
    versions.sort_by(|a, b| b.cmp(a));
    let of_type = |kind: DepTypes| {
        let edges = recipe
            .dependencies
            .iter()
            .filter(|edge| edge.types.contains(kind));
        let names: BTreeSet<_> = edges.map(|edge| edge.spec.name_or_empty()).collect();
        (kind.names().collect::<String>(), json!(names))
    };
    let kinds = [
        DepTypes::BUILD,
        DepTypes::LINK,
        DepTypes::RUN,
        DepTypes::TEST,
    ];
    Ok(json!({
        "name": name,
        "latest_version": versions.iter().find(|version| !version.is_develop()).or(versions.first()),
        "versions": versions,
        "homepage": about.homepage,
        "file": recipe.files.first().map(|file| file.to_string_lossy()),
        "maintainers": about.maintainers,
        "dependencies": kinds.into_iter().map(of_type).collect::<serde_json::Map<_, _>>(),
    }))
}
