//! Whether this process stands in for Spack.

use std::path::Path;
use std::sync::OnceLock;

use spkg_core::Result;
use spkg_core::checkout::Shim;

static SHIM: OnceLock<Option<Shim>> = OnceLock::new();

/// Finds out whether this program lies in a shim.
pub(crate) fn init() -> Result<()> {
    let program = std::env::current_exe().unwrap_or_default();
    let shim = Shim::of_program(&program)?;
    SHIM.get_or_init(|| shim);
    Ok(())
}

pub(crate) fn shim() -> Option<&'static Shim> {
    SHIM.get()?.as_ref()
}

/// Whether the program was run as `spack`: in a shim, or through a link of that name.
pub(crate) fn is_spack() -> bool {
    let typed = std::env::args_os().next().unwrap_or_default();
    shim().is_some() || Path::new(&typed).ends_with("spack")
}

/// What the user types to run this program.
pub(crate) fn name() -> &'static str {
    if is_spack() { "spack" } else { "spkg" }
}
