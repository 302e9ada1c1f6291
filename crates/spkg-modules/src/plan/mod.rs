//! Everything that a command would change in a tree, worked out before anything is.

mod edits;
mod selection;

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use spkg_host::Owned;
use spkg_spec::ConcreteSpec;
use spkg_store::Modes;

use crate::tree::{self, Edit, Tree};
use crate::{Modules, Result, Warning};
use selection::Selection;

/// What to do to a tree. Modules that must change with the named ones are included unasked.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The specs whose modules are to be brought up to date.
    pub write: Vec<ConcreteSpec>,
    /// The specs whose modules are to go.
    pub remove: Vec<ConcreteSpec>,
    /// The spec whose module is to be the default of its folder.
    pub default: Option<ConcreteSpec>,
    /// Whether the modules of specs that are no longer installed go.
    pub prune: bool,
    /// Whether every module that spkg wrote goes, unless it is written again.
    pub delete_tree: bool,
    /// Whether a module whose file is taken is left out with a warning, and not an error.
    pub skip_clashes: bool,
}

/// The edits that fulfil a [`Request`].
#[derive(Debug)]
pub struct Plan {
    /// The folder of the tree.
    pub root: PathBuf,
    /// Only what changes, removals first.
    pub edits: Vec<Edit>,
    /// The positions of the edits, in the order to make them.
    order: Vec<usize>,
    /// What the site should know.
    pub warnings: Vec<Warning>,
    /// The modules that are right as they are, but perhaps for their permissions.
    unchanged: Vec<(PathBuf, Modes)>,
    debris: Vec<Owned>,
}

impl Modules<'_> {
    /// Reads the tree and decides what to change. Nothing is written.
    pub fn plan(&self, request: &Request) -> Result<Plan> {
        let mut broken = FxHashMap::<ConcreteSpec, String>::default();
        // Leaving out the module of a recipe that raises changes how its dependents are written.
        loop {
            let tree = Tree::read(&self.set.root, self.set.kind)?;
            let mut selection = Selection::of(self, request, tree, broken.keys())?;
            let mut specs = selection.described();
            specs.retain(|spec| !broken.contains_key(spec));
            let answers = self.site.recipes.environments(&specs)?;
            if answers.failures.is_empty() {
                let warnings = broken.into_iter().map(|(spec, reason)| {
                    let spec = spec.label();
                    Warning::BrokenRecipe { spec, reason }
                });
                selection.warnings.extend(warnings);
                return edits::plan(self, request, selection, &answers.environments);
            }
            broken.extend(answers.failures);
        }
    }
}

impl Plan {
    /// How many of the modules that were looked at need no change.
    pub fn unchanged(&self) -> usize {
        self.unchanged.len()
    }

    /// Makes every edit, or none.
    pub fn apply(&self) -> Result<()> {
        for debris in &self.debris {
            // What another user's killed command left may be theirs alone to remove.
            let _ = debris.remove();
        }
        for (file, modes) in &self.unchanged {
            modes.apply(&self.root.join(file))?;
        }
        if self.edits.is_empty() {
            Ok(())
        } else {
            spkg_host::create_shared_folder(&self.root)?;
            let edits: Vec<_> = self.order.iter().map(|&at| &self.edits[at]).collect();
            tree::apply(&self.root, &edits)
        }
    }
}
