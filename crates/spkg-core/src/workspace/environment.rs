//! The active environment.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spkg_config::{MANIFEST, Transaction};
use spkg_env::{Catalog, Environment, Served};
use spkg_spec::Name;

use super::{EnvironmentChoice, Options, Workspace};
use crate::{Context, Error, Result, WithHint, bail};

impl Workspace {
    /// The environment that the options chose, as its files are now.
    pub fn environment(&self) -> Result<Option<&Environment>> {
        Ok(self.loaded()?.environment.as_ref())
    }

    /// The active environment, for a command that cannot do without one.
    pub fn require_environment(&self, command: &str) -> Result<&Environment> {
        self.environment()?.ok_or_else(|| no_environment(command))
    }

    /// Its folder, for a command that must work even if its files are broken.
    pub(crate) fn require_environment_folder(&self, command: &str) -> Result<PathBuf> {
        self.environment_folder()?
            .ok_or_else(|| no_environment(command))
    }

    /// Runs the steps of `command` that change the active environment, while nobody else does.
    ///
    /// They are given the environment as it is once the lock is held. After a step has written a
    /// file, [`Self::require_environment`] has the new state. If they fail, what they wrote is
    /// undone, and nothing else is.
    pub fn change_environment<T>(
        &self,
        command: &str,
        steps: impl FnOnce(&Environment, &Transaction) -> Result<T>,
    ) -> Result<T> {
        let transaction = self.require_environment(command)?.lock()?;
        self.context()?.outside.files_changed();
        self.adopt_served_lockfile(&transaction)?;
        let before = self.require_environment(command)?;
        let outcome = steps(before, &transaction).and_then(|value| {
            if before.has_stale_lockfile() {
                self.keep_environment(self.require_environment(command)?)?;
            }
            Ok(value)
        });
        outcome.inspect_err(|_| self.undo(&transaction))
    }

    /// Puts back the files that a failed change wrote, and the views with them.
    pub(crate) fn undo(&self, transaction: &Transaction) {
        match transaction.undo() {
            // A view that cannot be brought back is what the next install reports.
            Ok(true) => drop(self.update_views_within(transaction)),
            Ok(false) => {}
            Err(error) => self
                .reporter()
                .warn_of("cannot undo the changes to the environment", error),
        }
    }

    /// The environment in a folder, whether or not it is the active one.
    pub fn open_environment(&self, folder: PathBuf) -> Result<Environment> {
        let config = self.config_in(Some(folder))?;
        Environment::active(Arc::new(config)).context("the environment did not load")
    }

    /// A workspace like this one, in the environment in `folder`.
    pub fn within(&self, folder: PathBuf) -> Self {
        self.choosing(EnvironmentChoice::Folder(folder))
    }

    /// A workspace like this one, in another environment or in none.
    pub fn choosing(&self, environment: EnvironmentChoice) -> Self {
        let options = Options {
            environment,
            ..self.options.clone()
        };
        Self::new(options, self.reporter.clone())
    }

    /// The named environments.
    pub fn catalog(&self) -> Result<Catalog> {
        Ok(Catalog::new(&self.config_in(None)?)?)
    }

    /// The folder of the environment with this name, or else at this path.
    pub fn find_environment(&self, name_or_path: &str) -> Result<PathBuf> {
        if name_or_path.starts_with(['/', '.']) && Path::new(name_or_path).join(MANIFEST).is_file()
        {
            return self.environment_at(Path::new(name_or_path));
        }
        Ok(self
            .catalog()?
            .find(name_or_path, &self.context()?.current_dir)?)
    }

    /// The absolute folder of the environment at this path.
    pub fn environment_at(&self, path: &Path) -> Result<PathBuf> {
        let folder = self.context()?.current_dir.join(path);
        if !folder.join(MANIFEST).is_file() {
            bail!("there is no `{MANIFEST}` in `{}`", path.display());
        }
        Ok(spkg_env::absolute_folder(&folder)?)
    }

    /// The active environment's folder. Its files are not read, so they may be broken.
    pub fn environment_folder(&self) -> Result<Option<PathBuf>> {
        let activated = self.context()?.variable("SPACK_ENV");
        let folder = match (&self.options.environment, activated) {
            (EnvironmentChoice::Named(name), _) => self.find_environment(name)?,
            (EnvironmentChoice::Folder(path), _) => self.environment_at(path)?,
            (EnvironmentChoice::Activated, Some(name)) => self
                .find_environment(name)
                .ok()
                .with_context(|| format!("`SPACK_ENV` names `{name}`, which is no environment"))
                .hint("run `spkg env deactivate`, or unset `SPACK_ENV`")?,
            _ => return Ok(None),
        };
        Ok(Some(folder))
    }
}

/// Every hash in the environment's lockfile.
pub(crate) fn locked_hashes(environment: &Environment) -> Result<HashSet<Name>> {
    Ok(environment.outline()?.hashes.iter().cloned().collect())
}

/// Every hash in the lockfile that the environment's views and modules follow.
pub(crate) fn served_hashes(environment: &Environment) -> Result<HashSet<Name>> {
    match environment.generation()? {
        Served::Earlier(earlier) => Ok(earlier
            .specs()
            .iter()
            .map(|it| it.dag_hash().into())
            .collect()),
        Served::Unrecorded | Served::Current => locked_hashes(environment),
    }
}

fn no_environment(command: &str) -> Error {
    let hint = format!("run `spkg -e ENV {command}`, or `spkg env activate ENV` first");
    Error::refused(format!("`spkg {command}` needs an environment")).hint(hint)
}
