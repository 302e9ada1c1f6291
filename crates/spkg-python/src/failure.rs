//! Where and why recipe code failed.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// An exception in the worker, or a directive that makes no sense.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The class of the exception; empty if there was none.
    pub kind: String,
    pub message: String,
    /// The recipe file that is most to blame, if any took part.
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
    /// The calls in recipe code that led to it, outermost first.
    pub traceback: Vec<Frame>,
}

/// One call in recipe code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub file: PathBuf,
    pub line: u32,
    pub function: String,
    /// The line's source.
    pub text: String,
}

impl Failure {
    /// A fault that spkg itself found in a recipe.
    pub fn at(file: PathBuf, line: Option<u32>, message: impl ToString) -> Self {
        Self {
            file: Some(file),
            line,
            message: message.to_string(),
            ..Self::default()
        }
    }
}

/// `file:line: Kind: message`, with what is known of them.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        if !self.kind.is_empty() {
            write!(f, "{}: ", self.kind)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
