//! Why planning or building failed.

use std::io;
use std::path::PathBuf;

use spkg_python::worker::WorkerError;
use spkg_spec::Hinted;
use spkg_store::Holder;

use crate::BinariesError;
use crate::denials::Denials;
use crate::slurm_answers::{SlurmError, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A `String` that stands for a list has a line for each item, indented.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("these dependencies are not installed: {}", .0.join(", "))]
    MissingDependencies(Vec<String>),

    #[error("no binary cache has {0}")]
    NotCached(String),

    #[error("recipes have changed since these specs were concretized:{0}")]
    RecipesChanged(String),

    #[error("the external {spec} cannot be used: {problem}")]
    WrongExternal {
        spec: String,
        problem: String,
        remedy: String,
    },

    #[error("there is no folder to build in:{0}")]
    NoStage(String),

    #[error("another process is using the stage {}", .0.display())]
    StageBusy(PathBuf),

    #[error("{} is not empty", .0.display())]
    NotEmpty(PathBuf),

    #[error("the develop folder {} does not exist", .0.display())]
    NoDevelopFolder(PathBuf),

    #[error("gave up waiting for {holder} after {seconds} s")]
    LockTimeout { holder: Holder, seconds: u64 },

    #[error("the build was killed by {0}")]
    Killed(String),

    #[error("cannot set the name of the library {} with patchelf: {reason}", .file.display())]
    Bind { file: PathBuf, reason: String },

    #[error("these files need libraries that their run paths do not lead to:{0}")]
    UnresolvedLibraries(String),

    #[error("`config:sandbox` is enabled, and this machine's kernel does not offer Landlock")]
    NoLandlock,

    #[error("`config:sandbox:allow_network` is false, and this machine's kernel cannot block TCP")]
    NoLandlockForTcp,

    #[error("cannot set up the sandbox")]
    Landlock(#[from] landlock::RulesetError),

    #[error("the build failed in the sandbox{denials}")]
    Confined {
        denials: Box<Denials>,
        #[source]
        cause: Box<Error>,
    },

    #[error("the tests did not end within {0} s")]
    TestsTimedOut(u64),

    #[error("Slurm refused the job")]
    JobRefused(#[source] SlurmError),

    #[error("job {id} {}", describe(.status.as_ref()))]
    JobFailed { id: u64, status: Option<Status> },

    #[error("lost track of the jobs, which go on")]
    LostTrack(#[source] SlurmError),

    #[error("cannot read {}: {reason}", .path.display())]
    JobFile { path: PathBuf, reason: String },

    #[error("spkg failed in a way that it never should")]
    Bug,

    #[error(transparent)]
    Binaries(BinariesError),
    #[error("{} is not a stage, and a build would empty it", .0.display())]
    NotAStage(PathBuf),

    #[error(transparent)]
    Fetch(#[from] spkg_fetch::Error),
    #[error(transparent)]
    Format(#[from] spkg_spec::FormatError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Module(#[from] spkg_host::ModuleError),

    #[error(transparent)]
    Shebang(#[from] spkg_host::ShebangError),
    #[error(transparent)]
    Recipe(#[from] spkg_recipe::Error),
    #[error(transparent)]
    Slurm(#[from] SlurmError),
    #[error(transparent)]
    Store(#[from] spkg_store::StoreError),
    #[error(transparent)]
    Worker(#[from] WorkerError),
}

impl Hinted for Error {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::MissingDependencies(..) => {
                "install them first, with `spkg install --only dependencies`"
            }
            Self::NotCached(..) => "leave out `--cache-only` to build it from source",
            Self::RecipesChanged(..) => {
                "run `spkg update` with their names, or build under the old hashes with `--allow-changed-recipes`"
            }
            Self::WrongExternal { remedy, .. } => {
                &format!("{remedy} in `packages.yaml`, and concretize again")
            }
            Self::NotAStage(..) => {
                "move it away, or change `config:build_stage` or `config:stage_name`"
            }
            Self::NoStage(..) => "set `config:build_stage` to a folder of your own",
            Self::StageBusy(..) => "wait for its build to end",
            Self::NotEmpty(..) => "give a new folder",
            Self::NoDevelopFolder(..) => "run `spkg develop` to fill it",
            Self::LockTimeout { .. } => "raise `config:package_lock_timeout`",
            Self::Killed(..) => "if memory ran out, try fewer jobs with `-j`",
            Self::Bind { .. } => "install patchelf, or turn off `config:shared_linking:bind`",
            Self::UnresolvedLibraries(..) => {
                "add the missing dependencies to the recipe, or list the libraries in its `unresolved_libraries`"
            }
            Self::NoLandlock => {
                "use Linux 5.13 or later with `landlock` among its security modules, or build unconfined with `-c config:sandbox:enable:false`"
            }
            Self::NoLandlockForTcp => {
                "use Linux 6.7 or later, or leave the network open with `-c config:sandbox:allow_network:true`"
            }
            Self::Confined { denials, cause } => return [denials.hints(), cause.hints()].concat(),
            Self::TestsTimedOut(..) => "raise `--timeout`",
            Self::JobRefused(..) => "check the `slurm` section with `spkg config blame slurm`",
            Self::JobFailed { status, .. } => match status
                .as_ref()
                .map(|status| status.state.as_str())
            {
                Some("TIMEOUT") => "give the package more `time` in the `slurm` section",
                Some("OUT_OF_MEMORY") => "give the package more `memory` in the `slurm` section",
                _ => return Vec::new(),
            },
            Self::LostTrack(..) => "run the same command again to follow them",
            Self::JobFile { .. } => "if another version of spkg wrote it, remove its folder",
            Self::Bug => "please report this",
            Self::Fetch(error) => return error.hints(),
            Self::Module(error) => return error.hints(),
            Self::Shebang(error) => return error.hints(),
            Self::Slurm(error) => return error.hints(),
            Self::Store(error) => return error.hints(),
            Self::Binaries(..)
            | Self::Format(..)
            | Self::Io(..)
            | Self::Landlock(..)
            | Self::Recipe(..)
            | Self::Worker(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

fn describe(status: Option<&Status>) -> String {
    let Some(status) = status else {
        return "ended without installing anything".to_owned();
    };
    match status.state.as_str() {
        "CANCELLED" => format!("was {status}"),
        _ => status.to_string(),
    }
}
