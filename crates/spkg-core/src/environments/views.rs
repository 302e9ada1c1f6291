//! Turning the default view on and off.

use std::path::Path;

use spkg_config::{Node, Transaction};
use spkg_env::{DEFAULT_VIEW, Environment, NamedView};

use crate::{Error, Result, Workspace, ensure};

/// Keeps a default view, at `path` if that is given. One that was elsewhere is removed.
pub fn enable_view(workspace: &Workspace, path: Option<&Path>) -> Result<()> {
    let old = workspace.change_environment("env view", |environment, transaction| {
        enable(environment, transaction, path, workspace)
    })?;
    let environment = workspace.require_environment("env view")?;
    old.map_or(Ok(()), |old| workspace.remove_view(environment, &old))
}

/// Removes the default view, and keeps none.
pub fn disable_view(workspace: &Workspace) -> Result<()> {
    workspace.change_environment("env view", |environment, transaction| {
        disable(environment, transaction, workspace)
    })
}

/// The new view is made first, so that a refusal leaves the manifest and the old view as they were.
/// Gives the old one if it is no longer wanted.
fn enable(
    environment: &Environment,
    transaction: &Transaction,
    path: Option<&Path>,
    workspace: &Workspace,
) -> Result<Option<NamedView>> {
    let old = environment.view(DEFAULT_VIEW)?;
    let mut new = old
        .clone()
        .unwrap_or_else(|| NamedView::plain(DEFAULT_VIEW, environment.default_view_root()));
    if let Some(path) = path {
        new.view.root = environment
            .config()
            .paths()
            .resolve_from(&workspace.context()?.current_dir, &path.to_string_lossy());
    }
    if let Some(old) = old.as_ref().filter(|old| old.view.root != new.view.root) {
        let (from, to) = (&old.view.root, &new.view.root);
        ensure!(
            !to.starts_with(from),
            "`{}` is inside the view that it would replace",
            to.display()
        );
    }
    workspace.update_view(environment, &new)?;
    if old
        .as_ref()
        .is_some_and(|old| old.view.root == new.view.root)
    {
        return Ok(None);
    }
    let root = Node::from(&*new.view.root.to_string_lossy());
    let is_mapping = environment.view_section()?.entries().next().is_some();
    environment
        .config()
        .edit_manifest(transaction, |manifest| match path {
            _ if is_mapping => manifest.set(&["view", DEFAULT_VIEW, "root"], root),
            Some(_) => manifest.set(&["view"], root),
            None => manifest.set(&["view"], serde_json::json!(true)),
        })?;
    Ok(old)
}

fn disable(
    environment: &Environment,
    transaction: &Transaction,
    workspace: &Workspace,
) -> Result<()> {
    let Some(default) = environment.view(DEFAULT_VIEW)? else {
        return Ok(());
    };
    let has_others = environment.views()?.len() > 1;
    environment
        .config()
        .edit_manifest(transaction, |manifest| {
            if !has_others {
                return Ok(manifest.set(&["view"], serde_json::json!(false))?);
            }
            let is_removed = manifest.remove(&["view", DEFAULT_VIEW])?;
            if !is_removed {
                return Err(Error::refused("the default view is not in `spack.yaml`")
                    .hint("`spkg config blame view` shows where it is"));
            }
            Ok(())
        })?;
    workspace.remove_view(environment, &default)
}
