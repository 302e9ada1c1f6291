use std::fmt::Write;
use std::io;
use std::path::PathBuf;

use spkg_spec::Hinted;

use crate::{DownloadError, Mismatch};

/// Why sources could not be fetched, unpacked or patched. No message holds credentials.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{package}` has no checksum or commit for {origin}, so it cannot be verified")]
    Unverifiable { package: String, origin: String },
    #[error("could not fetch `{what}`{}", list(attempts))]
    Unavailable {
        what: String,
        attempts: Vec<Attempt>,
        hint: String,
    },
    #[error("`{0}` is not a checksum: expected the hexadecimal form of an MD5, SHA-1 or SHA-2 sum")]
    BadChecksum(String),
    #[error(transparent)]
    Checksum(#[from] Mismatch),
    #[error(transparent)]
    Download(#[from] DownloadError),
    #[error("cannot unpack {}", archive.display())]
    Unpack { archive: PathBuf, source: io::Error },
    #[error("cannot unpack {}: it is not a tar or zip archive", .0.display())]
    NotAnArchive(PathBuf),
    #[error("cannot place the resource `{name}`")]
    Resource { name: String, source: io::Error },
    #[error("cannot apply the patch {patch}")]
    Patch { patch: String, source: Box<Error> },
    #[error(transparent)]
    Hunk(#[from] PatchError),
    #[error("`{0}` is not installed")]
    MissingProgram(String),
    #[error("`{command}` failed: {output}")]
    Program { command: String, output: String },
    #[error("`{text}` is not a valid {kind}")]
    BadArgument { kind: &'static str, text: String },
    #[error("{url} has no branch, tag or commit `{reference}`")]
    NoSuchRevision { url: String, reference: String },
    #[error("the archive does not hold commit {0}")]
    CommitNotInArchive(String),
    #[error("the archive has no `.git`, so nothing shows that it holds the commit")]
    NoHistory,
    #[error("the fetch was cancelled")]
    Cancelled,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Hinted for Error {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Unverifiable { .. } => {
                "add one to the recipe (see `spkg checksum`), or pass `--no-checksum` to accept it as it comes"
            }
            Self::Unavailable { hint, .. } => hint,
            Self::NotAnArchive(..) => {
                "a file that needs no unpacking takes `expand=False` in its recipe"
            }
            Self::Hunk(error) => return error.hints(),
            Self::MissingProgram(..) => "install it, or put it on PATH",
            Self::BadChecksum(..)
            | Self::Checksum(..)
            | Self::Download(..)
            | Self::Unpack { .. }
            | Self::Resource { .. }
            | Self::Patch { .. }
            | Self::Program { .. }
            | Self::BadArgument { .. }
            | Self::NoSuchRevision { .. }
            | Self::CommitNotInArchive(..)
            | Self::NoHistory
            | Self::Cancelled
            | Self::Io(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

/// One place that was tried, and why it did not serve.
#[derive(Debug)]
pub struct Attempt {
    pub address: String,
    pub error: Error,
}

impl Error {
    /// Whether a place simply lacks the file, as mirrors often do.
    pub(crate) fn is_missing(&self) -> bool {
        matches!(self, Self::Download(DownloadError::Missing))
    }

    /// Whether no route or no name server was there, as the C library and git word it.
    pub(crate) fn is_offline(&self) -> bool {
        let signs = [
            "Network is unreachable",
            "Temporary failure in name resolution",
            "Could not resolve host",
        ];
        let text = self.summary();
        signs.iter().any(|sign| text.contains(sign))
    }

    /// The message with its causes, for use inside another message.
    pub(crate) fn summary(&self) -> String {
        let causes =
            std::iter::successors(Some(self as &dyn std::error::Error), |error| error.source());
        let texts: Vec<_> = causes.map(ToString::to_string).collect();
        texts.join(": ")
    }
}

fn list(attempts: &[Attempt]) -> String {
    let mut text = String::new();
    for Attempt { address, error } in attempts {
        let _ = write!(
            text,
            "\n  {address}: {}",
            error.summary().replace('\n', "\n    ")
        );
    }
    text
}

/// Why a patch does not apply. Line numbers are those of the patch.
#[derive(Debug, thiserror::Error)]
pub enum PatchError {
    #[error("it holds no unified or context diff")]
    NoDiff,
    #[error("line {0} is malformed")]
    Malformed(usize),
    #[error("line {0}: binary diffs are not supported")]
    Binary(usize),
    #[error("line {line}: there is no file `{name}` to patch")]
    NoFile { line: usize, name: String },
    #[error(
        "line {line}: the hunk does not match `{}`",
        file.display()
    )]
    Mismatch { line: usize, file: PathBuf },
    #[error(
        "line {line}: `{}` has this change already",
        file.display()
    )]
    AlreadyApplied { line: usize, file: PathBuf },
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Hinted for PatchError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::NoFile { .. } => {
                "check the `level`, `working_dir` and `when` of the recipe's `patch(...)`"
            }
            Self::Mismatch { .. } => {
                "the patch is for another version; narrow the `when` of the recipe's `patch(...)`"
            }
            Self::AlreadyApplied { .. } => "narrow the `when` of the recipe's `patch(...)`",
            Self::NoDiff | Self::Malformed(..) | Self::Binary(..) | Self::Io(..) => {
                return Vec::new();
            }
        };
        vec![hint.to_owned()]
    }
}
