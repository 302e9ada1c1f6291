//! What can be wrong with a YAML file.

use spkg_spec::Hinted;

use crate::Origin;

/// Why a file gives no tree.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// Its content is at fault.
    #[error(transparent)]
    Invalid(#[from] Remark),
    /// It cannot be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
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
