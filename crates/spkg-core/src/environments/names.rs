//! Naming, renaming and deleting environments.

use std::path::{Path, PathBuf};

use spkg_config::{GROUP_LOCK, MANIFEST, Transaction};
use spkg_env::{Catalog, STATE_FOLDER};
use spkg_host::{Confirmed, Owned};

use crate::{Context, Error, Result, WithHint, Workspace, ensure};

/// Named environments that may be deleted.
pub struct Deletion<'a> {
    workspace: &'a Workspace,
    names: &'a [String],
    force: bool,
    folders: Vec<PathBuf>,
}

/// Finds the environments. Without `force`, none may be active or included in another.
pub fn plan_deletion<'a>(
    workspace: &'a Workspace,
    names: &'a [String],
    force: bool,
) -> Result<Deletion<'a>> {
    let catalog = workspace.catalog()?;
    let mut folders = Vec::new();
    for name in names {
        let folder = catalog.named(name)?;
        if !force {
            ensure_unused(name, &folder, names, &catalog, workspace)?;
        }
        folders.push(folder);
    }
    Ok(Deletion {
        workspace,
        names,
        force,
        folders,
    })
}

impl Deletion<'_> {
    /// What the folders hold besides the environments' own files, such as working copies.
    pub fn other_contents(&self) -> Result<Vec<PathBuf>> {
        let own = [MANIFEST, spkg_env::LOCKFILE, STATE_FOLDER, GROUP_LOCK];
        let mut others = Vec::new();
        for folder in self.folders.iter().filter(|folder| !folder.is_symlink()) {
            for entry in fs_err::read_dir(folder)? {
                let path = entry?.path();
                others.extend((!own.iter().any(|name| path.ends_with(name))).then_some(path));
            }
        }
        others.sort();
        Ok(others)
    }

    /// Deletes each folder with all that is in it. Of a tracked environment only the name goes.
    pub fn delete(self, confirmed: Confirmed) -> Result<()> {
        let Self {
            workspace,
            names,
            force,
            folders,
        } = self;
        let catalog = workspace.catalog()?;
        for (name, folder) in names.iter().zip(&folders) {
            // A name may have been given twice, or somebody else may have been quicker.
            if folder.symlink_metadata().is_err() {
                continue;
            }
            let lock = hold(folder, workspace)?;
            catalog.named(name)?;
            if !force {
                ensure_unused(name, folder, names, &catalog, workspace)?;
            }
            // The environment may have a store of its own, which only its manifest can tell.
            let own = workspace.within(folder.clone());
            let keeper = if own.store().is_ok() { &own } else { workspace };
            let is_tracked = lock.is_none();
            let doomed = Owned::named_by_user(folder, confirmed);
            if !is_tracked {
                // While the manifest is there, running the command again finishes the work.
                doomed
                    .part(STATE_FOLDER)
                    .and_then(|state| match state.path().is_symlink() {
                        true => Ok(()),
                        false => state.empty_except(&["transaction_lock"]),
                    })?;
                doomed.empty_except(&[MANIFEST, STATE_FOLDER, GROUP_LOCK])?;
                doomed.part(MANIFEST)?.remove()?;
            }
            // NFS cannot remove the folder of a file that is open.
            drop(lock);
            doomed.remove()?;
            if !is_tracked && let Err(error) = keeper.forget_environment(folder) {
                workspace
                    .reporter()
                    .warn_of("the store still keeps its packages", error);
            }
            workspace
                .reporter()
                .status(format_args!("Removed the environment {name}"));
        }
        Ok(())
    }

    /// Takes away the names of tracked environments, and gives the folders that they led to.
    pub fn untrack(self) -> Result<Vec<PathBuf>> {
        let mut named = self.names.iter().zip(&self.folders);
        if let Some((name, _)) = named.find(|(_, folder)| !folder.is_symlink()) {
            return Err(
                Error::refused(format!("`{name}` is not a tracked environment"))
                    .hint(format!("`spkg env remove {name}` deletes it")),
            );
        }
        let unlink = |link: &PathBuf| {
            let target = fs_err::read_link(link)?;
            fs_err::remove_file(link)?;
            Ok(target)
        };
        self.folders.iter().map(unlink).collect()
    }
}

