//! Asks the site's module system, Lmod or Environment Modules, about externals.

mod shown;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use spkg_shell::Variables;
use spkg_spec::Hinted;

use self::shown::{CONFLICTS, NEEDS, likeliest_prefix, modules_named};

/// Defines `module` if the caller's shell did not export it, runs it with the script's arguments,
/// and prints the environment that results.
const SCRIPT: &str = r#"
if ! declare -F module >/dev/null; then
    if [ -n "$LMOD_CMD" ]; then
        module() { local code; code=$("$LMOD_CMD" bash "$@") && eval "$code"; }
    elif [ -n "$MODULES_CMD" ]; then
        module() { local code; code=$("$MODULES_CMD" bash "$@") && eval "$code"; }
    else
        searched=$MODULEPATH
        for init in "$MODULESHOME/init/bash" /etc/profile.d/*lmod.sh /etc/profile.d/modules.sh; do
            [ -r "$init" ] && . "$init" >/dev/null 2>&1 && declare -F module >/dev/null && break
        done
        declare -F module >/dev/null || exit 127
        [ -z "$searched" ] || export MODULEPATH=$searched
    fi
fi
module "$@" >&2 || exit 1
exec /usr/bin/env -0
"#;

/// The colon-separated list of loaded modules.
const LOADED: &str = "LOADEDMODULES";

/// What bash itself changes in the environment.
const SHELL_VARIABLES: [&str; 4] = ["_", "SHLVL", "PWD", "OLDPWD"];

/// A module that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ModuleError {
    /// There is no `module` command.
    #[error("the module `{0}` is needed, but there is no `module` command")]
    NoModuleSystem(String),
    /// `module` refused.
    #[error("`module {command}` failed:\n{output}")]
    Failed {
        /// Its arguments.
        command: String,
        /// What it printed.
        output: String,
    },
    /// The modules set no path.
    #[error("cannot tell a prefix from the module `{0}`")]
    NoPrefix(String),
    /// bash could not be started.
    #[error("cannot run bash to ask about modules")]
    Shell(#[from] std::io::Error),
}

impl Hinted for ModuleError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::NoModuleSystem(..) => {
                "set up Lmod or Environment Modules in this shell, or give the external a `prefix`"
            }
            Self::Failed { .. } => "check the module's name, and `MODULEPATH`",
            Self::NoPrefix(..) => "give the external a `prefix`",
            Self::Shell(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

/// The `module` command, in an environment that each load changes.
pub struct ModuleCommand {
    variables: Variables,
    /// The modules that have been asked for or dealt with, so that none is reloaded twice.
    seen: Vec<String>,
}

/// How one `module` command ended.
struct Outcome {
    succeeded: bool,
    output: String,
}

impl ModuleCommand {
    /// Starts from the user's environment, which says where the module system and its files are.
    pub fn new(variables: Variables) -> Self {
        let seen = Vec::new();
        Self { variables, seen }
    }

    /// The environment after the commands so far.
    pub fn into_variables(self) -> Variables {
        self.variables
    }

    /// Makes a module take effect, after unloading those that it conflicts with.
    ///
    /// A module system does nothing for a module that it has loaded before. But the variables that
    /// it set then may have been changed since, as they are for a build. So such a module is loaded
    /// anew, and so are those that it needs.
    pub fn load(&mut self, module: &str) -> Result<(), ModuleError> {
        if self.seen.iter().any(|seen| seen == module) && self.loaded_as(module).is_some() {
            return Ok(());
        }
        self.seen.push(module.to_owned());
        let shown = self.run(&["show", module], &[])?.output;
        for needed in modules_named(&shown, NEEDS) {
            if let Some(loaded) = self.loaded_as(needed) {
                self.load(&loaded)?;
            }
        }
        for rival in modules_named(&shown, CONFLICTS) {
            if self.loaded_as(rival).is_some() {
                self.unload(rival)?;
            }
        }
        // Only the module system knows what an alias or a default stands for.
        if self.try_load(module)?.succeeded {
            return Ok(());
        }
        self.unload(module)?;
        let outcome = self.try_load(module)?;
        // A module that the site does not let go of is as loaded as it can be.
        if outcome.succeeded || self.loaded_as(module).is_some() {
            return Ok(());
        }
        Err(failed("load", module, outcome))
    }

    /// Runs `module` with any arguments, and gives what it printed, whether it succeeded or not.
    pub fn run_unchecked(&mut self, arguments: &[String]) -> Result<String, ModuleError> {
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        Ok(self.run(&arguments, &[])?.output)
    }

    /// The prefix of an external that is given by its modules: that of the last one that has any.
    pub fn prefix(mut self, modules: &[String]) -> Result<PathBuf, ModuleError> {
        let mut prefix = None;
        for (index, module) in modules.iter().enumerate() {
            let shown = self.run(&["show", module], &[])?;
            if !shown.succeeded {
                return Err(failed("show", module, shown));
            }
            prefix = likeliest_prefix(module, &shown.output).or(prefix);
            // In a hierarchy, a module can be seen only once those before it are loaded.
            if index + 1 < modules.len() {
                self.load(module)?;
            }
        }
        prefix.ok_or_else(|| ModuleError::NoPrefix(modules.join(" ")))
    }

    /// The full name of the loaded module that `name` stands for, as `gcc` does for `gcc/13`.
    pub fn loaded_as(&self, name: &str) -> Option<String> {
        let mut loaded = self.variables.get(LOADED)?.split(':');
        let found = loaded.find(|full| Path::new(full).starts_with(name));
        found.map(str::to_owned)
    }

    /// It succeeds only if something was loaded. Environment Modules 3 reports success in any case.
    fn try_load(&mut self, module: &str) -> Result<Outcome, ModuleError> {
        let before = self.variables.get(LOADED).cloned();
        let mut outcome = self.run(&["load", module], &[])?;
        outcome.succeeded &= self.variables.get(LOADED) != before.as_ref();
        Ok(outcome)
    }

    /// Unloads a module if it can, and leaves those of the user's that need it.
    pub fn unload(&mut self, module: &str) -> Result<(), ModuleError> {
        let before = self.variables.get(LOADED).cloned();
        let alone = [("MODULES_AUTO_HANDLING", "0")];
        self.run(&["--force", "unload", module], &alone)?;
        if self.variables.get(LOADED) == before.as_ref() {
            // Environment Modules 3 has another meaning for `--force`.
            self.run(&["unload", module], &[])?;
        }
        Ok(())
    }

    /// Runs `module` with further variables for this once. If it succeeds, its changes are kept.
    fn run(&mut self, arguments: &[&str], more: &[(&str, &str)]) -> Result<Outcome, ModuleError> {
        let result = Command::new("bash")
            .args(["-c", SCRIPT, "module"])
            .args(arguments)
            .env_clear()
            .envs(&self.variables)
            .envs(more.iter().copied())
            .stdin(Stdio::null())
            .output()?;
        if result.status.code() == Some(127) {
            let module = arguments.last().copied().unwrap_or_default();
            return Err(ModuleError::NoModuleSystem(module.to_owned()));
        }
        let succeeded = result.status.success();
        if succeeded {
            let listing = String::from_utf8_lossy(&result.stdout);
            let pairs = listing.split('\0').filter_map(|it| it.split_once('='));
            let mut after: Variables = pairs.map(|(k, v)| (k.into(), v.into())).collect();
            for name in more.iter().map(|(name, _)| name).chain(&SHELL_VARIABLES) {
                after.remove(*name);
                after.extend(self.variables.remove_entry(*name));
            }
            self.variables = after;
        }
        let output = String::from_utf8_lossy(&result.stderr).trim().to_owned();
        Ok(Outcome { succeeded, output })
    }
}

fn failed(action: &str, module: &str, outcome: Outcome) -> ModuleError {
    ModuleError::Failed {
        command: format!("{action} {module}"),
        output: outcome.output,
    }
}
