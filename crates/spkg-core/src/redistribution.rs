//! What a recipe's `redistribute` directives allow in a mirror or a cache.

use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, Spec};

use crate::Result;

/// An installed package whose recipe has vanished can still be pushed.
pub(crate) fn allows_binary(recipes: &Recipes, spec: &ConcreteSpec) -> Result<bool> {
    if !recipes.contains(&spec.name) {
        return Ok(true);
    }
    let recipe = recipes.of_node(spec)?;
    let package = format!("{}.{}", recipe.namespace, recipe.name);
    allows(recipes, &package, Form::Binary, |when| spec.satisfies(when))
}

/// What of a package is passed on.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Source,
    Binary,
}

/// Whether every rule of `package` whose condition `applies` allows that form.
pub(crate) fn allows(
    recipes: &Recipes,
    package: &str,
    form: Form,
    applies: impl Fn(&Spec) -> bool,
) -> Result<bool> {
    let rules = recipes.details(package)?.redistribution;
    Ok(rules
        .iter()
        .filter(|rule| applies(&rule.when))
        .all(|rule| match form {
            Form::Source => rule.source,
            Form::Binary => rule.binary,
        }))
}
