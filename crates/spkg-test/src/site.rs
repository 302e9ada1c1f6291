//! A throwaway home, store and recipe repository to run spkg in.

use std::fmt;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Folder;

/// A folder that holds all that spkg reads and writes in one test.
///
/// | Path | Holds |
/// | --- | --- |
/// | `home/` | `HOME`, with the XDG folders in their usual places |
/// | `system/` | the `system` scope, which names the folders below and has no mirrors |
/// | `repo/spack_repo/builtin/` | the only recipe repository, empty at first |
/// | `store/`, `stage/` | the install tree and build stages |
pub struct Site {
    folder: Folder,
    spkg: PathBuf,
    variables: Vec<(String, String)>,
}

impl Deref for Site {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

/// What a command did. In the text, the site's folder reads `[ROOT]`.
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Site {
    /// `spkg` is the executable to test, unless `SPKG_TEST_PROGRAM` names another.
    pub fn new(spkg: impl AsRef<Path>) -> Self {
        let chosen = std::env::var_os("SPKG_TEST_PROGRAM").map(PathBuf::from);
        let site = Self {
            folder: Folder::new(),
            spkg: chosen.unwrap_or_else(|| spkg.as_ref().to_owned()),
            variables: Vec::new(),
        };
        for folder in ["home", "tmp"] {
            fs_err::create_dir(site.path(folder)).unwrap();
        }
        site.repository("repo", "builtin");
        site.write(
            "system/repos.yaml",
            "repos::\n  builtin: [ROOT]/repo/spack_repo/builtin\n",
        )
        .write("system/mirrors.yaml", "mirrors:: {}\n")
        .write(
            "system/config.yaml",
            "config:\n  install_tree:\n    root: [ROOT]/store\n  build_stage::\n  - [ROOT]/stage\n",
        );
        site
    }

    /// The executable that is tested.
    pub fn spkg(&self) -> &Path {
        &self.spkg
    }

    /// Sets an environment variable for every command.
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), self.expand(value)));
        self
    }

    /// Writes a file and the folders above it. `[ROOT]` in the text becomes the site's folder.
    pub fn write(&self, relative: impl AsRef<Path>, text: &str) -> &Self {
        self.folder.write(relative, self.expand(text));
        self
    }

    /// Writes a shell script that can be run.
    pub fn write_program(&self, relative: &str, script: &str) -> &Self {
        self.write(relative, &format!("#!/bin/sh\n{script}\n"));
        fs_err::set_permissions(self.path(relative), PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    /// Writes a section's file in the `user` scope.
    pub fn configure(&self, section: &str, yaml: &str) -> &Self {
        self.write(format!("home/.config/spkg/{section}.yaml"), yaml)
    }

    /// Adds a recipe. `body` is the inside of a class derived from `Package`, not indented.
    pub fn recipe(&self, name: &str, body: &str) -> &Self {
        let class: String = name
            .split('-')
            .map(|word| word[..1].to_uppercase() + &word[1..])
            .collect();
        let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
        self.write(
            format!(
                "repo/spack_repo/builtin/packages/{}/package.py",
                name.replace('-', "_")
            ),
            &format!(
                "from spack.package import *\n\n\nclass {class}(Package):\n    \"\"\"A test package.\"\"\"\n\n{body}"
            ),
        )
    }

    /// A program set to run in the site's folder, with nothing of the caller's environment but
    /// `PATH`, on which spkg comes first.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let binaries = self.spkg.parent().unwrap();
        // The system's python3 starts much faster than a version manager's shim.
        let path = format!("{}:/usr/bin:{}", binaries.display(), env!("PATH"));
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.path("home"))
            .env("TMPDIR", self.path("tmp"))
            .env("SPACK_SYSTEM_CONFIG_PATH", self.path("system"))
            .env("GIT_ALLOW_PROTOCOL", "file")
            .envs(self.variables.iter().cloned())
            .current_dir(self.root())
            .stdin(Stdio::null());
        command
    }

    /// spkg with these arguments, which are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(&self.spkg);
        command.args(shlex::split(&self.expand(arguments)).expect("unbalanced quotes"));
        command
    }

    pub fn outcome(&self, command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        Outcome {
            status: output.status.code(),
            stdout: self.filter(&output.stdout),
            stderr: self.filter(&output.stderr),
        }
    }

    /// Runs spkg.
    pub fn run(&self, arguments: &str) -> Outcome {
        self.outcome(&mut self.command(arguments))
    }

    /// Runs spkg, which must succeed, and gives its standard output.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, Some(0), "spkg {arguments}\n{outcome}");
        outcome.stdout
    }

    /// Runs spkg, which must exit with 1, and gives its standard error.
    #[track_caller]
    pub fn fails(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, Some(1), "spkg {arguments}\n{outcome}");
        outcome.stderr
    }

    /// Runs a shell command, which must succeed, and gives its output.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let outcome = self.outcome(self.program("sh").args(["-ec", script]));
        assert_eq!(outcome.status, Some(0), "{script}\n{outcome}");
        outcome.stdout
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.status {
            Some(status) => writeln!(f, "status: {status}")?,
            None => writeln!(f, "status: killed")?,
        }
        write!(f, "--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}
