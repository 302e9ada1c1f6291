//! Why planning or building failed.

use std::io;
use std::path::PathBuf;

use spkg_recipe::worker::WorkerError;
use spkg_store::Holder;

use crate::BinariesError;
use crate::slurm::{SlurmError, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A `String` that stands for a list has a line for each item, indented.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("these dependencies are not installed: {}\nhint: install them first, with `spkg install --only dependencies`", .0.join(", "))]
    MissingDependencies(Vec<String>),

    #[error("no binary cache has {0}\nhint: leave out `--cache-only` to build it from source")]
    NotCached(String),

    #[error(
        "{0} is spliced, so it cannot be built from source\nhint: run `spkg concretize -f`, which splices nothing"
    )]
    Spliced(String),

    #[error(
        "recipes have changed since these specs were concretized:{0}\n\
         hint: run `spkg update` with their names, or build under the old hashes with `--allow-changed-recipes`"
    )]
    RecipesChanged(String),

    #[error(
        "the external {spec} cannot be used: {problem}\nhint: {remedy} in `packages.yaml`, and concretize again"
    )]
    WrongExternal {
        spec: String,
        problem: String,
        remedy: String,
    },

    #[error(
        "there is no folder to build in:{0}\nhint: set `config:build_stage` to a folder of your own"
    )]
    NoStage(String),

    #[error("another process is using the stage {}\nhint: wait for its build to end", .0.display())]
    StageBusy(PathBuf),

    #[error("{} is not empty\nhint: give a new folder", .0.display())]
    NotEmpty(PathBuf),

    #[error("the develop folder {} does not exist\nhint: run `spkg develop` to fill it", .0.display())]
    NoDevelopFolder(PathBuf),

    #[error(
        "gave up waiting for {holder} after {seconds} s\nhint: raise `config:package_lock_timeout`"
    )]
    LockTimeout { holder: Holder, seconds: u64 },

    #[error("the build was killed by {0}\nhint: if memory ran out, try fewer jobs with `-j`")]
    Killed(String),

    #[error("cannot set the name of the library {} with patchelf: {reason}\nhint: install patchelf, or turn off `config:shared_linking:bind`", .file.display())]
    Bind { file: PathBuf, reason: String },

    #[error(
        "these files need libraries that their run paths do not lead to:{0}\nhint: add the missing dependencies to the recipe, or list the libraries in its `unresolved_libraries`"
    )]
    UnresolvedLibraries(String),

    #[error(
        "Slurm refused the job\nhint: check the `slurm` section with `spkg config blame slurm`"
    )]
    JobRefused(#[source] SlurmError),

    #[error("job {id} {}", describe(.status.as_ref()))]
    JobFailed { id: u64, status: Option<Status> },

    #[error("lost track of the jobs, which go on\nhint: run the same command again to follow them")]
    LostTrack(#[source] SlurmError),

    #[error("cannot read {}: {reason}\nhint: if another version of spkg wrote it, remove its folder", .path.display())]
    JobFile { path: PathBuf, reason: String },

    #[error("spkg failed in a way that it never should\nhint: please report this")]
    Bug,

    #[error(transparent)]
    Binaries(BinariesError),
    #[error(transparent)]
    Fetch(#[from] spkg_fetch::Error),
    #[error(transparent)]
    Format(#[from] spkg_spec::FormatError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Module(#[from] spkg_config::ModuleError),
    #[error(transparent)]
    Recipe(#[from] spkg_recipe::Error),
    #[error(transparent)]
    Slurm(#[from] SlurmError),
    #[error(transparent)]
    Store(#[from] spkg_store::StoreError),
    #[error(transparent)]
    Worker(#[from] WorkerError),
}

fn describe(status: Option<&Status>) -> String {
    let Some(status) = status else {
        return "ended without installing anything".to_owned();
    };
    match status.state.as_str() {
        "CANCELLED" => format!("was {status}"),
        "TIMEOUT" => format!("{status}\nhint: give the package more `time` in the `slurm` section"),
        "OUT_OF_MEMORY" => {
            format!("{status}\nhint: give the package more `memory` in the `slurm` section")
        }
        _ => status.to_string(),
    }
}
