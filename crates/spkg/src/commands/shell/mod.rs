//! `spkg shell`: the function and the completions that a shell loads, and what they ask back.

mod complete;

use std::ffi::OsString;

use clap::parser::ValueSource;
use spkg_core::shell::{Dialect, init_script};
use spkg_core::{Context, Result, Workspace, migrate};

use crate::checkout;
use crate::failure::Exit;

/// Set up a shell
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Print the `spkg` function, which `env activate`, `load` and `cd` need, and completions
    #[command(after_help = "Put one of these in the shell's start-up file:\n  \
        bash  eval \"$(spkg shell init bash)\"\n  \
        zsh   eval \"$(spkg shell init zsh)\"\n  \
        fish  spkg shell init fish | source\n  \
        tcsh  eval \"`spkg shell init tcsh`\"")]
    Init {
        /// The shell to set up
        shell: Kind,

        /// Call the function this; `spack` lets existing scripts run as they are [default: the
        /// name of this program]
        #[arg(long, value_parser = function_name)]
        name: Option<String>,

        /// Also set the variables that a shim's `setup-env` files set
        #[arg(long, hide = true)]
        setup_env: bool,

        /// With `--setup-env`, put the Tcl modules on `MODULEPATH`
        #[arg(long, hide = true, requires = "setup_env")]
        modules: bool,
    },
    /// Succeed if this command line prints code for the shell to evaluate
    #[command(hide = true)]
    Evaluates {
        #[arg(last = true)]
        words: Vec<OsString>,
    },
    /// List what could follow these words; the last is the start of the word being typed
    #[command(hide = true)]
    Complete {
        #[arg(last = true)]
        words: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Kind {
    Sh,
    Bash,
    Zsh,
    Fish,
    #[value(alias = "csh")]
    Tcsh,
}

impl From<Kind> for Dialect {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Sh => Self::Sh,
            Kind::Bash => Self::Bash,
            Kind::Zsh => Self::Zsh,
            Kind::Fish => Self::Fish,
            Kind::Tcsh => Self::Tcsh,
        }
    }
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Init {
            shell,
            name,
            setup_env,
            modules,
        } => {
            let (dialect, program) = (Dialect::from(shell), std::env::current_exe()?);
            let name = name.as_deref().unwrap_or(checkout::name());
            out!("{}", init_script(workspace, dialect, name, &program)?);
            if setup_env {
                let shim = checkout::shim().context("this program lies in no shim")?;
                let changes = migrate::setup_changes(workspace, &shim.folder, modules);
                out!(
                    "{}",
                    changes.script(dialect.family(), workspace.variables()?)?
                );
            }
        }
        Action::Evaluates { words } if prints_code(words.clone()) => {}
        Action::Evaluates { .. } => return Err(Exit(1).into()),
        Action::Complete { words } => {
            complete::candidates(words, workspace)
                .iter()
                .for_each(|word| outln!("{word}"));
        }
    }
    Ok(())
}

fn function_name(name: &str) -> Result<String, &'static str> {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_word
        .then(|| name.to_owned())
        .ok_or("use letters, digits and `_`")
}

fn prints_code(mut words: Vec<OsString>) -> bool {
    words.insert(0, "spkg".into());
    let Ok(top) = crate::arguments::matches(&words) else {
        return false;
    };
    let mut matches = &top;
    while let Some((_, below)) = matches.subcommand() {
        matches = below;
    }
    let has = |id: &&str| matches.ids().any(|known| known == id);
    let given = |id: &str| has(&id) && matches.value_source(id) == Some(ValueSource::CommandLine);
    has(&"sh") && !["sh", "csh", "fish", "list"].into_iter().any(given)
}
