//! Asks the site's module system, Lmod or Environment Modules, about externals.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use indexmap::IndexMap;
use spkg_shell::Variables;
use spkg_spec::Hinted;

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
        for init in /etc/profile.d/*lmod.sh /etc/profile.d/modules.sh; do
            [ -r "$init" ] && . "$init" >/dev/null 2>&1 && declare -F module >/dev/null && break
        done
        declare -F module >/dev/null || exit 127
        [ -z "$searched" ] || export MODULEPATH=$searched
    fi
fi
module "$@" >&2 || exit 1
exec /usr/bin/env -0
"#;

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
}

impl ModuleCommand {
    /// Starts from the user's environment, which says where the module system and its files are.
    pub fn new(variables: Variables) -> Self {
        Self { variables }
    }

    /// The environment after the loads so far.
    pub fn into_variables(self) -> Variables {
        self.variables
    }

    /// Loads a module.
    pub fn load(&mut self, module: &str) -> Result<(), ModuleError> {
        let (mut after, output) = self.run("load", module)?;
        // Environment Modules 3 reports success whatever happened.
        if !after.contains_key("LOADEDMODULES") {
            let command = format!("load {module}");
            return Err(ModuleError::Failed { command, output });
        }
        for name in SHELL_VARIABLES {
            after.remove(name);
            after.extend(self.variables.remove_entry(name));
        }
        self.variables = after;
        Ok(())
    }

    /// The prefix of an external that is given by its modules: that of the last one that has any.
    pub fn prefix(mut self, modules: &[String]) -> Result<PathBuf, ModuleError> {
        let mut prefix = None;
        for (index, module) in modules.iter().enumerate() {
            prefix = likeliest_prefix(module, &self.run("show", module)?.1).or(prefix);
            // In a hierarchy, a module can be seen only once those before it are loaded.
            if index + 1 < modules.len() {
                self.load(module)?;
            }
        }
        prefix.ok_or_else(|| ModuleError::NoPrefix(modules.join(" ")))
    }

    /// The environment after `module ACTION MODULE`, and what that printed.
    fn run(&self, action: &str, module: &str) -> Result<(Variables, String), ModuleError> {
        let result = Command::new("bash")
            .args(["-c", SCRIPT, "module", action, module])
            .env_clear()
            .envs(&self.variables)
            .stdin(Stdio::null())
            .output()?;
        let output = String::from_utf8_lossy(&result.stderr).trim().to_owned();
        let listing = String::from_utf8_lossy(&result.stdout);
        let pairs = listing
            .split('\0')
            .filter_map(|entry| entry.split_once('='));
        match result.status.code() {
            Some(0) => Ok((pairs.map(|(k, v)| (k.into(), v.into())).collect(), output)),
            Some(127) => Err(ModuleError::NoModuleSystem(module.to_owned())),
            _ => {
                let command = format!("{action} {module}");
                Err(ModuleError::Failed { command, output })
            }
        }
    }
}

/// The folder that most of the paths in the output of `module show` lie in; the first of equals.
fn likeliest_prefix(module: &str, shown: &str) -> Option<PathBuf> {
    let name = module.rsplit('/').nth(1).unwrap_or(module);
    let name = name.to_uppercase().replace('-', "_");
    let mut votes: IndexMap<&Path, usize> = IndexMap::new();
    for (variable, value) in shown.lines().filter_map(assignment) {
        for prefix in prefixes(&name, variable, value)
            .into_iter()
            .filter(|p| p.is_absolute())
        {
            *votes.entry(prefix).or_default() += 1;
        }
    }
    let (prefix, _) = votes.into_iter().rev().max_by_key(|(_, count)| *count)?;
    Some(prefix.components().collect())
}

/// The variable and value of a line such as `setenv("A","b")` or `prepend-path A b`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (command, rest) = line.trim().split_once(['(', '{', ' ', '\t'])?;
    let sets = [
        "setenv",
        "pushenv",
        "prepend_path",
        "append_path",
        "prepend-path",
        "append-path",
    ];
    if !sets.contains(&command) {
        return None;
    }
    if rest.starts_with('"') {
        let mut quoted = rest.split('"').skip(1).step_by(2);
        return Some((quoted.next()?, quoted.next()?));
    }
    let (variable, value) = rest.trim_start().split_once(char::is_whitespace)?;
    Some((variable, value.trim().trim_matches(['{', '}'])))
}

/// The prefixes that one variable's value points to.
fn prefixes<'a>(name: &str, variable: &str, value: &'a str) -> Vec<&'a Path> {
    const LIBRARIES: &[&str] = &["lib64", "lib"];
    let above = |path: &'a str, endings: &[&str]| {
        let path = Path::new(path);
        let ending = endings.iter().find(|ending| path.ends_with(ending));
        let levels = ending.map_or(0, |ending| ending.split('/').count());
        path.ancestors().nth(levels).unwrap_or(path)
    };
    let endings: &[&str] = match variable {
        "PATH" => &["bin"],
        "LD_LIBRARY_PATH" | "CRAY_LD_LIBRARY_PATH" => LIBRARIES,
        "MANPATH" => &["share/man", "man"],
        _ if matches!(variable.strip_prefix(name), Some("_DIR" | "_ROOT")) => &[],
        _ => {
            let folder = |word: &'a str| {
                let rpath = word
                    .split_once("-rpath")
                    .map(|(_, rest)| rest.trim_start_matches([',', '=']));
                word.strip_prefix("-L").or(rpath)
            };
            return value
                .split(' ')
                .filter_map(folder)
                .map(|path| above(path, LIBRARIES))
                .collect();
        }
    };
    value.split(':').map(|path| above(path, endings)).collect()
}

#[cfg(test)]
mod tests {
    use super::likeliest_prefix;

    #[test]
    fn the_prefix_is_what_most_paths_lie_in() {
        let lua = r#"
            whatis("PATH /wrong/bin")
            prepend_path("PATH","/opt/tools/bin")
            prepend_path{"LD_LIBRARY_PATH","/opt/my lib/lib64/",priority=1}
            setenv("MY_LIB_ROOT","/opt/my lib")"#;
        assert_eq!(
            likeliest_prefix("my-lib/1", lua),
            Some("/opt/my lib".into())
        );
        let tcl = "prepend-path\tMANPATH /a/share/man\nsetenv  LIBS {-L/b/lib -lb}";
        assert_eq!(likeliest_prefix("x", tcl), Some("/a".into()));
        assert_eq!(likeliest_prefix("x", "conflict x"), None);
    }
}
