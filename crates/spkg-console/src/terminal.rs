//! Prints what the library reports.

use std::io::{self, IsTerminal};

use spkg_core::{Level, Notice, Reporter, Result};

use crate::output::{self, HINT, paint_err};

/// Standard error, whether a person or a log reads it.
pub struct Terminal;

impl Reporter for Terminal {
    fn notice(&self, Notice { level, text, hints }: Notice) {
        match level {
            Level::Detail => debug!("{text}"),
            Level::Progress if !io::stderr().is_terminal() => {}
            Level::Progress | Level::Status => status!("{text}"),
            Level::Warning => warning!("{text}"),
        }
        for hint in hints {
            errln!("{} {hint}", paint_err(HINT, "hint:"));
        }
    }

    /// Only a person can agree here: a script's `-y` or `yes |` is meant for other questions.
    fn accepts(&self, risk: &str) -> Result<bool> {
        if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
            return Ok(false);
        }
        warning!("{risk}");
        output::confirm("Go on anyway?", false).map(|()| true)
    }
}
