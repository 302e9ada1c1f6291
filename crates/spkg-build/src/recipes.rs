//! Which recipes each spec is built with.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spkg_recipe::Recipes;
use spkg_spec::ConcreteSpec;

/// Today's recipes, and earlier ones for the specs that were solved with those.
#[derive(Clone)]
pub struct BuildRecipes<'a> {
    pub current: &'a Recipes,
    pub earlier: FxHashMap<ConcreteSpec, Arc<Recipes>>,
}

impl<'a> From<&'a Recipes> for BuildRecipes<'a> {
    fn from(current: &'a Recipes) -> Self {
        let earlier = FxHashMap::default();
        Self { current, earlier }
    }
}

impl BuildRecipes<'_> {
    /// The recipes of `spec` and, as far as its build asks them, of its dependencies.
    pub fn of(&self, spec: &ConcreteSpec) -> &Recipes {
        self.earlier.get(spec).map_or(self.current, AsRef::as_ref)
    }
}
