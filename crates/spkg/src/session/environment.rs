//! The active environment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use spkg_config::MANIFEST;
use spkg_env::{Backup, Catalog, Environment};

use super::Session;
use crate::cli::GlobalArgs;

impl Session {
    /// The environment of `-e`, `-D` or `SPACK_ENV`.
    pub(crate) fn environment(&self) -> Result<Option<&Environment>> {
        Ok(self.loaded()?.environment.as_ref())
    }

    /// The active environment, for a command that cannot do without one.
    pub(crate) fn require_environment(&self, command: &str) -> Result<&Environment> {
        self.environment()?.with_context(|| {
            format!(
                "`spkg {command}` needs an environment\n\
                 hint: run `spkg -e ENV {command}`, or `spkg env activate ENV` first"
            )
        })
    }

    /// Runs the steps that change the active environment. If one fails, the manifest and the
    /// lockfile are put back as they were.
    pub(crate) fn or_restore_environment<T>(&self, steps: impl FnOnce() -> Result<T>) -> Result<T> {
        let backup = self.environment()?.map(Environment::backup).transpose()?;
        steps().inspect_err(|_| {
            if let Some(Err(error)) = backup.map(Backup::restore) {
                warning!("cannot undo the changes to the environment: {error}");
            }
        })
    }

    /// The environment in a folder, whether or not it is the active one.
    pub(crate) fn open_environment(&self, folder: PathBuf) -> Result<Environment> {
        let config = self.config_in(Some(folder))?;
        Environment::active(Arc::new(config)).context("the environment did not load")
    }

    /// A session like this one, in the environment in `folder`.
    pub(crate) fn within(&self, folder: PathBuf) -> Self {
        Self::new(GlobalArgs {
            env: None,
            env_dir: Some(folder),
            ..self.global.clone()
        })
    }

    /// The named environments.
    pub(crate) fn catalog(&self) -> Result<Catalog> {
        Ok(Catalog::new(&self.config_in(None)?)?)
    }

    /// The folder of the environment with this name, or else at this path.
    pub(crate) fn find_environment(&self, name_or_path: &str) -> Result<PathBuf> {
        if name_or_path.starts_with(['/', '.']) && Path::new(name_or_path).join(MANIFEST).is_file()
        {
            return self.environment_at(Path::new(name_or_path));
        }
        Ok(self
            .catalog()?
            .find(name_or_path, &self.context()?.current_dir)?)
    }

    /// The absolute folder of the environment at this path.
    pub(crate) fn environment_at(&self, path: &Path) -> Result<PathBuf> {
        let folder = self.context()?.current_dir.join(path);
        if !folder.join(MANIFEST).is_file() {
            bail!("there is no `{MANIFEST}` in `{}`", path.display());
        }
        Ok(spkg_env::absolute_folder(&folder)?)
    }

    /// The active environment's folder. Its files are not read, so they may be broken.
    pub(crate) fn environment_folder(&self) -> Result<Option<PathBuf>> {
        let activated = self.context()?.variable("SPACK_ENV");
        let folder = match (&self.global.env, &self.global.env_dir, activated) {
            (Some(name), ..) => self.find_environment(name)?,
            (_, Some(path), _) => self.environment_at(path)?,
            (.., Some(name)) if !self.global.no_env => {
                self.find_environment(name).ok().with_context(|| {
                    format!(
                        "`SPACK_ENV` names `{name}`, which is no environment\n\
                     hint: run `spkg env deactivate`, or unset `SPACK_ENV`"
                    )
                })?
            }
            _ => return Ok(None),
        };
        Ok(Some(folder))
    }
}
