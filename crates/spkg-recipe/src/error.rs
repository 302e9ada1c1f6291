//! What can go wrong with repositories and recipes.

use std::path::PathBuf;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use spkg_spec::Name;

use crate::worker::WorkerError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no recipe is named `{name}`\nhint: {}", search_hint(.similar))]
    UnknownPackage { name: String, similar: Option<Name> },

    #[error(
        "`{0}` is a virtual package, and has no recipe\nhint: `spkg providers {0}` lists what provides it"
    )]
    Virtual(Name),

    #[error("no repository has the namespace `{0}`\nhint: `spkg repo list` shows those in use")]
    UnknownNamespace(String),

    #[error("`{0}` cannot be a namespace\nhint: use Python identifiers, joined by dots")]
    BadNamespace(String),

    #[error("the recipe of `{name}` cannot be loaded: {failure}")]
    Broken { name: Name, failure: Box<Failure> },

    #[error("the recipe of `{name}` failed to {task}: {failure}")]
    Unanswered {
        name: Name,
        task: &'static str,
        failure: Box<Failure>,
    },

    #[error(
        "no recipe has the patch {sha256} that `{name}` was concretized with\n\
         hint: the patch was changed or removed since; concretize again"
    )]
    UnknownPatch { name: Name, sha256: String },

    #[error("{} is no recipe repository: {reason}", .root.display())]
    BadRepository { root: PathBuf, reason: String },

    #[error(
        "the index {} is damaged\nhint: delete it, and spkg will make a new one",
        .0.display()
    )]
    DamagedIndex(PathBuf),

    #[error(
        "cannot write to the cache\nhint: set XDG_CACHE_HOME to a folder that you can write to"
    )]
    Cache(#[source] io::Error),

    /// Only from [`Recipes::presume`](crate::Recipes::presume).
    #[error("a recipe was edited since it was indexed")]
    Outdated,

    #[error(transparent)]
    Worker(#[from] WorkerError),

    #[error(transparent)]
    Io(#[from] io::Error),
}

fn search_hint(similar: &Option<Name>) -> String {
    match similar {
        Some(name) => format!("did you mean `{name}`?"),
        None => "`spkg list WORD` searches the recipes".to_owned(),
    }
}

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
    pub(crate) fn at(file: PathBuf, line: Option<u32>, message: impl ToString) -> Self {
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
