//! The lists that `dependencies` and `dependents` print.
//!
//! That a list is empty is said on standard error, so that a script does not take it for a name.

use spkg_core::{Result, Workspace};
use spkg_spec::{ConcreteSpec, Name};

use crate::listing::Listing;
use crate::output;

/// Prints package names, which are in order.
pub(crate) fn print_names<'a>(names: impl IntoIterator<Item = &'a Name>, if_none: &str) {
    let mut names = names.into_iter().peekable();
    match names.peek() {
        Some(_) => output::list(names, 0),
        None => status!("{if_none}"),
    }
}

/// Prints installed specs, as `find -l` does.
pub(crate) fn print_installed(
    specs: &[ConcreteSpec],
    if_none: &str,
    workspace: &Workspace,
) -> Result<()> {
    if specs.is_empty() {
        status!("{if_none}");
        return Ok(());
    }
    let listing = Listing {
        hash_length: Some(7),
        ..Listing::default()
    };
    listing.print(specs, workspace.store()?)
}
