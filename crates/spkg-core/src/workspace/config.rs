//! The configuration of this run.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Context as _, Result};
use nix::unistd::{AccessFlags, access};
use spkg_config::{Config, Context, Request};
use spkg_env::Environment;
use spkg_shell::Variables;

use super::outside::Process;
use super::{Lazy, Workspace};

/// Where spkg keeps its derived data inside a cache folder that is not its own.
const OWN_FOLDER: &str = ".spkg-cache";

/// Every reading of the files so far. Older ones stay, since callers may still hold parts of them.
#[derive(Default)]
pub(super) struct Readings {
    first: Lazy<Loaded>,
    /// How often the files have been changed through this workspace.
    changes: Arc<AtomicUsize>,
}

/// The files as they were read once, and any later reading, which then takes its place.
pub(super) struct Loaded {
    config: Arc<Config>,
    pub(super) environment: Option<Environment>,
    /// How many changes it has seen.
    changes: usize,
    later: Lazy<Box<Loaded>>,
}

impl Workspace {
    /// All scopes, the active environment's among them.
    pub fn config(&self) -> Result<&Config> {
        Ok(&self.loaded()?.config)
    }

    /// The configuration that these options give in another environment, or in none.
    pub fn config_in(&self, environment: Option<PathBuf>) -> Result<Config> {
        let options = &self.options;
        let insecure = options
            .insecure
            .then(|| "config:verify_ssl:false".to_owned());
        let locks = options.locks.map(|used| format!("config:locks:{used}"));
        let implied = insecure.into_iter().chain(locks);
        let scopes = options.scopes.iter().map(|scope| self.scope_folder(scope));
        let request = Request {
            environment,
            scopes: scopes.collect::<Result<_>>()?,
            settings: options.settings.iter().cloned().chain(implied).collect(),
        };
        Ok(Config::load(self.context()?.clone(), &request)?)
    }

    /// The folder for indexes and other derived data: the user's own cache, or a folder in
    /// `config:misc_cache` if that names another which this user can write to. A configured folder
    /// may hold anything, so spkg keeps to a name of its own there.
    pub fn cache(&self) -> Result<&Path> {
        let folder = self.cache.get(|| {
            let own = &self.dirs()?.cache;
            if self.options.read_only {
                return Ok(own.clone());
            }
            let (configured, spacks) = (
                &self.config()?.settings()?.misc_cache,
                &self.context()?.cache,
            );
            for candidate in [configured, own, spacks] {
                let folder = match candidate == own {
                    true => own.clone(),
                    false => candidate.join(OWN_FOLDER),
                };
                let existing = folder.ancestors().find(|path| path.exists());
                if existing
                    .is_some_and(|path| path.is_dir() && access(path, AccessFlags::W_OK).is_ok())
                {
                    return Ok(folder);
                }
                self.reporter()
                    .detail(format_args!("cannot write to {}", folder.display()));
            }
            Ok(own.clone())
        })?;
        Ok(folder)
    }

    /// The folder for derived data in `config:misc_cache`, if that is not the one that this user writes.
    pub(super) fn read_only_cache(&self) -> Result<Option<PathBuf>> {
        let folder = self.config()?.settings()?.misc_cache.join(OWN_FOLDER);
        Ok((folder != self.cache()? && folder.is_dir()).then_some(folder))
    }

    /// The environment variables of this process, but for any that are not UTF-8.
    pub fn variables(&self) -> Result<&Variables> {
        Ok(&self.context()?.variables)
    }

    pub fn context(&self) -> Result<&Arc<Context>> {
        self.context.get(|| {
            let dirs = self.dirs()?;
            let current_dir = std::env::current_dir().context("cannot find the current folder")?;
            let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
                Some((name.into_string().ok()?, value.into_string().ok()?))
            };
            let variables: Variables = std::env::vars_os().filter_map(as_text).collect();
            let folder = |variable: &str, usual: &PathBuf| match variables.get(variable) {
                Some(path) if !path.is_empty() => current_dir.join(path),
                _ => usual.clone(),
            };
            let checkout = self.options.checkout.clone();
            let cache = match checkout {
                Some(_) => folder("SPACK_USER_CACHE_PATH", &dirs.home.join(".spack")),
                None => folder("SPACK_USER_CACHE_PATH", &dirs.cache),
            };
            let includes = if self.options.read_only {
                &dirs.cache
            } else {
                &cache
            };
            Ok(Arc::new(Context {
                home: dirs.home.clone(),
                is_spack: checkout.is_some(),
                root: checkout.unwrap_or_else(|| folder("SPKG_ROOT", &dirs.data)),
                user_scope: dirs.config.clone(),
                outside: Box::new(Process::new(
                    includes.clone(),
                    self.options.insecure,
                    self.reporter.clone(),
                    self.readings.changes.clone(),
                )),
                cache,
                current_dir,
                variables,
            }))
        })
    }

    pub(super) fn loaded(&self) -> Result<&Loaded> {
        let changes = self.readings.changes.load(Ordering::SeqCst);
        let mut loaded = self.readings.first.get(|| self.load(changes))?;
        while loaded.changes < changes {
            loaded = loaded.later.get(|| self.load(changes).map(Box::new))?;
        }
        Ok(loaded)
    }

    fn load(&self, changes: usize) -> Result<Loaded> {
        let config = Arc::new(self.config_in(self.environment_folder()?)?);
        for scope in config.scopes() {
            self.reporter()
                .detail(format_args!("scope {}: {:?}", scope.name, scope.path()));
        }
        Ok(Loaded {
            environment: Environment::active(config.clone()),
            config,
            changes,
            later: Lazy::default(),
        })
    }

    /// `-C` takes the name of an environment, too.
    fn scope_folder(&self, scope: &std::path::Path) -> Result<PathBuf> {
        if scope.exists() {
            return Ok(scope.to_owned());
        }
        let context = self.context()?;
        let catalog = spkg_env::Catalog::new(&Config::load(context.clone(), &Request::default())?)?;
        let named = catalog.find(&scope.to_string_lossy(), &context.current_dir);
        Ok(named.unwrap_or_else(|_| scope.to_owned()))
    }
}
