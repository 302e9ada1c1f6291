//! What a view asks of the recipes that have hooks, such as `add_files_to_view`.
//!
//! A hook never sees the real view. It works on a [`Draft`], from which spkg then makes the view as
//! it makes any other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spkg_spec::{ConcreteSpec, Name};

/// Why a hook could not be run, or what it raised.
pub type HookError = Box<dyn std::error::Error + Send + Sync>;

/// Runs the hooks of recipes. Each answer has one entry for each spec, in order.
pub trait ViewHooks {
    /// Whether the recipe has any. It must be cheap, since it is asked about every package.
    fn has_hooks(&self, spec: &ConcreteSpec) -> bool;

    /// Asks `view_source` and `view_destination`.
    fn places(&self, draft: &Draft, specs: &[ConcreteSpec]) -> Result<Vec<Places>, HookError>;

    /// Asks `view_file_conflicts`, and runs `add_files_to_view`.
    fn add_files(
        &self,
        draft: &Draft,
        specs: &[ConcreteSpec],
        offers: &[Offer],
    ) -> Result<Vec<Added>, HookError>;
}

/// A throwaway view.
#[derive(Debug, Serialize)]
pub struct Draft<'a> {
    /// The only folder in which hooks may write.
    pub scratch: &'a Path,
    /// The draft's root, which is inside that.
    pub root: PathBuf,
    /// `symlink`, `hardlink` or `copy`.
    pub link_type: &'static str,
    /// The folder below the root of each spec that a hook may ask about, by hash.
    pub folders: &'a BTreeMap<Name, PathBuf>,
}

/// Which folder of a package is merged into which folder of the draft.
#[derive(Debug, Deserialize)]
pub struct Places {
    pub source: PathBuf,
    pub destination: PathBuf,
}

/// The files of one package, each with its path from the root.
#[derive(Debug, Default, Serialize)]
pub struct Offer {
    /// Those that the package is to add.
    pub files: Vec<(PathBuf, PathBuf)>,
    /// Those whose name another package has taken.
    pub clashing: Vec<(PathBuf, PathBuf)>,
}

/// What the hooks of one package did, beyond what the draft shows.
#[derive(Debug, Deserialize)]
pub struct Added {
    /// The links that they made with `view.link`, which stand for the view's own kind of link.
    pub linked: Vec<PathBuf>,
    /// The clashing files that they take for conflicts.
    pub conflicts: Vec<PathBuf>,
}
