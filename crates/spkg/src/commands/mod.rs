//! The commands, one module each.
//!
//! A module has a `clap::Args` struct named `Args`, whose doc comment is the command's help, and
//! `fn run(args: Args, workspace: &Workspace) -> spkg_core::Result<()>`. It needs a `mod` line and a line
//! in the table below.

use spkg_core::Workspace;

mod add;
mod arch;
mod audit;
mod bootstrap;
mod build_env;
mod buildcache;
mod cd;
mod change;
mod checksum;
mod ci;
mod clean;
mod compiler;
mod concretize;
mod config;
mod containerize;
mod create;
mod debug;
mod deconcretize;
mod dependencies;
mod dependents;
mod deprecate;
mod dev_build;
mod develop;
mod diff;
mod edit;
mod env;
mod extensions;
mod external;
mod fetch;
mod find;
mod gc;
mod gpg;
mod graph;
mod info;
mod install;
mod jobs;
mod list;
mod load;
mod location;
mod log_parse;
mod logs;
mod maintainers;
mod mark;
mod migrate;
mod mirror;
mod module;
mod outdated;
mod patch;
mod providers;
mod python;
mod reindex;
mod remove;
mod repo;
mod resource;
mod restage;
mod run;
mod sbom;
mod shell;
mod solve;
mod spec;
mod stage;
mod tags;
mod test;
mod test_env;
mod undevelop;
mod uninstall;
mod unload;
mod update;
mod url;
mod verify;
mod versions;
mod view;
mod why;

macro_rules! commands {
    ($($(#[$attribute:meta])* $variant:ident => $module:ident,)*) => {
        #[derive(Debug, clap::Subcommand)]
        pub(crate) enum Command {
            $($(#[$attribute])* $variant($module::Args),)*
        }

        /// The same for a parser that describes only the command which it meets, and so lacks the
        /// others' help and aliases.
        #[derive(clap::Subcommand)]
        #[command(defer = true)]
        #[allow(dead_code, reason = "its matches are read as a `Command`")]
        pub(crate) enum Deferred {
            $($(#[$attribute])* $variant($module::Args),)*
        }

        impl Command {
            pub(crate) fn run(self, workspace: &Workspace) -> spkg_core::Result<()> {
                match self {
                    $(Self::$variant(args) => $module::run(args, workspace),)*
                }
            }
        }
    };
}

commands! {
    Add => add,
    Arch => arch,
    Audit => audit,
    Bootstrap => bootstrap,
    BuildEnv => build_env,
    Cd => cd,
    Clean => clean,
    Buildcache => buildcache,
    Change => change,
    Checksum => checksum,
    Ci => ci,
    Compiler => compiler,
    Concretize => concretize,
    Config => config,
    #[command(alias = "containerise")]
    Containerize => containerize,
    Create => create,
    Debug => debug,
    Deconcretize => deconcretize,
    Dependencies => dependencies,
    Dependents => dependents,
    Deprecate => deprecate,
    DevBuild => dev_build,
    Develop => develop,
    Diff => diff,
    Edit => edit,
    Env => env,
    Extensions => extensions,
    External => external,
    Fetch => fetch,
    Find => find,
    Gc => gc,
    Gpg => gpg,
    Graph => graph,
    Info => info,
    Install => install,
    Jobs => jobs,
    List => list,
    Load => load,
    Location => location,
    LogParse => log_parse,
    Logs => logs,
    Maintainers => maintainers,
    Mark => mark,
    Migrate => migrate,
    Mirror => mirror,
    Module => module,
    Outdated => outdated,
    Patch => patch,
    Providers => providers,
    Python => python,
    Reindex => reindex,
    Remove => remove,
    Repo => repo,
    Resource => resource,
    Restage => restage,
    Run => run,
    Sbom => sbom,
    Shell => shell,
    Solve => solve,
    Spec => spec,
    Stage => stage,
    Tags => tags,
    Test => test,
    TestEnv => test_env,
    Undevelop => undevelop,
    Uninstall => uninstall,
    Unload => unload,
    Update => update,
    Url => url,
    Verify => verify,
    Versions => versions,
    View => view,
    Why => why,
}
