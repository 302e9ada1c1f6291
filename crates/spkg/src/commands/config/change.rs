//! The `config` commands that change a file.

use std::path::PathBuf;

use spkg_config::Section;
use spkg_core::{Result, Workspace, settings};

use crate::editor;

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = true)]
pub(super) struct Add {
    /// Keys and a value, joined by colons, such as `config:build_jobs:4`
    path: Option<String>,

    /// Add all that this file of sections holds
    #[arg(short, long)]
    file: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub(super) struct Remove {
    /// Keys, and for a list the item, joined by colons, such as `config:build_stage:/tmp`
    pub(super) path: String,
}

#[derive(Debug, clap::Args)]
pub(super) struct Edit {
    /// The section; in an environment, any opens the manifest
    section: Option<Section>,

    /// Only print the file's path
    #[arg(long)]
    print_file: bool,
}

pub(super) fn add(args: &Add, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    if let Some(file) = &args.file {
        settings::add_file(workspace, scope, file)?;
    }
    args.path
        .iter()
        .try_for_each(|path| settings::add(workspace, scope, path))
}

pub(super) fn edit(args: &Edit, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    let file = settings::file_to_edit(workspace, scope, args.section)?;
    if args.print_file {
        outln!("{}", file.display());
        return Ok(());
    }
    fs_err::create_dir_all(file.parent().unwrap_or(&file))?;
    editor::open(&file)
}
