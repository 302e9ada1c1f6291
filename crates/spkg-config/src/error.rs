//! What can be wrong with configuration.

use std::path::PathBuf;

use spkg_spec::Hinted;
use spkg_yaml::{ReadError, Remark};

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

impl From<Remark> for Error {
    fn from(remark: Remark) -> Self {
        Self::Invalid(Box::new(remark))
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Invalid(remark) => remark.into(),
            ReadError::Io(error) => error.into(),
        }
    }
}
