//! The options that come before the command.

use std::path::PathBuf;

use clap::{ArgAction, Args, ColorChoice, Parser};
use spkg_core::{EnvironmentChoice, Options};

use crate::commands::Command;

/// A Spack-compatible package manager.
#[derive(Debug, Parser)]
#[command(name = "spkg", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: GlobalArgs,

    #[command(subcommand)]
    pub(crate) command: Command,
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
}

impl GlobalArgs {
    pub(crate) fn options(&self) -> Options {
        let environment = match (&self.env, &self.env_dir) {
            (Some(name), _) => EnvironmentChoice::Named(name.clone()),
            (_, Some(folder)) => EnvironmentChoice::Folder(folder.clone()),
            _ if self.no_env => EnvironmentChoice::None,
            _ => EnvironmentChoice::Activated,
        };
        Options {
            environment,
            scopes: self.scopes.clone(),
            settings: self.settings.clone(),
            insecure: self.insecure,
            locks: (self.enable_locks || self.disable_locks).then_some(self.enable_locks),
        }
    }
}
