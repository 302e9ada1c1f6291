//! Running version control programs, which never prompt and never outlive spkg.

use std::io::{self, Seek};
use std::process::Command;

use crate::address::redact;
pub(crate) use crate::child::command;
use crate::child::{text_of, wait};
use crate::{Error, Observer};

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
    let status = wait(&mut child, observer)?.ok_or(Error::Cancelled)?;
    if !status.success() {
        return Err(Error::Program {
            command: label.to_owned(),
            output: redact(text_of(errors)?.trim()),
        });
    }
    output.rewind()?;
    Ok(output)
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
