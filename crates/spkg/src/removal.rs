//! What `uninstall` and `gc` share: the environments that have a say, and the removal itself.

use std::path::{Path, PathBuf};

use spkg_config::MANIFEST;
use spkg_core::words::{brief, counted};
use spkg_core::{Context, Result, Workspace};
use spkg_env::{LOCKFILE, Lockfile};
use spkg_spec::ConcreteSpec;

use crate::output;

/// An environment, other than the active one, that takes its packages from this store.
pub(crate) struct User {
    pub(crate) name: String,
    pub(crate) lockfile: Lockfile,
}

/// The named environments, and those that have installed here, unless they use another store.
pub(crate) fn users(workspace: &Workspace) -> Result<Vec<User>> {
    let catalog = workspace.catalog()?;
    let names = catalog.names()?;
    let named: Vec<PathBuf> = names
        .iter()
        .filter_map(|name| catalog.folder(name).ok())
        .collect();
    let active = workspace
        .environment()?
        .map(|environment| real(environment.folder()));
    let mut seen: Vec<PathBuf> = active.iter().cloned().collect();
    let mut users = Vec::new();
    for folder in named.iter().chain(&workspace.store()?.environments()) {
        let is_named = named.contains(folder);
        let is_locked = folder.join(MANIFEST).is_file() && folder.join(LOCKFILE).is_file();
        if !is_locked
            || seen.contains(&real(folder))
            || !uses_this_store(workspace, folder, is_named)
        {
            continue;
        }
        seen.push(real(folder));
        let name = catalog.name_of(folder);
        let lockfile = Lockfile::read(&folder.join(LOCKFILE))
            .with_context(|| format!("cannot tell what the environment `{name}` needs"))?;
        users.extend(lockfile.map(|lockfile| User { name, lockfile }));
    }
    Ok(users)
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// If the environment's configuration cannot be read, it is taken to use the store.
fn uses_this_store(workspace: &Workspace, folder: &Path, is_named: bool) -> bool {
    let roots = |folder: Option<&Path>| -> Result<Vec<PathBuf>> {
        let settings = spkg_core::workspace::store_settings(
            &workspace.config_in(folder.map(Path::to_owned))?,
        )?;
        Ok([settings.layout.root().to_owned()]
            .iter()
            .chain(&settings.upstreams)
            .map(|root| real(root))
            .collect())
    };
    let answer = || -> Result<bool> {
        let own = roots(Some(folder))?;
        // One that has installed here and names no store got this one from its command line.
        let chose_none = !is_named && own.first() == roots(None)?.first();
        Ok(chose_none || own.contains(&real(workspace.store()?.root())))
    };
    answer().unwrap_or(true)
}

/// Shows the plan, asks unless `yes`, and uninstalls.
pub(crate) fn carry_out(
    workspace: &Workspace,
    specs: &[ConcreteSpec],
    force: bool,
    yes: bool,
) -> Result<()> {
    status!(
        "{} will be uninstalled:\n{}",
        counted(specs.len(), "package"),
        brief(specs)
    );
    if specs.iter().any(|spec| spec.is_external()) {
        status!("Of an external, only the record is removed");
    }
    output::confirm("Do you want to proceed?", yes)?;
    let mut removed = Vec::new();
    let outcome = workspace.store()?.uninstall(specs, force, |spec| {
        status!("Uninstalled {}", spec.label());
        removed.push(spec.clone());
    });
    workspace.after_uninstall(&removed)?;
    Ok(outcome?)
}