#[derive(Debug, Clone)]
pub struct RenameOptions {
    pub from: String,
    pub to: String,
    /// Both are paths, and not names.
    pub are_folders: bool,
    /// Delete the named environment that has the new name, if there is one.
    pub replace: Option<Confirmed>,
}

/// Moves an environment.
pub fn rename(workspace: &Workspace, options: &RenameOptions) -> Result<()> {
    let catalog = workspace.catalog()?;
    let (from, to) = match options.are_folders {
        true => (
            workspace.environment_at(Path::new(&options.from)),
            workspace.context()?.current_dir.join(&options.to),
        ),
        false => (
            catalog.named(&options.from).map_err(Error::from),
            free_name(&options.to, &catalog)?,
        ),
    };
    // The same command may have been killed when only the views were left to do.
    let from = from.inspect_err(|_| follow_move(&to, workspace))?;
    let lock = hold(&from, workspace)?;
    ensure_unused(&options.from, &from, &[], &catalog, workspace)?;
    let is_another =
        to.join(MANIFEST).exists() && !from.canonicalize()?.starts_with(to.canonicalize()?);
    if let Some(confirmed) = options
        .replace
        .filter(|_| is_another && !options.are_folders)
    {
        plan_deletion(workspace, std::slice::from_ref(&options.to), false)?.delete(confirmed)?;
    }
    ensure!(
        to.symlink_metadata().is_err(),
        "`{}` already exists",
        to.display()
    );
    spkg_host::create_shared_folder(to.parent().unwrap_or(&to))?;
    fs_err::rename(from, &to)?;
    drop(lock);
    follow_move(&to, workspace);
    Ok(())
}

/// Tells the views and the store where the environment in `folder` now is.
fn follow_move(folder: &Path, workspace: &Workspace) {
    if folder.join(spkg_env::LOCKFILE).is_file()
        && let Err(error) = workspace.within(folder.to_owned()).update_views()
    {
        workspace
            .reporter()
            .warn_of("its views were not updated", error);
    }
}

/// Gives the environment in a folder a name, by default the folder's own. Returns both.
pub fn track(workspace: &Workspace, path: &Path, name: Option<&str>) -> Result<(PathBuf, String)> {
    let folder = workspace.environment_at(path)?;
    let name = name.or(folder.file_name().and_then(|name| name.to_str()));
    let name = name
        .context("the folder has no name")
        .hint("pass `--name`")?
        .to_owned();
    let link = free_name(&name, &workspace.catalog()?)?;
    if link.symlink_metadata().is_ok() {
        let reason = format!("there is already an environment `{name}`");
        return Err(Error::refused(reason).hint("pass `--name`"));
    }
    spkg_host::create_shared_folder(link.parent().unwrap_or(&link))?;
    fs_err::os::unix::fs::symlink(&folder, &link)?;
    Ok((folder, name))
}

/// The folder for a new name. Inside another environment it would be deleted with that one.
fn free_name(name: &str, catalog: &Catalog) -> Result<PathBuf> {
    for (end, _) in name.match_indices('/') {
        let outer = &name[..end];
        let is_taken = catalog
            .folder(outer)
            .is_ok_and(|it| it.join(MANIFEST).exists());
        ensure!(
            !is_taken,
            "`{name}` would be inside the environment `{outer}`"
        );
    }
    Ok(catalog.folder(name)?)
}

/// Waits for whoever is changing the environment. A link to one can go at any time.
fn hold(folder: &Path, workspace: &Workspace) -> Result<Option<Transaction>> {
    if folder.is_symlink() {
        return Ok(None);
    }
    Ok(Some(workspace.config_in(None)?.lock_environment(folder)?))
}

/// Fails if the environment is active, or included in a named one other than those `leaving`.
fn ensure_unused(
    name: &str,
    folder: &Path,
    leaving: &[String],
    catalog: &Catalog,
    workspace: &Workspace,
) -> Result<()> {
    // A `SPACK_ENV` that leads nowhere is no reason to refuse.
    if workspace.environment_folder().ok().flatten().as_deref() == Some(folder) {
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
