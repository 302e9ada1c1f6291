//! What can be wrong with an environment.

use std::path::PathBuf;

use spkg_spec::Hinted;

/// The result of work on an environment.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An environment that cannot be found, read or changed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Its manifest, or other configuration, is at fault.
    #[error(transparent)]
    Config(#[from] spkg_config::Error),
    /// A file cannot be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A lockfile makes no sense.
    #[error("the lockfile `{path}` is damaged: {why}")]
    DamagedLockfile {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where in it.
        why: String,
    },
    /// A lockfile is of a format that spkg does not read.
    #[error("the lockfile `{path}` has version {version}, and spkg reads versions 2 to 7")]
    LockfileVersion {
        /// The file.
        path: PathBuf,
        /// Its `lockfile-version`.
        version: u32,
    },
    /// No environment has this name or is in this folder.
    #[error("there is no environment `{name}`")]
    NotFound {
        /// What was asked for.
        name: String,
        /// What to do.
        hint: String,
    },
    /// No generation has this number.
    #[error("the environment has no generation {0}")]
    NoGeneration(u64),
    /// There is an environment where one was to be made.
    #[error("there is already an environment in `{0}`")]
    Exists(PathBuf),
    /// A name that cannot be an environment's.
    #[error("`{0}` cannot be the name of an environment")]
    InvalidName(String),
}

impl Hinted for Error {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Config(error) => return error.hints(),
            Self::DamagedLockfile { .. } => {
                "restore it, or make a new one with `spkg concretize -f`"
            }
            Self::LockfileVersion { .. } => "make a new one with `spkg concretize -f`",
            Self::NotFound { hint, .. } => hint,
            Self::NoGeneration(..) => "`spkg env history` lists them",
            Self::InvalidName(..) => {
                "use letters, digits, `-` and `_`, or pass `--dir` for a folder"
            }
            Self::Io(..) | Self::Exists(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

impl From<spkg_config::Remark> for Error {
    fn from(remark: spkg_config::Remark) -> Self {
        Self::Config(remark.into())
    }
}
