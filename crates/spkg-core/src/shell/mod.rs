//! The code that a user's shell evaluates: the function that wraps spkg, and what that is given.

use std::path::{Path, PathBuf};

use spkg_shell::{Shell, Variables};

use crate::environments::Activated;
use crate::{Result, Workspace, migrate};

/// The alias that leaves an environment, by the name that Spack gives it.
const LEAVE: &str = "despacktivate";

/// A shell, as far as completions tell one from another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sh,
    Bash,
    Zsh,
    Fish,
    Tcsh,
}

impl Dialect {
    pub fn family(self) -> Shell {
        match self {
            Self::Sh | Self::Bash | Self::Zsh => Shell::Sh,
            Self::Fish => Shell::Fish,
            Self::Tcsh => Shell::Csh,
        }
    }
}

/// Defines the function `name` and its completions. They run `program` by its path, since an
/// environment may put another `spkg` on `PATH`, or take it off.
pub fn init_script(
    workspace: &Workspace,
    dialect: Dialect,
    name: &str,
    program: &Path,
) -> Result<String> {
    let shell = dialect.family();
    let quoted = |path: &Path| shell.quote(&path.to_string_lossy());
    let posix = include_str!("init.sh").to_owned();
    let template = match dialect {
        Dialect::Sh => posix,
        Dialect::Bash => posix + include_str!("complete.bash"),
        Dialect::Zsh => posix + include_str!("complete.zsh"),
        Dialect::Fish => include_str!("init.fish").to_owned(),
        Dialect::Tcsh => {
            let file = concat!("function-", env!("CARGO_PKG_VERSION"), ".csh");
            let function = workspace.dirs()?.state.join(file);
            spkg_host::write_cache(&function, include_str!("function.csh"))?;
            include_str!("init.csh").replace("@FUNCTION@", &quoted(&function))
        }
    };
    let (mut script, program) = (String::new(), quoted(program));
    for line in template.lines().filter(|line| !line.starts_with('#')) {
        script += &line.replace("@NAME@", name).replace("@PROGRAM@", &program);
        script.push('\n');
    }
    if name == "spack" {
        script += &shell.alias("spacktivate", "spack env activate");
    }
    Ok(script)
}

/// Enters an environment. `function` is what the shell calls spkg, and `prompt` adds the
/// environment's name to the prompt.
pub fn activation_script(
    workspace: &Workspace,
    shell: Shell,
    active: &Activated,
    function: &str,
    prompt: bool,
) -> Result<String> {
    let mut script = shell.restore_prompt().to_owned();
    script += &spkg_env::script(shell, workspace.variables()?, &active.variables)?;
    script += &shell.alias(LEAVE, &format!("{function} env deactivate"));
    if prompt {
        let name = active.folder.file_name().unwrap_or_default();
        script += &shell.set_prompt(&name.to_string_lossy());
    }
    Ok(script)
}

/// Leaves an environment, for the variables that are `wanted` afterwards.
pub fn deactivation_script(
    workspace: &Workspace,
    shell: Shell,
    wanted: &Variables,
) -> Result<String> {
    let variables = spkg_env::script(shell, workspace.variables()?, wanted)?;
    Ok([shell.restore_prompt(), &variables, &shell.unalias(LEAVE)].concat())
}

/// Sets the variables that Spack's own setup scripts read, for csh or else for sh.
pub fn setup_variables(workspace: &Workspace, is_csh: bool) -> Result<String> {
    let paths = migrate::module_paths(workspace)?;
    let joined = |roots: &[PathBuf]| {
        let texts: Vec<_> = roots.iter().map(|root| root.to_string_lossy()).collect();
        texts.join(":")
    };
    let mut script = String::new();
    for (name, value) in [
        ("sys_type", workspace.host()?.to_string()),
        ("compatible_sys_types", paths.architectures.join(":")),
        ("tcl_roots", joined(&paths.tcl_roots)),
        ("lmod_roots", joined(&paths.lmod_roots)),
    ] {
        script += &match is_csh {
            true => format!("set _sp_{name} = {};\n", Shell::Csh.quote(&value)),
            false => format!("_sp_{name}={}\n", Shell::Sh.quote(&value)),
        };
    }
    Ok(script)
}
