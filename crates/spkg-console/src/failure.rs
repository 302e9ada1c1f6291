//! How a failed command is reported.

use std::error::Error as StdError;
use std::iter::successors;
use std::process::ExitCode;

use spkg_core::{Error, ErrorKind, hints_in};

use crate::output::{self, ERROR, HINT, paint_err};

/// Ends the command with this status; whatever there was to say has been said.
#[derive(Debug, thiserror::Error)]
#[error("exit status {0}")]
pub struct Exit(pub u8);

impl From<Exit> for Error {
    fn from(exit: Exit) -> Self {
        Self::other(exit)
    }
}

/// Prints the error and gives the status to exit with.
pub fn report(error: &Error) -> ExitCode {
    if let ErrorKind::Other(other) = error.kind()
        && let Some(Exit(status)) = other.downcast_ref()
    {
        return ExitCode::from(*status);
    }
    print(error);
    match error.kind() {
        ErrorKind::Usage(_) => ExitCode::from(2),
        _ => ExitCode::FAILURE,
    }
}

/// Prints the error, its causes and its hints.
pub fn print(error: &Error) {
    print_parts(messages(error), hints_in(error));
}

/// The message of an error and of each cause. When debugging, a long refusal leaves nothing out.
pub fn messages(error: &(dyn StdError + 'static)) -> Vec<String> {
    let message = |cause: &dyn StdError| match cause.source() {
        None if output::debugging() => format!("{cause:#}"),
        _ => cause.to_string(),
    };
    successors(Some(error), |&cause| cause.source())
        .map(message)
        .collect()
}

/// Prints a message, those of its causes, and hints.
pub fn print_parts(messages: Vec<String>, hints: Vec<String>) {
    let mut above = String::new();
    for (depth, message) in messages.into_iter().enumerate() {
        if depth == 0 {
            errln!("{} {message}", paint_err(ERROR, "error:"));
        } else if !above.contains(&message) {
            errln!("  caused by: {}", message.replace('\n', "\n    "));
        }
        above = message;
    }
    for hint in hints {
        errln!("{} {hint}", paint_err(HINT, "hint:"));
    }
}
