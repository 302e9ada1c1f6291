//! What can stop a module tree from being written, and what is only worth telling.

use std::path::PathBuf;

use spkg_spec::Hinted;

use crate::Clash;

/// The result of working with modules.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why nothing was changed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its case")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),

    #[error(transparent)]
    Store(#[from] spkg_store::StoreError),

    #[error(transparent)]
    Config(#[from] spkg_config::Error),

    #[error(transparent)]
    Shell(#[from] spkg_shell::ShellError),

    /// Asking the recipes failed.
    #[error(transparent)]
    Recipes(Box<dyn std::error::Error + Send + Sync>),

    #[error("there is no module set `{name}`")]
    UnknownSet { name: String, known: String },

    #[error("{origin}: for {spec}, {source}")]
    Format {
        origin: spkg_config::Origin,
        spec: String,
        source: spkg_spec::FormatError,
    },

    #[error("{spec} would get the module name {name:?}, which cannot be loaded")]
    BadName { spec: String, name: String },

    #[error("{}", .0.iter().map(Clash::to_string).collect::<Vec<_>>().join("\n"))]
    Clashes(Vec<Clash>),

    #[error("`{0}` is in the way, and neither spkg nor Spack wrote it")]
    Foreign(PathBuf),

    #[error("`{path}` belongs to the module set `{set}` of the store `{store}`")]
    OtherOwner {
        path: PathBuf,
        set: String,
        store: PathBuf,
    },

    #[error("`{0}` would have to be both a module and a folder of modules")]
    FileAndFolder(PathBuf),

    #[error("cannot render the module of {spec}: {reason}")]
    Template { spec: String, reason: String },

    #[error("cannot render the module of {spec}: {reason}")]
    NoTemplate { spec: String, reason: String },

    #[error("{spec} has no module at `{path}`")]
    NoModule {
        spec: String,
        path: PathBuf,
        kind: crate::Kind,
    },
}

impl Hinted for Error {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Store(error) => return error.hints(),
            Self::Config(error) => return error.hints(),
            Self::UnknownSet { known, .. } => &format!("use one of {known}"),
            Self::BadName { .. } => "check `projections` and `suffixes` in modules.yaml",
            Self::Clashes(clashes) => return clashes.iter().flat_map(Clash::hints).collect(),
            Self::Foreign(..) => "move it, or `exclude` the package in modules.yaml",
            Self::OtherOwner { .. } => {
                "give each its own root, or replace the tree with `--delete-tree`"
            }
            Self::FileAndFolder(..) => "check `projections` in modules.yaml",
            Self::NoTemplate { .. } => "list its folder in `config:template_dirs`",
            Self::NoModule { kind, .. } => &format!("run `spkg module {kind} refresh`"),
            Self::Io(..)
            | Self::Shell(..)
            | Self::Recipes(..)
            | Self::Format { .. }
            | Self::Template { .. } => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

impl From<spkg_config::Remark> for Error {
    fn from(remark: spkg_config::Remark) -> Self {
        Self::Config(remark.into())
    }
}

/// Something that a site should know about its tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its case")]
pub enum Warning {
    #[error(
        "`{module}` needs `{dependency}`, which its place in the hierarchy cannot see; \
         it sets that package's variables itself"
    )]
    Invisible {
        module: PathBuf,
        dependency: PathBuf,
    },

    #[error(
        "`{module}` needs `{dependency}`, which its place in the hierarchy cannot see; \
         it loads `{provider}` first"
    )]
    SeenThrough {
        module: PathBuf,
        dependency: PathBuf,
        provider: String,
    },

    #[error("no module puts the folder of `{module}` on MODULEPATH: {reason}")]
    Unreachable { module: PathBuf, reason: String },

    #[error("`{module}` needs {dependency}, which is not installed")]
    Uninstalled { module: PathBuf, dependency: String },

    #[error("`{module}` does not change {variable:?}: {reason}")]
    BadChange {
        module: PathBuf,
        variable: String,
        reason: &'static str,
    },

    #[error("{count} files in `{root}` were not written by spkg, and were left")]
    ForeignKept { root: PathBuf, count: usize },

    #[error("{spec} gets no new module: {reason}")]
    BrokenRecipe { spec: String, reason: String },

    #[error(
        "the value of `{variable}` seems meant to end its quotes and run Lua, but it stays text; \
         a `template` that extends `modules/modulefile.lua` can set it in its `footer` block"
    )]
    Spliced { variable: String },

    #[error(
        "`{module}` does not load the site's `{site}`, which would evict `{own}`; \
         a projection that calls that one `{site}` too, or by another package's name, avoids this"
    )]
    SiteModuleEvicts {
        module: PathBuf,
        site: String,
        own: String,
    },

    #[error("{0}")]
    Skipped(String),
}
