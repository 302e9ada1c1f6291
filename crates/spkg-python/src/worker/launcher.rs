//! Starts workers.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use include_dir::{Dir, include_dir};
use serde_json::Value;

use super::{Worker, WorkerError};
use crate::embedded;

static LIBRARY: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python");

/// Isolated from `PYTHON*` variables and site packages, unbuffered, and UTF-8 in any locale.
const PYTHON_FLAGS: &[&str] = &["-I", "-S", "-u", "-X", "utf8"];

/// Knows which Python to run, and what to tell it about the host and the repositories.
#[derive(Debug)]
pub struct Launcher {
    python: PathBuf,
    entry_point: PathBuf,
    setup: Value,
}

impl Launcher {
    /// `library` comes from [`unpack_library`]. Each worker is first sent `setup`, whose fields
    /// become the values of `spkg_runtime.context`.
    pub fn new(python: &Path, library: &Path, setup: Value) -> Result<Self, WorkerError> {
        let python = std::path::absolute(python)?;
        Ok(Self {
            python: behind_any_shim(&python)
                .map_err(|source| WorkerError::Start { python, source })?,
            entry_point: library.join("spkg_worker/__main__.py"),
            setup,
        })
    }

    /// The command that starts a worker. All but its standard input may be changed.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.python);
        command.args(PYTHON_FLAGS).arg(&self.entry_point);
        command
    }

    /// The command that starts a worker for [`Worker::run_script`]. Unlike a recipe, a user's
    /// script sees `PYTHONPATH` and the packages that are installed for this Python.
    pub fn script_command(&self) -> Command {
        let mut command = Command::new(&self.python);
        command.arg(&self.entry_point).arg("script");
        command
    }

    /// Runs `command`, which must lead to a worker that inherits its standard input.
    pub fn spawn(&self, mut command: Command) -> Result<Worker, WorkerError> {
        let (ours, theirs) = UnixStream::pair()?;
        let process = command.stdin(OwnedFd::from(theirs)).spawn();
        // The command holds the worker's end of the socket, which must close when the worker dies.
        drop(command);
        let python = self.python.clone();
        let process = match process {
            Ok(process) => process,
            Err(source) => return Err(WorkerError::Start { python, source }),
        };
        let mut worker = Worker::new(python, process, ours);
        worker.send(&self.setup)?;
        Ok(worker)
    }

    /// Starts a worker in the caller's environment, and discards what its recipes print.
    pub fn spawn_quiet(&self) -> Result<Worker, WorkerError> {
        let mut command = self.command();
        command.stdout(Stdio::null()).stderr(Stdio::null());
        self.spawn(command)
    }
}

/// Gives the folder of the Python source, and writes it under `cache` if needed.
pub fn unpack_library(cache: &Path) -> std::io::Result<PathBuf> {
    embedded::unpack(&LIBRARY, &cache.join("python"))
}

/// A version manager's `python3` is a script, which would not work in a build's clean environment.
fn behind_any_shim(python: &Path) -> std::io::Result<PathBuf> {
    let mut start = [0; 2];
    std::fs::File::open(python)?.read_exact(&mut start)?;
    if &start != b"#!" {
        return Ok(python.to_owned());
    }
    let output = Command::new(python)
        .args(["-S", "-c", "import sys; sys.stdout.write(sys.executable)"].map(OsStr::new))
        .stdin(Stdio::null())
        .output()?;
    if !output.status.success() || output.stdout.is_empty() {
        return Err(std::io::Error::other(
            String::from_utf8_lossy(&output.stderr).trim(),
        ));
    }
    Ok(OsString::from_vec(output.stdout).into())
}
