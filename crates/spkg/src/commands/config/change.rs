//! The `config` commands that change a file.

use std::path::PathBuf;

use spkg_config::{Assignment, MANIFEST, Section, yaml};
use spkg_core::{Context, Error, Result, Workspace};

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
    path: String,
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
    let config = workspace.config()?;
    if let Some(file) = &args.file {
        let mut root = yaml::read(&workspace.context()?.current_dir.join(file))?;
        if let Some(body) = root.get_mut("spack") {
            root = std::mem::take(body);
        }
        config.add(scope, &root)?;
    }
    if let Some(path) = &args.path {
        let assignment = Assignment::parse(path)?;
        if !path.contains(':') {
            return Err(Error::usage(format!("`{path}` has no value"))
                .hint("write it like `config:build_jobs:4`"));
        }
        config.add(scope, &assignment.to_node())?;
    }
    Ok(())
}

pub(super) fn remove(args: &Remove, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    let config = workspace.config()?;
    let assignment = Assignment::parse(&args.path)?;
    if config.edit(scope, assignment.section, |document| {
        assignment.retract(document)
    })? {
        return Ok(());
    }
    let here = &config.writable_scope(scope)?.name;
    let holders = config.scopes_with(assignment.section, &assignment.target())?;
    let hint = match holders
        .iter()
        .find(|other| other.is_writable() && other.name != *here)
    {
        Some(other) => format!("it may be in another: pass `--scope {}`", other.name),
        None => format!(
            "`spkg config blame {}` shows where each value is",
            assignment.section
        ),
    };
    Err(Error::refused(format!("`{}` is not in the scope `{here}`", args.path)).hint(hint))
}

pub(super) fn edit(args: &Edit, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    // A manifest is found without being read, so that a broken one can be mended.
    let file = match (workspace.environment_folder()?, scope, args.section) {
        (Some(folder), None, _) => folder.join(MANIFEST),
        (.., Some(section)) => {
            let file = workspace.config()?.writable_scope(scope)?.file_of(section);
            file.context("the scope has no file")?
        }
        _ => return Err(Error::usage("name a section, or activate an environment")),
    };
    if args.print_file {
        outln!("{}", file.display());
        return Ok(());
    }
    fs_err::create_dir_all(file.parent().unwrap_or(&file))?;
    editor::open(&file)
}
