//! What Python workers are told about the repositories.

use std::ops::RangeInclusive;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use serde_json::json;
use spkg_python::worker::{Launcher, WorkerError, unpack_library};

use crate::{Error, Repository, Settings, bundled};

/// The minor versions of Python 3 that are looked for by name. The first is the oldest that works.
const MINOR_VERSIONS: RangeInclusive<u32> = 9..=14;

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
        bundled::mend(&bundled);
        let setup = json!({
            "host": settings.host,
            "repositories": serde_json::to_value(repositories).map_err(WorkerError::from)?,
            "bundled": serde_json::to_value(bundled).map_err(WorkerError::from)?,
            "package_attributes": settings.package_attributes,
        });
        let library = unpack_library(&settings.cache).map_err(Error::Cache)?;
        let launcher = launcher_for(settings, |python| {
            Launcher::new(python, &library, setup.clone())
        })?;
        Ok(self.0.get_or_init(|| launcher))
    }
}

/// Launches the Python that the settings name, or else the first on `PATH` that is new enough:
/// `python3`, and then `python3.N` from the newest down.
fn launcher_for(
    settings: &Settings,
    launch: impl Fn(&Path) -> Result<Launcher, WorkerError>,
) -> Result<Launcher, WorkerError> {
    if let Some(name) = &settings.python {
        if name.components().count() > 1 {
            return launch(name);
        }
        return launch(&settings.find_program(name).ok_or(WorkerError::NoPython)?);
    }
    let numbered = MINOR_VERSIONS.rev().map(|minor| format!("python3.{minor}"));
    let names = std::iter::once("python3".to_owned()).chain(numbered);
    let mut first_failure = None;
    for python in names.filter_map(|name| settings.find_program(Path::new(&name))) {
        let failure = match launch(&python) {
            Ok(launcher) if !is_too_old(launcher.command().get_program().as_ref()) => {
                return Ok(launcher);
            }
            Ok(_) => WorkerError::OldPython(python),
            Err(error) => error,
        };
        first_failure.get_or_insert(failure);
    }
    Err(first_failure.unwrap_or(WorkerError::NoPython))
}

/// `python3` is nearly always a link to a file such as `python3.11`, and then nothing is run.
fn is_too_old(python: &Path) -> bool {
    let by_name = || {
        let file = std::fs::canonicalize(python).ok()?;
        let (_, minor) = file.file_name()?.to_str()?.split_once("python3.")?;
        minor.parse::<u32>().ok()
    };
    let by_asking = || {
        let output = Command::new(python)
            .args(["-I", "-S", "-c", "import sys; print(sys.version_info[1])"])
            .stdin(Stdio::null())
            .output();
        str::from_utf8(&output.ok()?.stdout)
            .ok()?
            .trim()
            .parse()
            .ok()
    };
    let minor = by_name().or_else(by_asking);
    minor.is_some_and(|minor| minor < *MINOR_VERSIONS.start())
}
