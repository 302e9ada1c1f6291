//! The recipes, for a script that may never ask about one.

use std::path::Path;

use spkg_python::services::Catalog;
use spkg_spec::{Name, Node, Spec};

use crate::{Result, Workspace};

/// Opens the recipes on first use. Installed specs can be looked at even if that fails.
pub(super) struct LazyCatalog<'a> {
    workspace: &'a Workspace,
    cache: &'a Path,
    recipes: std::sync::OnceLock<Option<&'a dyn Catalog>>,
}

impl<'a> LazyCatalog<'a> {
    pub(super) fn new(workspace: &'a Workspace) -> Result<Self> {
        Ok(Self {
            workspace,
            cache: workspace.cache()?,
            recipes: Default::default(),
        })
    }

    fn recipes(&self) -> Option<&'a dyn Catalog> {
        let open = || Some(self.workspace.recipes().ok()? as &dyn Catalog);
        *self.recipes.get_or_init(open)
    }
}

impl Catalog for LazyCatalog<'_> {
    fn recipe_name(&self, node: &Node) -> Name {
        let recipes = self.recipes();
        recipes.map_or_else(|| node.name.clone(), |it| it.recipe_name(node))
    }

    fn provides(&self, node: &Node, wanted: &Spec) -> bool {
        self.recipes().is_some_and(|it| it.provides(node, wanted))
    }

    fn with_tag(&self, tag: &str) -> Vec<Name> {
        let recipes = self.recipes();
        recipes.map(|it| it.with_tag(tag)).unwrap_or_default()
    }

    fn cache(&self) -> &Path {
        self.cache
    }
}
