//! `spkg env activate` and `deactivate`.

use spkg_core::environments::{self, ActivateOptions, CreateOptions, Place, ViewChoice};
use spkg_core::{Error, Result, Workspace};
use spkg_shell::Shell;

use crate::shell::{ShellArgs, alias, function_name};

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
    let variables = spkg_env::script(shell, workspace.variables()?, &active.variables)?;
    let short_name = active
        .folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let prompt = if args.prompt {
        set_prompt(shell, &short_name)
    } else {
        String::new()
    };
    out!(
        "{}{variables}{}{prompt}",
        restore_prompt(shell),
        alias(
            shell,
            "despacktivate",
            &format!("{} env deactivate", function_name())
        )
    );
    Ok(())
}

pub(super) fn deactivate(shell: ShellArgs, workspace: &Workspace) -> Result<()> {
    let shell = shell.require("env deactivate")?;
    refuse_global_choice(workspace)?;
    let wanted = environments::deactivate(workspace)?;
    let variables = spkg_env::script(shell, workspace.variables()?, &wanted)?;
    out!(
        "{}{variables}{}",
        restore_prompt(shell),
        remove_shortcut(shell)
    );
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

/// The name is reduced to characters that no shell expands in a prompt.
fn set_prompt(shell: Shell, name: &str) -> String {
    let name = name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_");
    match shell {
        Shell::Sh => format!("_spkg_prompt=${{PS1-}}; PS1='[{name}] '${{PS1-}};\n"),
        Shell::Csh => format!(
            "if ($?prompt) eval 'set _spkg_prompt = $prompt:q; set prompt = \"[{name}] \"$prompt:q';\n"
        ),
        Shell::Fish => format!(
            "functions -c fish_prompt _spkg_prompt; function fish_prompt; echo -n '[{name}] '; _spkg_prompt; end;\n"
        ),
    }
}

fn restore_prompt(shell: Shell) -> &'static str {
    match shell {
        Shell::Sh => {
            "if [ -n \"${_spkg_prompt+set}\" ]; then PS1=$_spkg_prompt; unset _spkg_prompt; fi;\n"
        }
        Shell::Csh => {
            "if ($?_spkg_prompt) eval 'set prompt = $_spkg_prompt:q; unset _spkg_prompt';\n"
        }
        Shell::Fish => {
            "if functions -q _spkg_prompt; functions -e fish_prompt; \
             functions -c _spkg_prompt fish_prompt; functions -e _spkg_prompt; end;\n"
        }
    }
}

fn remove_shortcut(shell: Shell) -> &'static str {
    match shell {
        Shell::Sh => "unalias despacktivate 2>/dev/null || true;\n",
        Shell::Csh => "unalias despacktivate;\n",
        Shell::Fish => "functions -e despacktivate;\n",
    }
}
