//! What Python workers are told about the repositories.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::json;
use spkg_python::worker::{Launcher, WorkerError, unpack_library};

use crate::{Error, Repository, Settings, bundled};

/// A [`Launcher`] that is made when first needed, since most commands need no Python.
#[derive(Default)]
pub(crate) struct LazyLauncher(OnceLock<Launcher>);

impl LazyLauncher {
    pub(crate) fn get(
        &self,
        settings: &Settings,
        repositories: &[Repository],
    ) -> Result<&Launcher, Error> {
        if let Some(launcher) = self.0.get() {
            return Ok(launcher);
        }
        let bundled = bundled::open(&settings.cache)?;
        let setup = json!({
            "host": settings.host,
            "repositories": serde_json::to_value(repositories).map_err(WorkerError::from)?,
            "bundled": serde_json::to_value(bundled).map_err(WorkerError::from)?,
            "package_attributes": settings.package_attributes,
        });
        let library = unpack_library(&settings.cache).map_err(Error::Cache)?;
        let launcher = Launcher::new(&find_python(settings)?, &library, setup)?;
        Ok(self.0.get_or_init(|| launcher))
    }
}

fn find_python(settings: &Settings) -> Result<PathBuf, WorkerError> {
    let name = settings.python.as_deref().unwrap_or(Path::new("python3"));
    if name.components().count() > 1 {
        return Ok(name.to_owned());
    }
    settings.find_program(name).ok_or(WorkerError::NoPython)
}
