//! Commands that change the user's shell print code, which a function in that shell evaluates.

use spkg_core::{Error, Result};
use spkg_shell::Shell;

/// Set by the shell function, to the kind of code that it will evaluate.
pub(crate) const WRAPPER_VARIABLE: &str = "SPKG_SHELL";

/// The choice of a shell; use it with `#[command(flatten)]`.
#[derive(Debug, Clone, Copy, clap::Args)]
#[group(multiple = false)]
pub(crate) struct ShellArgs {
    /// Print commands for sh, bash or zsh
    #[arg(long)]
    sh: bool,

    /// Print commands for csh or tcsh
    #[arg(long)]
    csh: bool,

    /// Print commands for fish
    #[arg(long)]
    fish: bool,
}

impl ShellArgs {
    /// The shell to print code for. `command` is named if there is none.
    pub(crate) fn require(self, command: &str) -> Result<Shell> {
        let wrapper = std::env::var(WRAPPER_VARIABLE).unwrap_or_default();
        let shells = [
            (self.sh, "sh", Shell::Sh),
            (self.csh, "csh", Shell::Csh),
            (self.fish, "fish", Shell::Fish),
        ];
        let chosen = shells.iter().find(|(given, ..)| *given);
        match chosen.or_else(|| shells.iter().find(|(_, name, _)| *name == wrapper)) {
            Some(&(.., shell)) => Ok(shell),
            None => Err(Error::usage(format!(
                "`spkg {command}` changes your shell, which has no `spkg` function yet"
            ))
            .hint(format!(
                "run `eval \"$(spkg shell init bash)\"` (see `spkg shell init --help` for \
                 other shells), or evaluate the output of `spkg {command} --sh`"
            ))),
        }
    }
}
