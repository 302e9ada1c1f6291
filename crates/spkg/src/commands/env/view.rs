//! `spkg env view`.

use std::path::{Path, PathBuf};

use spkg_config::Node;
use spkg_core::{Error, Result, Workspace, ensure};
use spkg_env::{DEFAULT_VIEW, Environment, NamedView};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Bring every view up to date
    Regenerate,
    /// Keep a default view, or move it
    Enable {
        /// Its folder [default: .spack-env/view in the environment]
        path: Option<PathBuf>,
    },
    /// Delete the default view, and keep none
    Disable,
}

pub(super) fn run(args: &Args, workspace: &Workspace) -> Result<()> {
    let environment = workspace.require_environment("env view")?;
    match &args.action {
        Action::Regenerate => workspace.regenerate_views(environment),
        Action::Enable { path } => enable(environment, path.as_deref(), workspace),
        Action::Disable => disable(environment, workspace),
    }
}

/// The new view is made first, so that a refusal leaves the manifest and the old view as they were.
fn enable(environment: &Environment, path: Option<&Path>, workspace: &Workspace) -> Result<()> {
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
        return Ok(());
    }
    let root = Node::from(&*new.view.root.to_string_lossy());
    let is_mapping = environment.view_section()?.entries().next().is_some();
    environment.config().edit_manifest(|manifest| match path {
        _ if is_mapping => manifest.set(&["view", DEFAULT_VIEW, "root"], root),
        Some(_) => manifest.set(&["view"], root),
        None => manifest.set(&["view"], serde_json::json!(true)),
    })?;
    old.map_or(Ok(()), |old| workspace.remove_view(environment, &old))
}

fn disable(environment: &Environment, workspace: &Workspace) -> Result<()> {
    let Some(default) = environment.view(DEFAULT_VIEW)? else {
        return Ok(());
    };
    let has_others = environment.views()?.len() > 1;
    environment.config().edit_manifest(|manifest| {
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
