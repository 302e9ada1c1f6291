//! `spkg reindex`.

use spkg_core::words::counted;
use spkg_core::{Result, Workspace};
use spkg_store::Unrecovered;

/// Rebuild the store's database from the installed prefixes
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Also record prefixes that lack an install manifest, whose builds may not have finished
    #[arg(long)]
    trust_unfinished: bool,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let report = spkg_core::verify::reindex(workspace, args.trust_unfinished)?;
    if let Some(damage) = &report.damage {
        warning!(
            "the old database was damaged ({damage}), so every package now counts as explicit"
        );
    }
    for problem in &report.unrecovered {
        warning!("{problem}");
    }
    if report
        .unrecovered
        .iter()
        .any(|problem| matches!(problem, Unrecovered::NoManifest(_)))
    {
        warning!(
            "if those without a manifest are whole, `spkg reindex --trust-unfinished` records them"
        );
    }
    if let Some(backup) = &report.backup {
        status!("Kept the old database as {}", backup.display());
    }
    status!(
        "Recorded {} in {}",
        counted(report.prefixes, "package"),
        report.index.display()
    );
    Ok(())
}
