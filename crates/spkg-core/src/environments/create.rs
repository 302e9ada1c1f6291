//! Making an environment.

use std::path::{Path, PathBuf};

use spkg_config::{Node, Section};
use spkg_env::{Blueprint, LOCKFILE};

use crate::{Error, Result, Workspace};

/// What a new environment starts with.
#[derive(Debug, Clone, Default)]
pub struct CreateOptions {
    /// A manifest, a lockfile or another environment.
    pub source: Option<String>,
    /// Leave the relative paths of the source as they are.
    pub keep_relative: bool,
    pub without_view: bool,
    /// The folder of its view, if not the usual one.
    pub view: Option<PathBuf>,
    /// The environments whose concrete specs it includes.
    pub included: Vec<String>,
}

/// Makes an environment and gives its folder. `name` is a path if `is_folder`, or if it has a slash.
pub fn create(
    workspace: &Workspace,
    name: &str,
    is_folder: bool,
    options: &CreateOptions,
) -> Result<PathBuf> {
    let folder = if is_folder || name.contains('/') || name == "." || name == ".." {
        let path = workspace.context()?.current_dir.join(name);
        spkg_shell::normalize_path(&path.to_string_lossy()).into()
    } else {
        workspace.catalog()?.folder(name)?
    };
    create_in(workspace, &folder, options)?;
    Ok(folder)
}

pub(super) fn create_in(
    workspace: &Workspace,
    folder: &Path,
    options: &CreateOptions,
) -> Result<()> {
    let (config, here) = (
        workspace.config_in(None)?,
        &workspace.context()?.current_dir,
    );
    let source = options.source.as_ref().map(|it| match here.join(it) {
        file if file.is_file() => Ok(file),
        _ => workspace.find_environment(it),
    });
    let mut blueprint = Blueprint {
        source: source.transpose()?,
        keep_relative: options.keep_relative,
        unify: config.section(Section::Concretizer)?.get("unify").cloned(),
        view: match &options.view {
            Some(root) => Some(Node::from(&*std::path::absolute(root)?.to_string_lossy())),
            None => options
                .without_view
                .then(|| serde_json::json!(false).into()),
        },
        included_lockfiles: Vec::new(),
    };
    for other in &options.included {
        let lockfile = workspace.find_environment(other)?.join(LOCKFILE);
        if !lockfile.is_file() {
            return Err(Error::refused(format!("`{other}` has no lockfile"))
                .hint(format!("run `spkg -e {other} concretize`")));
        }
        blueprint.included_lockfiles.push(lockfile);
    }
    blueprint.create(folder, &config)?;
    let news = format_args!("Created an environment in {}", folder.display());
    workspace.reporter().status(news);
    if folder.join(LOCKFILE).is_file() {
        workspace.within(folder.to_owned()).update_views()?;
    }
    Ok(())
}
