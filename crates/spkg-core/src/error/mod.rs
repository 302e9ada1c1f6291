//! Why an operation failed, what it was doing then, and what the user could do about it.

mod hints;

use std::error::Error as StdError;
use std::fmt::{self, Display};
use std::iter::successors;

use spkg_spec::Hinted;

pub use hints::hints_in;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with the steps that it interrupted and its [hints](Hinted).
///
/// It prints as the outermost step, and the rest are its sources. The alternate form (`{:#}`)
/// prints them all, joined by colons.
#[derive(Debug)]
pub struct Error(Box<Layer>);

#[derive(Debug)]
struct Layer {
    content: Content,
    hints: Vec<String>,
}

#[derive(Debug)]
enum Content {
    Failure(ErrorKind),
    Step(String, Error),
}

macro_rules! kinds {
    ($($variant:ident($type:ty),)*) => {
        /// What went wrong at the bottom of an [`Error`].
        #[derive(Debug)]
        #[non_exhaustive]
        pub enum ErrorKind {
            /// The options make no sense together, whatever the state of the site.
            Usage(String),
            /// What was asked cannot be done, for the reason given.
            Refused(String),
            $($variant($type),)*
            /// A failure of a kind that no caller is likely to tell apart.
            Other(Box<dyn StdError + Send + Sync>),
        }

        impl ErrorKind {
            fn content(&self) -> Result<&(dyn StdError + 'static), &str> {
                match self {
                    Self::Usage(text) | Self::Refused(text) => Err(text),
                    $(Self::$variant(error) => Ok(error),)*
                    Self::Other(error) => Ok(&**error),
                }
            }
        }

        $(impl From<$type> for Error {
            fn from(error: $type) -> Self {
                ErrorKind::$variant(error).into()
            }
        })*
    };
}

kinds! {
    Build(spkg_build::Error),
    Cache(spkg_cache::Error),
    Config(spkg_config::Error),
    Environment(spkg_env::Error),
    Fetch(spkg_fetch::Error),
    Io(std::io::Error),
    Key(spkg_cache::KeyError),
    Modules(spkg_modules::Error),
    Recipe(spkg_recipe::Error),
    Solve(spkg_solve::Error),
    Spec(spkg_spec::ParseError),
    Store(spkg_store::StoreError),
    View(spkg_store::view::ViewError),
}

macro_rules! others {
    ($($type:ty,)*) => {
        $(impl From<$type> for Error {
            fn from(error: $type) -> Self {
                Self::other(error)
            }
        })*
    };
}

others! {
    Box<dyn StdError + Send + Sync>,
    serde_json::Error,
    spkg_build::slurm::SlurmError,
    spkg_cache::SignatureError,
    spkg_shell::ShellError,
    spkg_spec::Conflict,
    spkg_host::ModuleError,
    spkg_fetch::DownloadError,
    spkg_host::HostError,
    spkg_host::NoHome,
    spkg_host::ProbeError,
    spkg_python::Failure,
    spkg_python::worker::WorkerError,
    spkg_spec::FormatError,
    spkg_spec::SpecFileError,
    spkg_spec::VersionError,
}

impl From<spkg_config::Remark> for Error {
    fn from(remark: spkg_config::Remark) -> Self {
        spkg_config::Error::from(remark).into()
    }
}

impl From<spkg_config::yaml::ReadError> for Error {
    fn from(error: spkg_config::yaml::ReadError) -> Self {
        spkg_config::Error::from(error).into()
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self::of(Content::Failure(kind))
    }
}

impl Error {
    fn of(content: Content) -> Self {
        let hints = Vec::new();
        Self(Box::new(Layer { content, hints }))
    }

    /// An error of the kind [`ErrorKind::Refused`].
    pub fn refused(reason: impl ToString) -> Self {
        ErrorKind::Refused(reason.to_string()).into()
    }

    /// An error of the kind [`ErrorKind::Usage`].
    pub fn usage(reason: impl ToString) -> Self {
        ErrorKind::Usage(reason.to_string()).into()
    }

    /// An error of the kind [`ErrorKind::Other`].
    pub fn other(error: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        ErrorKind::Other(error.into()).into()
    }

    /// Adds something that the user could do about it.
    #[must_use]
    pub fn hint(mut self, hint: impl ToString) -> Self {
        self.0.hints.push(hint.to_string());
        self
    }

    /// Says which step it made fail.
    #[must_use]
    pub fn context(self, step: impl ToString) -> Self {
        Self::of(Content::Step(step.to_string(), self))
    }

    pub fn kind(&self) -> &ErrorKind {
        match &self.0.content {
            Content::Failure(kind) => kind,
            Content::Step(_, cause) => cause.kind(),
        }
    }

    /// The hints of this layer alone. A lower crate's error is shown as this one's own message, so
    /// it is missing from the sources, and its hints count here.
    pub(crate) fn own_hints(&self) -> Vec<String> {
        let inner = match &self.0.content {
            Content::Failure(kind) => kind.content().map(hints::of).unwrap_or_default(),
            Content::Step(..) => Vec::new(),
        };
        [inner, self.0.hints.clone()].concat()
    }
}

impl Hinted for Error {
    fn hints(&self) -> Vec<String> {
        hints_in(self)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.content {
            Content::Step(step, cause) if f.alternate() => write!(f, "{step}: {cause:#}"),
            Content::Step(step, _) => f.write_str(step),
            Content::Failure(kind) => match kind.content() {
                Err(text) => f.write_str(text),
                Ok(error) => {
                    Display::fmt(error, f)?;
                    let first = error.source().filter(|_| f.alternate());
                    successors(first, |&cause| cause.source())
                        .try_for_each(|cause| write!(f, ": {cause}"))
                }
            },
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match &self.0.content {
            Content::Failure(kind) => kind.content().ok()?.source(),
            Content::Step(_, cause) => Some(cause),
        }
    }
}

/// Adds words to a failure. A `None` becomes a refusal with those words as its reason.
pub trait Context<T>: Sized {
    fn with_context<S: ToString>(self, step: impl FnOnce() -> S) -> Result<T>;

    fn context(self, step: impl ToString) -> Result<T> {
        self.with_context(|| step)
    }
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context<S: ToString>(self, step: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|error| error.into().context(step()))
    }
}

impl<T> Context<T> for Option<T> {
    fn with_context<S: ToString>(self, reason: impl FnOnce() -> S) -> Result<T> {
        self.ok_or_else(|| Error::refused(reason()))
    }
}

/// Adds a hint to a failure.
pub trait WithHint<T> {
    fn hint(self, hint: impl ToString) -> Result<T>;
}

impl<T, E: Into<Error>> WithHint<T> for Result<T, E> {
    fn hint(self, hint: impl ToString) -> Result<T> {
        self.map_err(|error| error.into().hint(hint))
    }
}

/// Returns a refusal, whose reason is written as for `format!`.
#[macro_export]
macro_rules! bail {
    ($($reason:tt)*) => {
        return Err($crate::Error::refused(format!($($reason)*)))
    };
}

/// Returns a refusal unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($reason:tt)*) => {
        if !$condition {
            $crate::bail!($($reason)*);
        }
    };
}
