//! The options that come before the command.

use std::path::PathBuf;

use clap::{ArgAction, Args, ColorChoice, Parser};
use spkg_core::{EnvironmentChoice, Error, Options, Result, Workspace};

use crate::commands::Command;
use crate::output;

/// A Spack-compatible package manager.
#[derive(Debug, Parser)]
#[command(
    name = "spkg",
    version,
    max_term_width = 100,
    arg_required_else_help = true
)]
pub(crate) struct Cli<C: clap::Subcommand = Command> {
    #[command(flatten)]
    pub(crate) global: GlobalArgs,

    /// Print the variables that Spack's own setup scripts read
    #[arg(long, value_name = "SHELL", hide = true)]
    print_shell_vars: Option<String>,

    #[arg(short = 'H', long, action = ArgAction::Help, hide = true)]
    all_help: Option<bool>,

    #[command(subcommand)]
    command: Option<C>,
}

impl Cli {
    pub(crate) fn run(self, workspace: &Workspace) -> Result<()> {
        self.global.developer.check()?;
        match (self.print_shell_vars, self.command) {
            (Some(shell), _) => crate::shell::print_variables(&shell, workspace),
            (None, Some(command)) => command.run(workspace),
            (None, None) => Err(Error::usage("a command is needed").hint("see `spkg --help`")),
        }
    }
}

/// As in Spack, these go before the command, so a command may reuse their letters.
#[derive(Debug, Clone, Default, Args)]
pub(crate) struct GlobalArgs {
    /// Set one value, such as `config:build_jobs:4`, or read a file of settings
    #[arg(short = 'c', long = "config", value_name = "PATH:VALUE")]
    pub(crate) settings: Vec<String>,

    /// Add a folder of configuration files, or an environment's configuration
    #[arg(short = 'C', long = "config-scope", value_name = "DIR|ENV")]
    pub(crate) scopes: Vec<PathBuf>,

    /// Run in an environment, given by name or folder [default: $SPACK_ENV]
    #[arg(short = 'e', long, value_name = "ENV", group = "environment")]
    pub(crate) env: Option<String>,

    /// Run in the environment in this folder
    #[arg(short = 'D', long, value_name = "DIR", group = "environment")]
    pub(crate) env_dir: Option<PathBuf>,

    /// Run outside any environment
    #[arg(short = 'E', long, group = "environment")]
    pub(crate) no_env: bool,

    /// Show the output of builds
    #[arg(short = 'v', long)]
    pub(crate) verbose: bool,

    /// Print details of what spkg is doing
    #[arg(short = 'd', long, action = ArgAction::Count)]
    pub(crate) debug: u8,

    /// Do not check TLS certificates
    #[arg(short = 'k', long)]
    pub(crate) insecure: bool,

    /// Use file locks, whatever `config:locks` says
    #[arg(short = 'l', long, overrides_with = "disable_locks")]
    pub(crate) enable_locks: bool,

    /// Do not use file locks
    #[arg(short = 'L', long)]
    pub(crate) disable_locks: bool,

    /// When to use colour
    #[arg(
        long,
        value_name = "WHEN",
        env = "SPACK_COLOR",
        hide_env_values = true,
        default_value = "auto"
    )]
    pub(crate) color: ColorChoice,

    /// Put the time before each message
    #[arg(long)]
    pub(crate) timestamp: bool,

    /// Prefer the copies of recipes that Spack has kept in the environment
    #[arg(long)]
    use_env_repo: bool,

    /// Use the store in which Spack keeps its own tools
    #[arg(short = 'b', long, hide = true, conflicts_with = "environment")]
    bootstrap: bool,

    #[command(flatten)]
    developer: DeveloperArgs,
}

/// The options that look into Spack's own Python code.
#[derive(Debug, Clone, Default, Args)]
#[command(about = None, long_about = None)]
struct DeveloperArgs {
    /// Scripts pass these to see why a command failed, which spkg always tells.
    #[arg(short = 't', long, alias = "stacktrace", hide = true, action = ArgAction::Count)]
    backtrace: u8,

    #[arg(short = 'p', long, alias = "pdb", hide = true, action = ArgAction::Count)]
    profile: u8,

    #[arg(long, aliases = ["sorted-profile", "lines"], hide = true)]
    profile_file: Vec<String>,

    #[arg(short = 'm', long, hide = true)]
    mock: bool,
}

impl DeveloperArgs {
    fn check(&self) -> Result<()> {
        if self.mock {
            let refusal = Error::usage("spkg does not have the recipes of Spack's own tests");
            return Err(refusal.hint("name their folder with `-c repos:mock:FOLDER`"));
        }
        if self.profile > 0 || !self.profile_file.is_empty() {
            warning!("spkg is not written in Python, so it has no Python debugger or profile");
        }
        Ok(())
    }
}

impl GlobalArgs {
    pub(crate) fn options(&self) -> Options {
        let environment = match (&self.env, &self.env_dir) {
            (Some(name), _) => EnvironmentChoice::Named(name.clone()),
            (_, Some(folder)) => EnvironmentChoice::Folder(folder.clone()),
            _ if self.no_env => EnvironmentChoice::None,
            _ => EnvironmentChoice::Activated,
        };
        let options = Options {
            environment,
            scopes: self.scopes.clone(),
            settings: self.settings.clone(),
            checkout: crate::checkout::shim().map(|shim| shim.root.clone()),
            environment_repos: self.use_env_repo,
            read_only: false,
            insecure: self.insecure,
            locks: (self.enable_locks || self.disable_locks).then_some(self.enable_locks),
        };
        // Ignoring `-b` would turn `-b uninstall -a` on the site's store.
        match self.bootstrap {
            true => options.in_bootstrap_store(),
            false => options,
        }
    }

    pub(crate) fn output(&self) -> output::Options {
        output::Options {
            color: (self.color != ColorChoice::Auto).then_some(self.color == ColorChoice::Always),
            debug: self.debug > 0,
            verbose: self.verbose,
            timestamp: self.timestamp,
            as_spack: crate::checkout::is_spack(),
        }
    }
}
