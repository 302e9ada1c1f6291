//! How a failed command is reported.
//!
//! An error's text may end in a line that starts with `hint: `. Wherever in the chain of causes it
//! stands, it is printed last.

use std::process::ExitCode;

use crate::output::{ERROR, HINT, paint_err};

/// A wrong command line that the parser could not see. The status is 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Usage(pub(crate) String);

/// Ends the command with this status; whatever there was to say has been said.
#[derive(Debug, thiserror::Error)]
#[error("exit status {0}")]
pub(crate) struct Exit(pub(crate) u8);

/// Prints the error and gives the status to exit with.
pub(crate) fn report(error: &anyhow::Error) -> ExitCode {
    if let Some(Exit(status)) = error.downcast_ref() {
        return ExitCode::from(*status);
    }
    print(error);
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

/// Prints the error, its causes and its hints.
pub(crate) fn print(error: &anyhow::Error) {
    let mut hints = Vec::new();
    let mut above = String::new();
    for (depth, cause) in error.chain().enumerate() {
        let text = cause.to_string();
        let (advice, lines): (Vec<_>, Vec<_>) = text.lines().partition(|l| l.starts_with("hint: "));
        hints.extend(advice.iter().map(|line| line["hint: ".len()..].to_owned()));
        let message = lines.join("\n");
        if depth == 0 {
            errln!("{} {message}", paint_err(ERROR, "error:"));
        } else if !above.contains(&message) {
            errln!("  caused by: {}", message.replace('\n', "\n    "));
        }
        above = message;
    }
    hints.dedup();
    for hint in hints {
        errln!("{} {hint}", paint_err(HINT, "hint:"));
    }
}
