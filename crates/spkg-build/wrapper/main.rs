//! The compiler wrapper: stands in for `cc`, `c++`, `ld` and their kin during a build, and runs the
//! real tool with the search paths, run paths and flags that the `SPACK_*` variables describe.
//!
//! `build.rs` compiles this folder on its own, so it may use only the standard library.
#![allow(clippy::print_stderr, clippy::print_stdout)]

mod arguments;
mod command;
mod pattern;
mod slot;
#[cfg(test)]
mod tests;
mod tool;
mod variables;

use std::env;
use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode};

use crate::command::Call;
use crate::slot::Slot;
use crate::variables::Variables;

/// An argument or a path. Neither has to be valid UTF-8.
type Word = Vec<u8>;

fn main() -> ExitCode {
    let variables = env::vars_os().map(|(name, value)| (name.into_vec(), value.into_vec()));
    let words: Vec<Word> = env::args_os().map(OsStringExt::into_vec).collect();
    run(&words, &variables.collect()).unwrap_or_else(|message| {
        eprintln!("[spkg cc]: error: {message}");
        ExitCode::FAILURE
    })
}

fn run(words: &[Word], variables: &Variables) -> Result<ExitCode, String> {
    let (program, arguments) = words.split_first().ok_or("started without a name")?;
    let name = Path::new(os(program)).file_name().unwrap_or_default();
    let call = command::rewrite(&name.to_string_lossy(), arguments, variables)?;

    match variables.get("SPACK_TEST_COMMAND") {
        b"" => {}
        b"dump-mode" => return print(call.mode.name().as_bytes()),
        b"dump-args" => return print(&call.words.join(&b'\n')),
        other => return Err(format!("unknown test command {:?}", os(other))),
    }
    if variables.get("SPACK_DEBUG") == b"TRUE" {
        log("in", &call, words, variables)
            .and_then(|()| log("out", &call, &call.words, variables))
            .map_err(|error| format!("cannot write to SPACK_DEBUG_LOG_DIR: {error}"))?;
    }
    execute(&call, variables)
}

fn execute(call: &Call, variables: &Variables) -> Result<ExitCode, String> {
    let (program, arguments) = call.words.split_first().ok_or("no command to run")?;
    let cannot_run = |error| format!("cannot run {:?}: {error}", os(program));
    let mut command = Command::new(os(program));
    command
        .args(arguments.iter().map(|word| os(word)))
        .env("PATH", os(&command::path_without_wrappers(variables)))
        .env_remove(slot::POOL);
    if call.through_ccache {
        // Stages have a new name for every hash, which must not defeat the cache.
        command.env("CCACHE_NOHASHDIR", "yes");
    }
    // A compiler that reads a pipe must not keep the one that writes to it waiting for a slot.
    let reads_input = arguments.iter().any(|word| word == b"-");
    let slot = (!reads_input).then(|| Slot::take(variables)).flatten();
    if !matches!(slot, Some(Slot::Token { .. })) {
        return Err(cannot_run(command.exec()));
    }
    let status = command.status().map_err(cannot_run)?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(ExitCode::from(code.unwrap_or(1) as u8))
}

fn print(text: &[u8]) -> Result<ExitCode, String> {
    io::stdout()
        .write_all(&[text, b"\n"].concat())
        .map_err(|error| error.to_string())?;
    Ok(ExitCode::SUCCESS)
}

fn log(direction: &str, call: &Call, words: &[Word], variables: &Variables) -> io::Result<()> {
    let id = String::from_utf8_lossy(variables.get("SPACK_DEBUG_LOG_ID"));
    let folder = Path::new(os(variables.get("SPACK_DEBUG_LOG_DIR")));
    let path = folder.join(format!("spack-cc-{id}.{direction}.log"));
    let mode = format!("[{}] ", call.mode.name());
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    file.write_all(&[mode.as_bytes(), &words.join(&b' '), b"\n"].concat())
}

fn os(word: &[u8]) -> &OsStr {
    OsStr::from_bytes(word)
}
