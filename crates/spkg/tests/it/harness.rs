//! A throwaway home, store and recipe repository to run spkg in.

use std::fmt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A folder that holds all that spkg reads and writes in one test.
///
/// | Path | Holds |
/// | --- | --- |
/// | `home/` | `HOME`, with the XDG folders in their usual places |
/// | `system/` | the `system` scope, which names the folders below and has no mirrors |
/// | `repo/spack_repo/builtin/` | the only recipe repository, empty at first |
/// | `store/`, `stage/` | the install tree and build stages |
pub(crate) struct TestContext {
    root: PathBuf,
    variables: Vec<(String, String)>,
    _folder: TempDir,
}

/// What a command did. In the text, the context's folder reads `[ROOT]`.
pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl TestContext {
    pub(crate) fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("spkg").tempdir().unwrap();
        let context = Self {
            root: folder.path().canonicalize().unwrap(),
            variables: Vec::new(),
            _folder: folder,
        };
        for folder in ["home", "tmp", "repo/spack_repo/builtin/packages"] {
            fs_err::create_dir_all(context.path(folder)).unwrap();
        }
        context
            .write(
                "repo/spack_repo/builtin/repo.yaml",
                "repo:\n  namespace: builtin\n  api: v2.2\n",
            )
            .write(
                "system/repos.yaml",
                "repos::\n  builtin: [ROOT]/repo/spack_repo/builtin\n",
            )
            .write("system/mirrors.yaml", "mirrors:: {}\n")
            .write(
                "system/config.yaml",
                "config:\n  install_tree:\n    root: [ROOT]/store\n  build_stage::\n  - [ROOT]/stage\n",
            );
        context
    }

    /// Sets an environment variable for every command.
    pub(crate) fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), self.expand(value)));
        self
    }

    /// Pretends to be one machine, so that hashes and targets are the same wherever tests run.
    pub(crate) fn with_fixed_host(self) -> Self {
        self.with_variable("SPKG_HOST", "linux-debian12-x86_64")
    }

    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes a file and the folders above it. `[ROOT]` in the text becomes the context's folder.
    pub(crate) fn write(&self, relative: impl AsRef<Path>, text: &str) -> &Self {
        let path = self.path(relative);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, self.expand(text)).unwrap();
        self
    }

    /// Writes a shell script that can be run.
    pub(crate) fn write_program(&self, relative: &str, script: &str) -> &Self {
        self.write(relative, &format!("#!/bin/sh\n{script}\n"));
        fs_err::set_permissions(self.path(relative), PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    pub(crate) fn read(&self, relative: impl AsRef<Path>) -> String {
        self.filter(&fs_err::read(self.path(relative)).unwrap())
    }

    /// Writes a section's file in the `user` scope.
    pub(crate) fn configure(&self, section: &str, yaml: &str) -> &Self {
        self.write(format!("home/.config/spkg/{section}.yaml"), yaml)
    }

    /// Adds a recipe. `body` is the inside of a class derived from `Package`, not indented.
    pub(crate) fn recipe(&self, name: &str, body: &str) -> &Self {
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

    /// A program set to run in the context's folder, with nothing of the caller's environment but
    /// `PATH`, on which spkg comes first.
    pub(crate) fn program(&self, program: impl AsRef<Path>) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_spkg")).parent().unwrap();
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
            .current_dir(&self.root)
            .stdin(Stdio::null());
        command
    }

    /// spkg with these arguments, which are split as a shell would split them.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_spkg"));
        command.args(shlex::split(&self.expand(arguments)).expect("unbalanced quotes"));
        command
    }

    pub(crate) fn outcome(&self, command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        Outcome {
            status: output.status.code(),
            stdout: self.filter(&output.stdout),
            stderr: self.filter(&output.stderr),
        }
    }

    /// Runs spkg.
    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        self.outcome(&mut self.command(arguments))
    }

    /// Runs spkg, which must succeed, and gives its standard output.
    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, Some(0), "spkg {arguments}\n{outcome}");
        outcome.stdout
    }

    /// Runs spkg, which must exit with 1, and gives its standard error.
    #[track_caller]
    pub(crate) fn fails(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, Some(1), "spkg {arguments}\n{outcome}");
        outcome.stderr
    }

    fn expand(&self, text: &str) -> String {
        text.replace("[ROOT]", self.root.to_str().unwrap())
    }

    fn filter(&self, bytes: &[u8]) -> String {
        String::from_utf8_lossy(bytes).replace(self.root.to_str().unwrap(), "[ROOT]")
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
