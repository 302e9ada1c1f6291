//! The `env` commands that list, name and delete environments.

use std::path::PathBuf;

use spkg_core::environments::{self, RenameOptions};
use spkg_core::{Result, Workspace};
use spkg_host::Confirmed;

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

    /// Delete the named environment that has the new name, if there is one
    #[arg(short, long)]
    force: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct Track {
    /// The environment's folder
    dir: PathBuf,

    /// The name to give it [default: that of the folder]
    #[arg(short, long)]
    name: Option<String>,

    /// Do not ask, as spkg never does here
    #[arg(short, long)]
    yes_to_all: bool,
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
    // A `SPACK_ENV` that leads nowhere is no reason to refuse a list.
    let active = workspace.environment_folder().ok().flatten();
    let active = active.map(|folder| catalog.name_of(&folder));
    let marked = |name: String| match active.as_ref() == Some(&name) {
        true => paint(SUCCESS, name).to_string(),
        false => name,
    };
    let names: Vec<_> = catalog.names()?.into_iter().map(marked).collect();
    output::columns(&names, 4);
    Ok(())
}

pub(super) fn remove(args: &Remove, workspace: &Workspace) -> Result<()> {
    let deletion = environments::plan_deletion(workspace, &args.names, args.force)?;
    if args.yes_to_all || args.force {
        return deletion.delete(Confirmed::ByOption);
    }
    for path in deletion.other_contents()? {
        status!("This would also delete {}", path.display());
    }
    let names = args.names.join(", ");
    output::confirm(&format!("Delete {names}, and all in its folder?"), false)?;
    deletion.delete(Confirmed::ByAnswer)
}

pub(super) fn untrack(args: &Remove, workspace: &Workspace) -> Result<()> {
    for folder in environments::plan_deletion(workspace, &args.names, args.force)?.untrack()? {
        status!("No longer tracking {}", folder.display());
    }
    Ok(())
}

pub(super) fn rename(args: &Rename, workspace: &Workspace) -> Result<()> {
    let options = RenameOptions {
        from: args.from.clone(),
        to: args.to.clone(),
        are_folders: args.dir,
        replace: args.force.then_some(Confirmed::ByOption),
    };
    environments::rename(workspace, &options)?;
    status!("Renamed {} to {}", args.from, args.to);
    Ok(())
}

pub(super) fn track(args: &Track, workspace: &Workspace) -> Result<()> {
    let (folder, name) = environments::track(workspace, &args.dir, args.name.as_deref())?;
    status!("Tracking {} as {name}", folder.display());
    Ok(())
}
