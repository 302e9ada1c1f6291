//! The `env` commands that list, name and delete environments.

use std::path::{Path, PathBuf};

use spkg_core::{Context, Error, Result, WithHint, Workspace, ensure};
use spkg_env::Catalog;

use crate::output::{self, ACCENT, SUCCESS, paint};

#[derive(Debug, clap::Args)]
pub(super) struct Remove {
    /// Names of environments
    #[arg(value_name = "ENV", required = true)]
    names: Vec<String>,

    /// Do not ask
    #[arg(short, long)]
    yes_to_all: bool,

    /// Do not ask, and go on even if it is active or included in another
    #[arg(short, long)]
    force: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct Rename {
    /// Its present name
    #[arg(value_name = "ENV")]
    from: String,

    /// Its new name
    #[arg(value_name = "NAME")]
    to: String,

    /// Take both as folders
    #[arg(short, long)]
    dir: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct Track {
    /// The environment's folder
    dir: PathBuf,

    /// The name to give it [default: that of the folder]
    #[arg(short, long)]
    name: Option<String>,
}

pub(super) fn status(workspace: &Workspace) -> Result<()> {
    let mark = paint(ACCENT, "==>");
    match workspace.environment_folder()? {
        Some(folder) if folder == workspace.context()?.current_dir => {
            outln!(
                "{mark} Using spack.yaml in current directory: {}",
                folder.display()
            );
        }
        Some(folder) => outln!(
            "{mark} In environment {}",
            workspace.catalog()?.name_of(&folder)
        ),
        None => outln!("{mark} No active environment"),
    }
    Ok(())
}

pub(super) fn list(workspace: &Workspace) -> Result<()> {
    let catalog = workspace.catalog()?;
    let active = active_folder(workspace).map(|folder| catalog.name_of(&folder));
    let marked = |name: String| match active.as_ref() == Some(&name) {
        true => paint(SUCCESS, name).to_string(),
        false => name,
    };
    let names: Vec<_> = catalog.names()?.into_iter().map(marked).collect();
    output::columns(&names, 4);
    Ok(())
}

pub(super) fn remove(args: &Remove, workspace: &Workspace) -> Result<()> {
    let folders = removable(args, workspace)?;
    let names = args.names.join(", ");
    output::confirm(
        &format!("Delete {names}, and all in its folder?"),
        args.yes_to_all || args.force,
    )?;
    for (name, folder) in args.names.iter().zip(folders) {
        // This removes a tracked environment's link, and not what it leads to.
        fs_err::remove_dir_all(&folder)?;
        status!("Removed the environment {name}");
    }
    Ok(())
}

pub(super) fn untrack(args: &Remove, workspace: &Workspace) -> Result<()> {
    let folders = removable(args, workspace)?;
    if let Some((name, _)) = args
        .names
        .iter()
        .zip(&folders)
        .find(|(_, folder)| !folder.is_symlink())
    {
        return Err(
            Error::refused(format!("`{name}` is not a tracked environment"))
                .hint(format!("`spkg env remove {name}` deletes it")),
        );
    }
    for folder in folders {
        let target = fs_err::read_link(&folder)?;
        fs_err::remove_file(&folder)?;
        status!("No longer tracking {}", target.display());
    }
    Ok(())
}

pub(super) fn rename(args: &Rename, workspace: &Workspace) -> Result<()> {
    let catalog = workspace.catalog()?;
    let (from, to) = match args.dir {
        true => (
            workspace.environment_at(Path::new(&args.from))?,
            PathBuf::from(&args.to),
        ),
        false => (catalog.named(&args.from)?, catalog.folder(&args.to)?),
    };
    ensure_unused(&args.from, &from, &[], &catalog, workspace)?;
    ensure!(
        to.symlink_metadata().is_err(),
        "`{}` already exists",
        to.display()
    );
    fs_err::create_dir_all(to.parent().unwrap_or(&to))?;
    fs_err::rename(from, to)?;
    status!("Renamed {} to {}", args.from, args.to);
    Ok(())
}

pub(super) fn track(args: &Track, workspace: &Workspace) -> Result<()> {
    let folder = workspace.environment_at(&args.dir)?;
    let own_name = folder.file_name().and_then(|name| name.to_str());
    let name = args
        .name
        .as_deref()
        .or(own_name)
        .context("the folder has no name")
        .hint("pass `--name`")?;
    let link = workspace.catalog()?.folder(name)?;
    if link.symlink_metadata().is_ok() {
        return Err(
            Error::refused(format!("there is already an environment `{name}`"))
                .hint("pass `--name`"),
        );
    }
    fs_err::create_dir_all(link.parent().unwrap_or(&link))?;
    fs_err::os::unix::fs::symlink(&folder, &link)?;
    status!("Tracking {} as {name}", folder.display());
    Ok(())
}

/// A `SPACK_ENV` that leads nowhere is no reason to refuse these commands.
fn active_folder(workspace: &Workspace) -> Option<PathBuf> {
    workspace.environment_folder().ok().flatten()
}

fn removable(args: &Remove, workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let catalog = workspace.catalog()?;
    let mut folders = Vec::new();
    for name in &args.names {
        let folder = catalog.named(name)?;
        if !args.force {
            ensure_unused(name, &folder, &args.names, &catalog, workspace)?;
        }
        folders.push(folder);
    }
    Ok(folders)
}

/// Fails if the environment is active, or included in a named one other than those `leaving`.
fn ensure_unused(
    name: &str,
    folder: &Path,
    leaving: &[String],
    catalog: &Catalog,
    workspace: &Workspace,
) -> Result<()> {
    if active_folder(workspace).as_deref() == Some(folder) {
        return Err(
            Error::refused(format!("`{name}` is active")).hint("run `spkg env deactivate` first")
        );
    }
    for other in catalog
        .names()?
        .into_iter()
        .filter(|other| !leaving.contains(other))
    {
        // A broken environment includes nothing that could be lost.
        let Ok(environment) = workspace.open_environment(catalog.folder(&other)?) else {
            continue;
        };
        if environment
            .included_lockfiles()
            .iter()
            .any(|file| file.parent() == Some(folder))
        {
            return Err(Error::refused(format!("`{name}` is included in `{other}`"))
                .hint("take it out of that manifest first"));
        }
    }
    Ok(())
}
