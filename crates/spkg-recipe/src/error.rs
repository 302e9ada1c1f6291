//! What can go wrong with repositories and recipes.

use std::io;
use std::path::PathBuf;

use spkg_python::Failure;
use spkg_python::worker::WorkerError;
use spkg_spec::{Hinted, Name};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no recipe is named `{name}`")]
    UnknownPackage { name: String, similar: Option<Name> },

    #[error("`{0}` is a virtual package, and has no recipe")]
    Virtual(Name),

    #[error("no repository has the namespace `{0}`")]
    UnknownNamespace(String),

    #[error("`{0}` cannot be a namespace")]
    BadNamespace(String),

    #[error("the recipe of `{name}` cannot be loaded: {failure}")]
    Broken { name: Name, failure: Box<Failure> },

    #[error("the recipe of `{name}` failed to {task}: {failure}")]
    Unanswered {
        name: Name,
        task: &'static str,
        failure: Box<Failure>,
    },

    #[error("no recipe has the patch {sha256} that `{name}` was concretized with")]
    UnknownPatch { name: Name, sha256: String },

    #[error("{} is no recipe repository: {reason}", .root.display())]
    BadRepository { root: PathBuf, reason: String },

    #[error(
        "the index {} is damaged",
        .0.display()
    )]
    DamagedIndex(PathBuf),

    #[error("cannot write to the cache")]
    Cache(#[source] io::Error),

    /// Only from [`Recipes::presume`](crate::Recipes::presume).
    #[error("a recipe was edited since it was indexed")]
    Outdated,

    #[error(transparent)]
    Worker(#[from] WorkerError),

    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Hinted for Error {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::UnknownPackage { similar, .. } => &search_hint(similar),
            Self::Virtual(name) => &format!("`spkg providers {name}` lists what provides it"),
            Self::UnknownNamespace(..) => "`spkg repo list` shows those in use",
            Self::BadNamespace(..) => "use Python identifiers, joined by dots",
            Self::UnknownPatch { .. } => "the patch was changed or removed since; concretize again",
            Self::DamagedIndex(..) => "delete it, and spkg will make a new one",
            Self::Cache(..) => "set XDG_CACHE_HOME to a folder that you can write to",
            Self::Worker(error) => return error.hints(),
            Self::Broken { .. }
            | Self::Unanswered { .. }
            | Self::BadRepository { .. }
            | Self::Outdated
            | Self::Io(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

fn search_hint(similar: &Option<Name>) -> String {
    match similar {
        Some(name) => format!("did you mean `{name}`?"),
        None => "`spkg list WORD` searches the recipes".to_owned(),
    }
}
