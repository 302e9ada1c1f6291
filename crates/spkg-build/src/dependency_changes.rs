//! Whether a node still has the dependencies that its recipe declares. The hash of a recipe leaves
//! them out, so it does not tell.

use spkg_recipe::{Dependency, LANGUAGES, Recipes};
use spkg_spec::{ConcreteSpec, DepTypes};

use crate::plan::WRAPPER_PACKAGE;
use crate::{Error, Result};

/// Fails if the recipe of one of `specs` has gained, lost or changed a dependency since its solve.
pub fn check_dependencies(specs: &[&ConcreteSpec], recipes: &Recipes) -> Result<()> {
    let mut changes = String::new();
    // Before Spack 1.0, compilers were no dependencies.
    for spec in specs.iter().filter(|it| it.annotations.compiler.is_none()) {
        let recipe = recipes.of_node(spec)?;
        let label = spec.label();
        let is_implied = |it: &Dependency| {
            recipe.implies_languages && LANGUAGES.contains(&it.spec.name_or_empty())
        };
        for dependency in &recipe.dependencies {
            if !is_implied(dependency) && is_unmet(dependency, spec) {
                let (wanted, place) = (&dependency.spec, recipe.place(dependency.at));
                changes += &format!("\n  {label}: it now depends on `{wanted}` ({place})");
            }
        }
        for edge in &spec.dependencies {
            let name = &edge.spec.name;
            let mut declared = recipe.dependencies.iter().flat_map(|it| &it.spec.name);
            let is_added_by_compiler = || {
                name == WRAPPER_PACKAGE
                    || edge.virtuals.iter().any(|it| it == "libc")
                    || (recipes.of_node(&edge.spec)).is_ok_and(|it| it.has_tag("runtime"))
            };
            if !declared.any(|it| it == name || edge.virtuals.contains(it))
                && !is_added_by_compiler()
            {
                changes += &format!("\n  {label}: it no longer depends on `{name}`");
            }
        }
    }
    match changes.is_empty() {
        true => Ok(()),
        false => Err(Error::RecipesChanged(changes)),
    }
}

fn is_unmet(dependency: &Dependency, spec: &ConcreteSpec) -> bool {
    let edges_to = |name: &str| {
        let edges = spec.dependencies.iter();
        let found =
            edges.filter(|it| it.spec.name == name || it.virtuals.iter().any(|v| v == name));
        found.collect::<Vec<_>>()
    };
    let (wanted, types) = (&dependency.spec, dependency.types - DepTypes::TEST);
    // A solve does not see the tools of a node's dependencies, but `satisfies` does.
    let mut conditions = dependency.when.dependencies.iter();
    let is_certain = conditions.all(|it| !edges_to(it.spec.name_or_empty()).is_empty());
    if types.is_empty() || !is_certain || !spec.satisfies(&dependency.when) {
        return false;
    }
    let own = wanted.without_dependencies();
    let mut found = DepTypes::empty();
    for edge in edges_to(wanted.name_or_empty()) {
        // The versions of a virtual are not those of its provider.
        if edge.spec.name != wanted.name_or_empty() || edge.spec.satisfies(&own) {
            found |= edge.deptypes;
        }
    }
    !found.contains(types)
}
