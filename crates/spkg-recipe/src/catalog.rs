//! What Python workers may ask about the recipes.

use std::path::Path;

use spkg_python::services::Catalog;
use spkg_spec::{Name, Node, Spec};

use crate::Recipes;

impl Catalog for Recipes {
    fn recipe_name(&self, node: &Node) -> Name {
        self.name_for(node)
    }

    fn provides(&self, node: &Node, wanted: &Spec) -> bool {
        self.provides(node, wanted)
    }

    fn with_tag(&self, tag: &str) -> Vec<Name> {
        self.with_tag(tag)
    }

    fn cache(&self) -> &Path {
        &self.settings.cache
    }
}
