//! `spkg env activate` and `deactivate`.

use spkg_core::environments::{self, ActivateOptions, CreateOptions, Place, ViewChoice};
use spkg_core::shell::{activation_script, deactivation_script};
use spkg_core::{Error, Result, Workspace};

use crate::shell::{ShellArgs, function_name};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A name or a folder; with none, `default`, which is made if need be
    #[arg(value_name = "ENV")]
    name: Option<String>,

    #[command(flatten)]
    shell: ShellArgs,

    /// Take ENV as a folder
    #[arg(short, long, requires = "name")]
    dir: bool,

    /// Put this view, and not the default one, on the search paths
    #[arg(short = 'v', long, value_name = "VIEW")]
    with_view: Option<String>,

    /// Put no view on the search paths
    #[arg(short = 'V', long, conflicts_with = "with_view")]
    without_view: bool,

    /// Show the environment's name in the prompt
    #[arg(short, long)]
    prompt: bool,

    /// Make an environment in a temporary folder
    #[arg(long, conflicts_with_all = ["name", "with_view"], group = "new")]
    temp: bool,

    /// Make the environment if there is none
    #[arg(long, group = "new")]
    create: bool,

    /// The manifest, lockfile or environment that a new one starts from
    #[arg(long, requires = "new")]
    envfile: Option<String>,

    /// Leave the relative paths of ENVFILE as they are
    #[arg(long, requires = "envfile")]
    keep_relative: bool,
}

pub(super) fn activate(args: &Args, workspace: &Workspace) -> Result<()> {
    let shell = args.shell.require("env activate")?;
    refuse_global_choice(workspace)?;
    let options = ActivateOptions {
        place: match args.name.clone() {
            _ if args.temp => Place::Temporary,
            Some(path) if args.dir => Place::Folder(path),
            name => name.map_or(Place::Default, Place::Named),
        },
        view: match args.with_view.clone() {
            _ if args.without_view => ViewChoice::None,
            name => name.map_or(ViewChoice::Default, ViewChoice::Named),
        },
        create: args.create,
        new: CreateOptions {
            source: args.envfile.clone(),
            keep_relative: args.keep_relative,
            without_view: args.without_view,
            ..CreateOptions::default()
        },
    };
    let active = environments::activate(workspace, &options)?;
    let function = function_name();
    let script = activation_script(workspace, shell, &active, &function, args.prompt)?;
    out!("{script}");
    Ok(())
}

pub(super) fn deactivate(shell: ShellArgs, workspace: &Workspace) -> Result<()> {
    let shell = shell.require("env deactivate")?;
    refuse_global_choice(workspace)?;
    let wanted = environments::deactivate(workspace)?;
    out!("{}", deactivation_script(workspace, shell, &wanted)?);
    Ok(())
}

fn refuse_global_choice(workspace: &Workspace) -> Result<()> {
    if workspace.options().environment != spkg_core::EnvironmentChoice::Activated {
        return Err(Error::usage(
            "`-e`, `-D` and `-E` do not go with `env activate` or `env deactivate`",
        ));
    }
    Ok(())
}
