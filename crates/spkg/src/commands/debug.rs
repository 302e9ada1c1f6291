//! `spkg debug`.

use spkg_core::{Result, Workspace};

/// Print what a bug report needs
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// What to print
    #[arg(value_parser = ["report"])]
    what: String,
}

pub(crate) fn run(_: Args, workspace: &Workspace) -> Result<()> {
    let report = spkg_core::query::installation(workspace)?;
    let known = |fact: Option<String>| fact.unwrap_or_else(|| "not available".to_owned());
    let own = env!("CARGO_PKG_VERSION");
    outln!(
        "* **Spack:** {} (spkg {own})",
        spkg_env::Lockfile::SPACK_VERSION
    );
    outln!("* **Builtin repo:** {}", known(report.builtin));
    outln!("* **Python:** {}", known(report.python));
    outln!("* **Platform:** {}", workspace.host()?);
    Ok(())
}
