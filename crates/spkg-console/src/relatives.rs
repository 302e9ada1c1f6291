//! Lists of a package's dependencies or dependents.
//!
//! That a list is empty is said on standard error, so that a script does not take it for a name.

use spkg_core::{Result, Workspace};
use spkg_spec::{ConcreteSpec, Name};

use crate::listing::{Listing, SHORT_HASH};
use crate::output;

/// Prints package names, which are in order.
pub fn print_names<'a>(names: impl IntoIterator<Item = &'a Name>, if_none: &str) {
    let mut names = names.into_iter().peekable();
    match names.peek() {
        Some(_) => output::list(names, 0),
        None => status!("{if_none}"),
    }
}

/// Prints installed specs, each with the start of its hash.
pub fn print_installed(specs: &[ConcreteSpec], if_none: &str, workspace: &Workspace) -> Result<()> {
    if specs.is_empty() {
        status!("{if_none}");
        return Ok(());
    }
    let listing = Listing {
        hash_length: Some(SHORT_HASH),
        ..Listing::default()
    };
    listing.print(specs, workspace.store()?)
}
