//! Which packages have tests. The index knows, so no Python is started.

use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, Name};

use crate::installed::{Selector, specs_of};
use crate::{Result, Workspace};

/// The recipes that have tests of their own and all of `tags`.
pub fn packages_with_tests(workspace: &Workspace, tags: &[String]) -> Result<Vec<Name>> {
    let recipes = workspace.recipes()?;
    let (mut names, is_tagged) = (recipes.names(), with_all(recipes, tags));
    names.retain(|name| is_tagged(name) && recipes.has_tests(name));
    Ok(names)
}

/// The installed packages that have all of `tags`, and for which there is a test to run.
pub fn installed_with_tests(workspace: &Workspace, tags: &[String]) -> Result<Vec<ConcreteSpec>> {
    let recipes = workspace.recipes()?;
    let is_tagged = with_all(recipes, tags);
    let mut specs = specs_of(Selector::new(workspace)?.any(&[])?);
    specs.retain(|it| is_tagged(&it.name) && has_tests(recipes, it).unwrap_or(false));
    Ok(specs)
}

/// Whether the package has tests, or a virtual that it provides has.
pub(super) fn has_tests(recipes: &Recipes, spec: &ConcreteSpec) -> Result<bool> {
    let is_tested = |name: &Name| recipes.has_tests(name);
    Ok(recipes.about(spec)?.has_tests || virtuals(recipes, spec)?.iter().any(is_tested))
}

/// The virtuals that a package provides.
pub(super) fn virtuals(recipes: &Recipes, spec: &ConcreteSpec) -> Result<Vec<Name>> {
    let recipe = recipes.of_node(spec)?;
    let provided = recipe.provided.iter().filter(|it| spec.satisfies(&it.when));
    Ok(provided.filter_map(|it| it.spec.name.clone()).collect())
}

fn with_all(recipes: &Recipes, tags: &[String]) -> impl Fn(&Name) -> bool {
    let tagged: Vec<_> = tags.iter().map(|tag| recipes.with_tag(tag)).collect();
    move |name| tagged.iter().all(|names| names.binary_search(name).is_ok())
}
