//! The configuration of this run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use nix::unistd::{AccessFlags, access};
use spkg_config::{Config, Context, Request};
use spkg_env::Environment;
use spkg_shell::Variables;

use super::outside::Process;
use super::{Lazy, Session};

/// The files as they were read once, and any later reading, which then takes its place.
pub(super) struct Loaded {
    config: Arc<Config>,
    pub(super) environment: Option<Environment>,
    later: Lazy<Box<Loaded>>,
}

impl Session {
    /// All scopes, the active environment's among them.
    pub(crate) fn config(&self) -> Result<&Config> {
        Ok(&self.loaded()?.config)
    }

    /// Reads configuration, manifest and lockfile anew on their next use. Call it after changing
    /// one, if the command goes on to use it.
    pub(crate) fn reload(&self) -> Result<()> {
        self.loaded()?.later.get(|| self.load().map(Box::new))?;
        Ok(())
    }

    /// The configuration that this command line has in another environment, or in none.
    pub(crate) fn config_in(&self, environment: Option<PathBuf>) -> Result<Config> {
        let global = &self.global;
        let implied = [
            (global.insecure, "config:verify_ssl:false"),
            (global.enable_locks, "config:locks:true"),
            (global.disable_locks, "config:locks:false"),
        ];
        let implied = implied
            .into_iter()
            .filter(|(given, _)| *given)
            .map(|(_, setting)| setting.to_owned());
        let scopes = global.scopes.iter().map(|scope| self.scope_folder(scope));
        let request = Request {
            environment,
            scopes: scopes.collect::<Result<_>>()?,
            settings: global.settings.iter().cloned().chain(implied).collect(),
        };
        Ok(Config::load(self.context()?.clone(), &request)?)
    }

    /// The folder for indexes and other derived data: `config:misc_cache`, unless that is a site's
    /// and this user cannot write to it.
    pub(crate) fn cache(&self) -> Result<&Path> {
        let folder = self.cache.get(|| {
            let configured = &self.config()?.settings()?.misc_cache;
            let existing = configured.ancestors().find(|path| path.exists());
            if existing.is_some_and(|path| access(path, AccessFlags::W_OK).is_ok()) {
                return Ok(configured.clone());
            }
            debug!("cannot write to {}", configured.display());
            Ok(self.dirs()?.cache.clone())
        })?;
        Ok(folder)
    }

    /// The environment variables of this process, but for any that are not UTF-8.
    pub(crate) fn variables(&self) -> Result<&Variables> {
        Ok(&self.context()?.variables)
    }

    pub(crate) fn context(&self) -> Result<&Arc<Context>> {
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
            let cache = folder("SPACK_USER_CACHE_PATH", &dirs.cache);
            Ok(Arc::new(Context {
                home: dirs.home.clone(),
                root: folder("SPKG_ROOT", &dirs.data),
                user_scope: dirs.config.clone(),
                outside: Box::new(Process::new(cache.clone(), self.global.insecure)),
                cache,
                current_dir,
                variables,
            }))
        })
    }

    pub(super) fn loaded(&self) -> Result<&Loaded> {
        let mut loaded = self.loaded.get(|| self.load())?;
        while let Some(later) = loaded.later.peek() {
            loaded = later;
        }
        Ok(loaded)
    }

    fn load(&self) -> Result<Loaded> {
        let config = Arc::new(self.config_in(self.environment_folder()?)?);
        for scope in config.scopes() {
            debug!("scope {}: {:?}", scope.name, scope.path());
        }
        Ok(Loaded {
            environment: Environment::active(config.clone()),
            config,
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
