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
    #[error("cannot write to the mirror `{0}`, which is not a folder, a bucket or a registry")]
    ReadOnly(String),
    #[error("the mirror `{0}` is a registry, and registries have no {1}")]
    NotInRegistry(String, &'static str),
    #[error("entries cannot be copied between a registry and a cache of another kind")]
    OtherLayout,
    #[error("the image needs {0}, which the registry lacks")]
    NoLayer(String),
    #[error("the registry's layer of {} is for {}, which is in another store", .0, .1.display())]
    LayerElsewhere(String, PathBuf),
    #[error("the image would hold no package, since all are external")]
    EmptyImage,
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
            Self::ReadOnly(name) => {
                &format!("give it a place to push to with `spkg mirror set-url --push {name} URL`")
            }
            Self::OtherLayout => "install the specs from the one, and push them to the other",
            Self::NoLayer(..) => "push it too; one that may not be redistributed needs `--private`",
            Self::LayerElsewhere(..) => "replace the layers with `--force`",
            Self::DamagedIndex(..) => "delete it, and it will be fetched again",
            Self::Relocation(error) => return error.hints(),
            Self::Key(error) => return error.hints(),
            Self::Store(error) => return error.hints(),
            Self::NotCached(..) | Self::NotInRegistry(..) | Self::EmptyImage | Self::Io(..) => {
                return Vec::new();
            }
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
            Self::Download(DownloadError::Login(_)) => {
                "check the mirror's `access_pair` or `profile`, and that the variables which it names are set"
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

    /// Whether a server does not accept who we are, so that further requests would fail too.
    pub fn is_refused_login(&self) -> bool {
        matches!(self.as_download(), Some(DownloadError::Login(_)))
    }

    /// Whether the server is at fault, so that nothing is known about the file.
    pub(crate) fn is_outage(&self) -> bool {
        use DownloadError::{Failed, Login, NotImplemented, Transient};
        matches!(
            self.as_download(),
            Some(Failed(_) | Login(_) | NotImplemented | Transient { .. })
        )
    }

    /// Whether a mirror says plainly that it lacks a file.
    pub(crate) fn is_missing(&self) -> bool {
        matches!(self.as_download(), Some(DownloadError::Missing))
    }

    /// Whether a mirror lacks a file. Object stores deny access to what they lack.
    pub(crate) fn is_absence(&self) -> bool {
        matches!(
            self.as_download(),
            Some(DownloadError::Missing | DownloadError::Denied(_))
        )
    }
}
