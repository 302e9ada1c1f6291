//! `update` and `revert`, of `config` and of `env`.

use spkg_config::backup_of;
use spkg_core::settings::{self, Files};
use spkg_core::{Result, Workspace};

use crate::output;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The section or the environment
    pub(crate) name: String,
    /// Do not ask
    #[arg(short, long)]
    pub(crate) yes_to_all: bool,
}

pub(crate) fn update(files: Files, yes: bool, workspace: &Workspace) -> Result<()> {
    let rewrites = settings::plan_update(workspace, files)?;
    if rewrites.is_empty() {
        status!("No update needed");
    }
    for rewrite in rewrites {
        let (file, backup) = (rewrite.file.display(), backup_of(&rewrite.file));
        output::confirm(
            &format!("Update {file}, which older Spacks may then refuse?"),
            yes,
        )?;
        workspace.config_in(None)?.rewrite(&rewrite)?;
        status!("Updated {file} [backup={}]", backup.display());
    }
    Ok(())
}

pub(crate) fn revert(files: Files, yes: bool, workspace: &Workspace) -> Result<()> {
    for file in settings::plan_revert(workspace, files)? {
        output::confirm(&format!("Replace {} by its backup?", file.display()), yes)?;
        workspace.config_in(None)?.revert(&file)?;
        status!("Reverted {}", file.display());
    }
    Ok(())
}
