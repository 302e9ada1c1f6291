//! Prints what the library reports.

use std::io::{self, IsTerminal};

use spkg_core::{Level, Notice, Reporter};

use crate::output::{HINT, paint_err};

/// Standard error, whether a person or a log reads it.
pub(crate) struct Terminal;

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
}
