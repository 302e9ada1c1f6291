//! The user's text editor.

use std::path::Path;
use std::process::Command;

use spkg_core::{Context, Result, WithHint, ensure};

/// Opens a file in the editor that the environment names, and waits for it.
pub fn open(file: &Path) -> Result<()> {
    let mut named = ["SPACK_EDITOR", "VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok());
    let editor = named
        .find(|value| !value.trim().is_empty())
        .unwrap_or_else(|| "vi".to_owned());
    let words = shlex::split(&editor).unwrap_or_default();
    let failed = || format!("cannot run the editor `{editor}`");
    let (program, options) = words
        .split_first()
        .with_context(failed)
        .hint("set `EDITOR`")?;
    crate::output::flush();
    let status = Command::new(program)
        .args(options)
        .arg(file)
        .status()
        .with_context(failed)
        .hint("set `EDITOR`")?;
    ensure!(
        status.success(),
        "the editor `{editor}` ended with {status}"
    );
    Ok(())
}
