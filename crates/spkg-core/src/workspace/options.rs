//! What a workspace is made from.

use std::path::PathBuf;

/// How a workspace differs from what the user's files and variables alone would give.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub environment: EnvironmentChoice,
    /// Folders of configuration files, or names of environments, from the lowest priority up.
    pub scopes: Vec<PathBuf>,
    /// Single values such as `config:build_jobs:4`, or files of settings. They outrank all scopes.
    pub settings: Vec<String>,
    /// Accept any TLS certificate, even for included configuration.
    pub insecure: bool,
    /// Whether to use file locks, in place of `config:locks`.
    pub locks: Option<bool>,
    /// Stand in for the Spack of this checkout: use its scopes, store and environments, and
    /// `~/.spack` in place of spkg's own scope.
    pub checkout: Option<PathBuf>,
    /// Put the copies of recipes that the environment keeps before the configured repositories.
    pub environment_repos: bool,
    /// Go without what reading would otherwise bring about: clones, records of run environments,
    /// a search for compilers, and indexes outside spkg's own cache.
    pub read_only: bool,
}

impl Options {
    /// Uses the store in which Spack keeps its own tools, with no environment, modules or upstreams.
    #[must_use]
    pub fn in_bootstrap_store(mut self) -> Self {
        let settings = [
            "config:install_tree:root:$user_cache_path/bootstrap/store",
            "modules:default:enable::[]",
            "upstreams::{}",
        ];
        self.settings.extend(settings.map(String::from));
        self.environment = EnvironmentChoice::None;
        self
    }
}

/// Which environment a workspace is in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum EnvironmentChoice {
    /// The one that `SPACK_ENV` names, if any.
    #[default]
    Activated,
    /// The one with this name, or else at this path.
    Named(String),
    /// The one in this folder.
    Folder(PathBuf),
    None,
}
