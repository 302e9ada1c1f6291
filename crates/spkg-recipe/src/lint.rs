//! Mistakes in a recipe's code that its directives do not show.

use serde_json::json;

use crate::{Error, Recipes};

impl Recipes {
    /// The line and a description of each mistake in the recipe's own file.
    pub fn lint(&self, package: &str) -> Result<Vec<(u32, String)>, Error> {
        let recipe = self.get(package)?;
        let file = recipe.files.first().map(|file| file.to_string_lossy());
        let arguments = json!({ "file": file, "class_line": recipe.line });
        self.ask_about(package, "spkg_worker.lint:mistakes", arguments)
    }
}
