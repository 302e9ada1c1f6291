//! What a bug report should say about the recipes and the Python in use.

use std::process::Command;

use crate::{Result, Workspace, repos};

/// Each is `None` if it cannot be found out, which may be the very fault that is being reported.
#[derive(Debug)]
pub struct Installation {
    /// The folder of the repository `builtin`, with its commit if git knows one.
    pub builtin: Option<String>,
    /// The version of the Python that runs recipes.
    pub python: Option<String>,
}

pub fn installation(workspace: &Workspace) -> Result<Installation> {
    let listed = repos::list(workspace, None)?;
    let builtin = listed.iter().find(|it| it.name == "builtin").map(|it| {
        let arguments = ["rev-parse", "--short", "HEAD"];
        match answer(Command::new("git").arg("-C").arg(&it.path).args(arguments)) {
            Some(commit) => format!("{} ({commit})", it.path.display()),
            None => it.path.display().to_string(),
        }
    });
    let python = || {
        let worker = workspace.recipes().ok()?.launcher().ok()?.command();
        let said = answer(Command::new(worker.get_program()).arg("--version"))?;
        Some(said.trim_start_matches("Python ").to_owned())
    };
    Ok(Installation {
        builtin,
        python: python(),
    })
}

fn answer(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
