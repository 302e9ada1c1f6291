//! Runs the spkg executable with a home of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use spkg_test::Folder;

/// An spkg that reads none of the user's configuration and installs into a temporary folder.
pub(crate) struct Isolated {
    executable: PathBuf,
    home: Folder,
}

impl Isolated {
    /// `sections` maps the names of configuration sections to their content.
    pub(crate) fn new(
        executable: &Path,
        sections: impl FnOnce(&Path) -> Result<Value>,
    ) -> Result<Self> {
        let home = Folder::new();
        for (name, content) in sections(home.root())?
            .as_object()
            .context("sections have names")?
        {
            // JSON is YAML.
            let file = serde_json::json!({ name: content });
            home.write(format!("config/spkg/{name}.yaml"), file.to_string());
        }
        Ok(Self {
            executable: fs_err::canonicalize(executable)?,
            home,
        })
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.root()
    }

    /// Leaves the home folder in place afterwards.
    pub(crate) fn keep(&mut self) -> &Path {
        self.home.keep();
        self.home()
    }

    /// The user's cache is kept, for its index of the recipes.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.executable);
        command
            .env("XDG_CONFIG_HOME", self.home().join("config"))
            .env("XDG_DATA_HOME", self.home().join("data"))
            .env("SPACK_SYSTEM_CONFIG_PATH", self.home().join("none"))
            .env("SPACK_USER_CONFIG_PATH", self.home().join("none"))
            .env_remove("SPACK_DISABLE_LOCAL_CONFIG")
            .env_remove("SPACK_ENV");
        command
    }
}

/// The standard output of a command that must succeed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
