//! What a compiler links against, learnt by having it link a program once.

mod libc;
mod link_line;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use spkg_spec::External;

use crate::{FileIdentity, read_sealed, write_sealed};
pub use libc::Libc;

/// The folder of cached answers. The number is the version of their format.
const CACHE_FOLDER: &str = "probes-v1";
const FAILURE_IS_KEPT_FOR: Duration = Duration::from_secs(60 * 60);
/// What every compiler's own library folders may hold.
const STANDARD_LIBRARIES: [&str; 3] = ["libc", "libc++", "libstdc++"];

/// How to run a compiler. Answers are cached by all of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CompilerCommand {
    pub executable: PathBuf,
    /// Whether the executable compiles C++ rather than C.
    pub is_cxx: bool,
    pub flags: Vec<String>,
    /// Describes the modules and environment changes that it runs with.
    pub setup: String,
}

impl CompilerCommand {
    /// A C compiler that needs no flags or setup.
    pub fn new(executable: impl Into<PathBuf>) -> Self {
        Self {
            executable: executable.into(),
            is_cxx: false,
            flags: Vec::new(),
            setup: String::new(),
        }
    }

    /// The C compiler of an external, or else its C++ compiler, with its configured flags.
    pub fn of_external(external: &External) -> Option<Self> {
        let attribute =
            |map: &str, key: &str| external.extra_attributes.get(map)?.get(key)?.as_str();
        let c = attribute("compilers", "c");
        let executable = c.or_else(|| attribute("compilers", "cxx"))?.into();
        let kinds = [
            if c.is_some() { "cflags" } else { "cxxflags" },
            "cppflags",
            "ldflags",
        ];
        let flags = kinds.iter().filter_map(|kind| attribute("flags", kind));
        Some(Self {
            executable,
            is_cxx: c.is_none(),
            flags: flags
                .flat_map(str::split_whitespace)
                .map(str::to_owned)
                .collect(),
            setup: serde_json::json!([
                external.modules,
                external.extra_attributes.get("environment")
            ])
            .to_string(),
        })
    }
}

/// What one link showed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompilerFacts {
    /// The program interpreter of what it links, such as `/lib64/ld-linux-x86-64.so.2`.
    pub dynamic_linker: Option<PathBuf>,
    pub libc: Option<Libc>,
    /// The existing folders outside the system's that it passes to the linker.
    pub link_dirs: Vec<PathBuf>,
    /// The folders that the dynamic linker searches unasked, and that need no RPATH.
    pub loader_dirs: Vec<PathBuf>,
}

impl CompilerFacts {
    /// The link folders that need an RPATH, because they hold a standard library or one
    /// of `libraries`, the recipe's `implicit_rpath_libs`.
    pub fn implicit_rpaths<S: AsRef<str>>(&self, libraries: &[S]) -> Vec<PathBuf> {
        let names = || {
            libraries
                .iter()
                .map(AsRef::as_ref)
                .chain(STANDARD_LIBRARIES)
        };
        let has_library = |dir: &&PathBuf| {
            names().any(|name| {
                ["so", "a"]
                    .iter()
                    .any(|kind| dir.join(format!("{name}.{kind}")).exists())
            })
        };
        let needed = self.link_dirs.iter().filter(has_library);
        needed
            .filter(|dir| !self.is_searched_by_default(dir))
            .cloned()
            .collect()
    }

    /// Whether `dir` is one of [`Self::loader_dirs`] under any name.
    pub fn is_searched_by_default(&self, dir: &Path) -> bool {
        dir.canonicalize()
            .is_ok_and(|real| self.loader_dirs.contains(&real))
    }
}

/// A compiler that does not work.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error("cannot run the compiler `{}`", .executable.display())]
    Start {
        executable: PathBuf,
        #[source]
        source: io::Error,
    },
    #[error("the compiler `{}` cannot link an empty program: {last_line}", .executable.display())]
    Failed {
        executable: PathBuf,
        last_line: String,
    },
}

/// Probes compilers, and keeps each answer until the compiler or its dynamic linker changes.
#[derive(Clone, Debug)]
pub struct Probes {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Cached<T> {
    files: Vec<(PathBuf, FileIdentity)>,
    answer: T,
}

impl Probes {
    /// `cache` is spkg's cache folder.
    pub fn new(cache: &Path) -> Self {
        Self {
            folder: cache.join(CACHE_FOLDER),
        }
    }

    /// The answer that is cached for a compiler. Nothing is run.
    pub fn cached(&self, command: &CompilerCommand) -> Option<CompilerFacts> {
        self.load(command)
    }

    /// Why the compiler failed, if it did so in the last hour on this machine and with the same
    /// `module_path`. A failure can pass with no file changed, as when a licence server returns.
    pub fn recent_failure(&self, command: &CompilerCommand, module_path: &str) -> Option<String> {
        let (time, why): (SystemTime, _) = self.load(&attempt(command, module_path))?;
        let is_recent = time.elapsed().is_ok_and(|age| age < FAILURE_IS_KEPT_FOR);
        is_recent.then_some(why)
    }

