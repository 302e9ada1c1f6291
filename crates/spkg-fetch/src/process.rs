//! Running version control programs, which never prompt and never outlive spkg.

use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use nix::sys::signal::Signal;

use crate::address::redact;
use crate::{Error, Observer};

/// A command that reads no input and is ended when its parent dies.
#[allow(unsafe_code)]
pub(crate) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null());
    // SAFETY: the closure makes one system call and does not allocate.
    unsafe {
        command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGTERM)?));
    }
    command
}

/// Runs the command to its end and returns what it printed. `label` names it in errors.
pub(crate) fn run(
    command: &mut Command,
    label: &str,
    observer: &dyn Observer,
) -> Result<String, Error> {
    let output = run_to_file(command, label, observer)?;
    Ok(text_of(output)?.trim_end().to_owned())
}

/// Like [`run`], for output that is large or not text.
pub(crate) fn run_to_file(
    command: &mut Command,
    label: &str,
    observer: &dyn Observer,
) -> Result<std::fs::File, Error> {
    let (mut output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let spawned = command
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?)
        .spawn();
    let mut child = spawned.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            Error::MissingProgram(command.get_program().display().to_string())
        }
        _ => error.into(),
    })?;
    let mut pause = Duration::from_micros(500);
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if observer.cancelled() {
            child.kill()?;
            child.wait()?;
            return Err(Error::Cancelled);
        }
        std::thread::sleep(pause);
        pause = (pause * 5 / 4).min(Duration::from_millis(50));
    };
    if !status.success() {
        return Err(Error::Program {
            command: label.to_owned(),
            output: redact(text_of(errors)?.trim()),
        });
    }
    output.rewind()?;
    Ok(output)
}

fn text_of(mut file: std::fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// `text`, unless a program could take it for an option.
pub(crate) fn operand<'a>(kind: &'static str, text: &'a str) -> Result<&'a str, Error> {
    if text.is_empty() || text.starts_with('-') || text.contains(char::is_control) {
        return Err(Error::BadArgument {
            kind,
            text: redact(text),
        });
    }
    Ok(text)
}
