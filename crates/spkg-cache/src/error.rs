use std::io;
use std::path::PathBuf;

use spkg_fetch::DownloadError;
use spkg_spec::Hinted;

use crate::relocate::RelocationError;
use crate::{KeyError, SignatureError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a cache could not be read, written or installed from.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("mirror `{mirror}`: {file}: {problem}")]
    Mirror {
        mirror: String,
        file: String,
        problem: Box<Problem>,
    },
    #[error("no binary cache has {0}")]
    NotCached(String),
    #[error("cannot write to the mirror `{0}`, which is not a folder")]
    NotAFolder(String),
    #[error("the local copy of an index, {}, is damaged", .0.display())]
    DamagedIndex(PathBuf),
    #[error(transparent)]
    Relocation(#[from] RelocationError),
    #[error(transparent)]
    Key(#[from] KeyError),
    #[error(transparent)]
    Store(#[from] spkg_store::StoreError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Hinted for Error {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Mirror { problem, .. } => return problem.hints(),
            Self::NotAFolder(name) => &format!(
                "give it a folder to push to with `spkg mirror set-url --push {name} FOLDER`"
            ),
            Self::DamagedIndex(..) => "delete it, and it will be fetched again",
            Self::Relocation(error) => return error.hints(),
            Self::Key(error) => return error.hints(),
            Self::Store(error) => return error.hints(),
            Self::NotCached(..) | Self::Io(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

/// What is wrong with one file of a mirror.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Download(#[from] DownloadError),
    #[error(transparent)]
    Signature(#[from] SignatureError),
    #[error("wrong checksum\nexpected {expected}\n     got {actual}")]
    Checksum { expected: String, actual: String },
    #[error("it is the manifest of {0}")]
    OtherSpec(String),
    #[error("{0}")]
    Malformed(String),
}

impl Hinted for Problem {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Signature(error) => return error.hints(),
            Self::Checksum { .. } | Self::OtherSpec(..) => {
                "the file has changed since it was pushed; push it again with `--force`"
            }
            Self::Download(..) | Self::Malformed(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

impl Problem {
    pub(crate) fn malformed(reason: impl std::fmt::Display) -> Self {
        Self::Malformed(reason.to_string())
    }
}

impl Error {
    /// Why a mirror's file could not be downloaded, if that is what went wrong.
    pub(crate) fn as_download(&self) -> Option<&DownloadError> {
        match self {
            Self::Mirror { problem, .. } if let Problem::Download(error) = &**problem => {
                Some(error)
            }
            _ => None,
        }
    }

    /// Whether a mirror lacks a file. Object stores deny access to what they lack.
    pub(crate) fn is_absence(&self) -> bool {
        matches!(
            self.as_download(),
            Some(DownloadError::Missing | DownloadError::Denied(_))
        )
    }
}
