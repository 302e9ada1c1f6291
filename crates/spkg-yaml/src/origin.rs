//! A place in a file, and what there is to say about it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use spkg_spec::Hinted;

/// Where a value was written. It prints as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// An absolute path, or a description such as `defaults` where there is no file.
    pub file: Arc<Path>,
    /// Counted from 1; 0 where lines mean nothing.
    pub line: u32,
}

impl Origin {
    /// A whole file, or a source that is no file.
    pub fn new(file: impl AsRef<Path>) -> Self {
        Self {
            file: file.as_ref().into(),
            line: 0,
        }
    }

    /// The folder that relative paths written here start from, if this is a file.
    pub fn folder(&self) -> Option<&Path> {
        self.file.parent().filter(|folder| folder.is_absolute())
    }

    /// An error or warning about this place.
    pub fn remark(&self, message: impl Into<String>) -> Remark {
        Remark {
            origin: self.clone(),
            message: message.into(),
            hint: None,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}", self.file.display()),
            line => write!(f, "{}:{line}", self.file.display()),
        }
    }
}

/// What there is to say about a place in a file: the text of an error or a warning.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{origin}: {message}")]
pub struct Remark {
    /// Where.
    pub origin: Origin,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
}

impl Remark {
    /// Adds advice.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds the candidate that `word` is nearest to as advice, if any is near.
    #[must_use]
    pub fn near_match<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match spkg_spec::near_match(word, candidates) {
            Some(near) => self.hint(format!("did you mean `{near}`?")),
            None => self,
        }
    }
}

impl Hinted for Remark {
    fn hints(&self) -> Vec<String> {
        self.hint.iter().cloned().collect()
    }
}
