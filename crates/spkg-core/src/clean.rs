//! Removes what can be made or downloaded again. Any of the folders involved can be configured to
//! be one that holds other things, so only what is recognisably spkg's or Spack's goes.

use std::path::{Path, PathBuf};

use spkg_build::StageRemoval;
use spkg_build::slurm::{Jobs, Slurm};
use spkg_fetch::{Cleared, clear_cache};
use spkg_host::{Owned, Record};
use spkg_spec::ConcreteSpec;

use crate::{Result, Workspace};

/// The folders of the cache that are made again when needed, and that no running build reads.
const DERIVED: [&str; 8] = [
    "activations",
    "answers",
    "binary-indexes",
    "index",
    "past-recipes",
    "probes-v1",
    "run-environments",
    "stores",
];

/// What to remove.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The specs whose stages go.
    pub specs: Vec<ConcreteSpec>,
    /// Every stage.
    pub stages: bool,
    /// The source cache.
    pub downloads: bool,
    /// The records and logs of Slurm jobs that have ended.
    pub ended_jobs: bool,
    /// The index of recipes, and other derived data.
    pub derived: bool,
}

/// What was done. A part that was not asked for is empty.
#[derive(Debug, Default)]
pub struct Cleaned {
    /// What became of the stage of each spec that was named.
    pub specs: Vec<(ConcreteSpec, StageRemoval)>,
    /// The folder of the stages, and those in it that a build is using.
    pub stages: Option<(PathBuf, Vec<PathBuf>)>,
    /// The source cache, and what went and stayed.
    pub downloads: Option<(PathBuf, Cleared)>,
    /// How many jobs were forgotten.
    pub ended_jobs: usize,
    /// The folder that held the derived data.
    pub derived: Option<PathBuf>,
}

/// Nothing is lost that cannot be had again, so there is no plan to confirm.
pub fn clean(workspace: &Workspace, options: &Options) -> Result<Cleaned> {
    let mut cleaned = Cleaned::default();
    if options.stages || !options.specs.is_empty() {
        let stages = workspace.stages()?;
        for spec in &options.specs {
            cleaned.specs.push((spec.clone(), stages.remove(spec)?));
        }
        if options.stages {
            cleaned.stages = Some((stages.root().to_owned(), stages.remove_all()?));
        }
    }
    if options.downloads {
        let cache = &workspace.config()?.settings()?.source_cache;
        cleaned.downloads = Some((cache.clone(), clear_cache(cache)?));
    }
    if options.ended_jobs {
        cleaned.ended_jobs = forget_ended_jobs(workspace)?;
    }
    if options.derived {
        let cache = Owned::recorded(&Cache(workspace.cache()?));
        for name in DERIVED {
            cache.part(name)?.remove()?;
        }
        cleaned.derived = Some(cache.path().to_owned());
    }
    Ok(cleaned)
}

/// The folder from [`Workspace::cache`], which is always one that spkg named.
struct Cache<'a>(&'a Path);

impl Record for Cache<'_> {
    fn recorded_path(&self) -> PathBuf {
        self.0.to_owned()
    }
}

fn forget_ended_jobs(workspace: &Workspace) -> Result<usize> {
    let slurm = Slurm::for_this_user();
    let files = Jobs::of(workspace.store()?, &slurm);
    let mut jobs = files.all()?;
    if jobs.is_empty() {
        return Ok(0);
    }
    let queue = slurm.queue(jobs.iter().map(|job| &job.cluster))?;
    jobs.retain(|job| {
        job.status(&slurm, &queue)
            .is_none_or(|status| status.is_final())
    });
    jobs.iter().try_for_each(|job| files.forget(job))?;
    Ok(jobs.len())
}
