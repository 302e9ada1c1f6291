//! What can go wrong with repositories and recipes.

use std::io;
use std::path::PathBuf;

use spkg_python::Failure;
use spkg_python::worker::WorkerError;
use spkg_spec::Name;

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
