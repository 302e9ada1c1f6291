//! `spkg env create`.

use std::path::PathBuf;

use spkg_config::{Node, Section};
use spkg_core::{Error, Result, Workspace};
use spkg_env::{Blueprint, LOCKFILE};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Its name, or a folder if it has a slash
    #[arg(value_name = "ENV")]
    name: String,

    /// A manifest, lockfile or environment to start from
    envfile: Option<String>,

    /// Take ENV as a folder
    #[arg(short, long)]
    dir: bool,

    /// Leave the relative paths of ENVFILE as they are
    #[arg(long)]
    keep_relative: bool,

    /// Keep no view
    #[arg(long, conflicts_with = "with_view")]
    without_view: bool,

    /// Keep the view in this folder
    #[arg(long, value_name = "DIR")]
    with_view: Option<PathBuf>,

    /// Include the concrete specs of this environment
    #[arg(long, value_name = "ENV")]
    include_concrete: Vec<String>,
}

pub(super) fn run(args: &Args, workspace: &Workspace) -> Result<()> {
    let mut blueprint = blueprint(args.envfile.as_deref(), args.keep_relative, workspace)?;
    blueprint.view = match &args.with_view {
        Some(folder) => Some(Node::from(&*std::path::absolute(folder)?.to_string_lossy())),
        None => args.without_view.then(|| serde_json::json!(false).into()),
    };
    for other in &args.include_concrete {
        let lockfile = workspace.find_environment(other)?.join(LOCKFILE);
        if !lockfile.is_file() {
            return Err(Error::refused(format!("`{other}` has no lockfile"))
                .hint(format!("run `spkg -e {other} concretize`")));
        }
        blueprint.included_lockfiles.push(lockfile);
    }
    let folder = folder_for(&args.name, args.dir, workspace)?;
    blueprint.create(&folder)?;
    status!("Created an environment in {}", folder.display());
    if folder.join(LOCKFILE).is_file() {
        workspace.update_views_of(&workspace.open_environment(folder)?)?;
    }
    status!(
        "Activate it with: spkg env activate {}",
        spkg_shell::Shell::Sh.quote(&args.name)
    );
    Ok(())
}

/// A new environment, empty or from the file or environment that `source` names.
pub(super) fn blueprint(
    source: Option<&str>,
    keep_relative: bool,
    workspace: &Workspace,
) -> Result<Blueprint> {
    let config = workspace.config_in(None)?;
    let source = source.map(
        |source| match workspace.context()?.current_dir.join(source) {
            file if file.is_file() => Ok(file),
            _ => workspace.find_environment(source),
        },
    );
    Ok(Blueprint {
        source: source.transpose()?,
        keep_relative,
        unify: config.section(Section::Concretizer)?.get("unify").cloned(),
        ..Blueprint::default()
    })
}

/// Where the new environment of this name goes.
pub(super) fn folder_for(name: &str, is_folder: bool, workspace: &Workspace) -> Result<PathBuf> {
    if is_folder || name.contains('/') || name == "." || name == ".." {
        let path = workspace.context()?.current_dir.join(name);
        return Ok(spkg_shell::normalize_path(&path.to_string_lossy()).into());
    }
    Ok(workspace.catalog()?.folder(name)?)
}
