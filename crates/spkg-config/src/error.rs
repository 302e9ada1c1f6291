//! What can be wrong with configuration.

use std::path::PathBuf;

use spkg_spec::Hinted;

use crate::Origin;

/// The result of reading or changing configuration.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Configuration that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something is wrong at a place in a file.
    #[error("{0}")]
    Invalid(Box<Remark>),
    /// A file cannot be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A scope was asked for by a name that none has.
    #[error("there is no configuration scope `{name}`")]
    UnknownScope {
        /// The name asked for.
        name: String,
        /// The scopes that can be changed.
        known: String,
    },
    /// A scope that is not a file of the user's was to be changed.
    #[error("the scope `{0}` cannot be changed")]
    ReadOnlyScope(String),
    /// `-C` named something that holds no configuration.
    #[error("`{0}` is neither a folder of configuration files nor an environment")]
    NoSuchFolder(PathBuf),
}

impl Hinted for Error {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Invalid(error) => return error.hints(),
            Self::UnknownScope { known, .. } => &format!("use one of {known}"),
            Self::ReadOnlyScope(..) => "choose another with `--scope`",
            Self::Io(..) | Self::NoSuchFolder(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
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

impl From<Remark> for Error {
    fn from(remark: Remark) -> Self {
        Self::Invalid(Box::new(remark))
    }
}
