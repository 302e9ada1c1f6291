//! The commands, one module each.
//!
//! A module has a `clap::Args` struct named `Args`, whose doc comment is the command's help, and
//! `fn run(args: Args, session: &Session) -> anyhow::Result<()>`. It needs a `mod` line and a line
//! in the table below.

mod add;
mod arch;
mod compiler;
mod config;
mod develop;
mod env;
mod external;
mod info;
mod list;
mod mirror;
mod providers;
mod remove;
mod repo;
mod shell;
mod undevelop;
mod versions;

use crate::session::Session;

macro_rules! commands {
    ($($(#[$attribute:meta])* $variant:ident => $module:ident,)*) => {
        #[derive(Debug, clap::Subcommand)]
        pub(crate) enum Command {
            $($(#[$attribute])* $variant($module::Args),)*
        }

        impl Command {
            pub(crate) fn run(self, session: &Session) -> anyhow::Result<()> {
                match self {
                    $(Self::$variant(args) => $module::run(args, session),)*
                }
            }
        }
    };
}

commands! {
    Add => add,
    Arch => arch,
    Compiler => compiler,
    Config => config,
    Develop => develop,
    Env => env,
    External => external,
    Info => info,
    List => list,
    Providers => providers,
    Remove => remove,
    Repo => repo,
    Shell => shell,
    Undevelop => undevelop,
    Mirror => mirror,
    Versions => versions,
}