    /// Keeps a failure for [`recent_failure`](Self::recent_failure).
    pub fn note_failure(&self, command: &CompilerCommand, module_path: &str, why: &str) {
        self.store(
            &attempt(command, module_path),
            [],
            &(SystemTime::now(), why),
        );
    }

    /// Probes a compiler in this process's environment.
    pub fn compiler(&self, command: &CompilerCommand) -> Result<CompilerFacts, ProbeError> {
        self.compiler_with(command, || Ok(None))
    }

    /// Probes a compiler in the whole environment that `environment` gives, if it gives one. It is
    /// called only when no answer is cached, so it may load modules.
    pub fn compiler_with<E: From<ProbeError>>(
        &self,
        command: &CompilerCommand,
        environment: impl FnOnce() -> Result<Option<BTreeMap<String, String>>, E>,
    ) -> Result<CompilerFacts, E> {
        if let Some(facts) = self.load(command) {
            return Ok(facts);
        }
        let output = link_empty_program(command, environment()?)?;
        let dynamic_linker = link_line::dynamic_linker(&output);
        let facts = CompilerFacts {
            libc: dynamic_linker.as_deref().and_then(libc::of_dynamic_linker),
            loader_dirs: dynamic_linker
                .as_deref()
                .map(libc::search_dirs)
                .unwrap_or_default(),
            link_dirs: link_line::link_dirs(&output),
            dynamic_linker,
        };
        self.store(
            command,
            [&command.executable]
                .into_iter()
                .chain(&facts.dynamic_linker),
            &facts,
        );
        Ok(facts)
    }

    /// The C library that spkg itself runs on, for when no compiler names one.
    pub fn host_libc(&self) -> Option<Libc> {
        let dynamic_linker = libc::own_dynamic_linker()?;
        self.load(&dynamic_linker).or_else(|| {
            let libc = libc::of_dynamic_linker(&dynamic_linker)?;
            self.store(&dynamic_linker, [&dynamic_linker], &libc);
            Some(libc)
        })
    }

    fn load<T: DeserializeOwned>(&self, question: &impl Serialize) -> Option<T> {
        let cached: Cached<T> =
            serde_json::from_slice(&read_sealed(&self.path(question)?)?).ok()?;
        let unchanged =
            |(path, identity): &(PathBuf, _)| FileIdentity::of(path).ok() == Some(*identity);
        cached.files.iter().all(unchanged).then_some(cached.answer)
    }

    /// An answer that cannot be kept is only asked again, so failures are not reported.
    fn store<'a>(
        &self,
        question: &impl Serialize,
        files: impl IntoIterator<Item = &'a PathBuf>,
        answer: &impl Serialize,
    ) -> Option<()> {
        let identify = |path: &PathBuf| Some((path.clone(), FileIdentity::of(path).ok()?));
        let files = files.into_iter().map(identify).collect::<Option<_>>()?;
        write_sealed(
            &self.path(question)?,
            serde_json::to_vec(&Cached { files, answer }).ok()?,
        )
        .ok()
    }

    fn path(&self, question: &impl Serialize) -> Option<PathBuf> {
        let digest = Sha256::digest(serde_json::to_vec(question).ok()?);
        Some(
            self.folder
                .join(data_encoding::HEXLOWER.encode(&digest[..16]) + ".json"),
        )
    }
}

/// All that a failure is known to depend on. A cache folder is often shared by a cluster's nodes,
/// and a compiler may work on only some of them.
fn attempt<'a>(command: &'a CompilerCommand, module_path: &'a str) -> impl Serialize + 'a {
    let machine = nix::unistd::gethostname().ok();
    let executable = FileIdentity::of(&command.executable).ok();
    (command, module_path, machine, executable)
}

/// All that the compiler prints under `-v`.
fn link_empty_program(
    command: &CompilerCommand,
    environment: Option<BTreeMap<String, String>>,
) -> Result<String, ProbeError> {
    let executable = command.executable.clone();
    let run = || {
        let scratch = tempfile::tempdir()?;
        let source = scratch.path().join(if command.is_cxx {
            "empty.cc"
        } else {
            "empty.c"
        });
        fs_err::write(&source, "int main(void) { return 0; }\n")?;
        let mut compiler = Command::new(&command.executable);
        if let Some(variables) = environment {
            compiler.env_clear().envs(variables);
        }
        compiler
            .args(&command.flags)
            .arg("-v")
            .arg(source)
            .arg("-o")
            .arg(scratch.path().join("empty"));
        compiler.env("LC_ALL", "C").stdin(Stdio::null()).output()
    };
    let output = match run() {
        Ok(output) => output,
        Err(source) => return Err(ProbeError::Start { executable, source }),
    };
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        let last_line = text
            .trim_end()
            .lines()
            .last()
            .map_or_else(|| output.status.to_string(), str::to_owned);
        return Err(ProbeError::Failed {
            executable,
            last_line,
        });
    }
    Ok(text)
}
