//! Running a user's Python script against this workspace.

mod answers;
mod catalog;
mod rewrite;

use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use serde::Serialize;
use serde_json::json;
use spkg_spec::ConcreteSpec;

use self::answers::Answers;
use self::catalog::LazyCatalog;
use crate::checkout::SPACK_VERSION;
use crate::{Context, Result, Workspace};

/// What to run.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum Program {
    Code(String),
    File(PathBuf),
    Module(String),
    /// A prompt, or the script on standard input if that is no terminal.
    Prompt,
    Ipython,
}

/// Prints a list of specs for the script.
pub type Display<'a> = &'a dyn Fn(&[ConcreteSpec]) -> Result<()>;

/// Runs `program` with this process's standard streams, and tells how it ended.
pub fn run(
    workspace: &Workspace,
    program: &Program,
    arguments: &[String],
    unbuffered: bool,
    display: Display,
) -> Result<ExitStatus> {
    // Many scripts need no recipe, and must not wait for a clone or an index.
    let without_recipes = workspace.recipes_in(Vec::new())?;
    let launcher = without_recipes.launcher()?;
    let mut command = launcher.script_command();
    if unbuffered {
        command.env("PYTHONUNBUFFERED", "1");
    }
    // The worker's standard input is the line to spkg, so the real one goes by another number.
    let input = nix::unistd::dup(std::io::stdin()).map_err(std::io::Error::from)?;
    let mut worker = launcher.spawn(command)?;
    let job = json!({
        "program": program,
        "arguments": arguments,
        "input": input.as_raw_fd(),
        "version": SPACK_VERSION,
    });
    let catalog = LazyCatalog::new(workspace)?;
    Ok(worker.run_script(&job, &mut Answers::new(workspace, &catalog, display))?)
}

/// The line and the name of each import in a Python file that a script cannot have. The file is
/// parsed, and not run.
pub fn missing_imports(workspace: &Workspace, file: &Path) -> Result<Vec<(usize, String)>> {
    let without_recipes = workspace.recipes_in(Vec::new())?;
    let mut worker = without_recipes.launcher()?.spawn_quiet()?;
    let catalog = LazyCatalog::new(workspace)?;
    let mut answers = Answers::new(workspace, &catalog, &|_| Ok(()));
    let job = json!({ "path": file, "version": SPACK_VERSION });
    worker
        .run("spkg_worker.scripting.imports:missing", &job, &mut answers)
        .with_context(|| format!("cannot read {}", file.display()))
}
