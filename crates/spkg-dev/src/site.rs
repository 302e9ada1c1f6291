//! A site like the one at which Spack's behaviour was recorded: one gcc, and generic targets.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::isolated::{Isolated, output};

/// An spkg whose only compiler is this machine's gcc, and whose store is empty.
pub(crate) struct Site(Isolated);

impl Site {
    /// `builtin` is the folder of its one repository.
    pub(crate) fn new(spkg: &Path, builtin: &Path) -> Result<Self> {
        let gcc = gcc()?;
        let sections = |home: &Path| {
            Ok(json!({
                "repos": { "builtin": builtin },
                "config": { "install_tree": { "root": home.join("store") } },
                "packages": { "all": { "target": ["x86_64_v3"] }, "gcc": { "externals": [gcc] } },
                "concretizer": {
                    "targets": { "granularity": "generic" },
                    "concretization_cache": { "enable": false },
                },
            }))
        };
        Ok(Self(Isolated::new(spkg, sections)?))
    }

    /// The folder of its configuration, which Spack can read too.
    pub(crate) fn scope(&self) -> PathBuf {
        self.0.home().join("config/spkg")
    }

    /// spkg, offline: it pins no branch to a commit.
    pub(crate) fn spkg(&self) -> Command {
        let mut command = self.0.command();
        command.env("GIT_ALLOW_PROTOCOL", "file");
        command
    }
}

/// This machine's gcc, as an external.
pub(crate) fn gcc() -> Result<serde_json::Value> {
    let version = output(Command::new("/usr/bin/gcc").arg("-dumpfullversion"))?;
    Ok(json!({
        "spec": format!("gcc@{} languages:='c,c++,fortran'", version.trim()),
        "prefix": "/usr",
        "extra_attributes": { "compilers": {
            "c": "/usr/bin/gcc", "cxx": "/usr/bin/g++", "fortran": "/usr/bin/gfortran",
        }},
    }))
}

/// How many solves to run at once.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
