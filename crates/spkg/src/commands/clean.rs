//! `spkg clean`.

use std::path::Path;

use spkg_build::slurm::{Jobs, Slurm};
use spkg_core::{Result, Workspace};
use spkg_store::remove_tree;

use crate::building::targets;
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// The folders of a cache that are made again when needed, and that no running build reads.
const DERIVED: [&str; 6] = [
    "activations",
    "answers",
    "binary-indexes",
    "index",
    "probes-v1",
    "run-environments",
];

/// Remove stages, downloads and caches; with specs, their stages
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Remove all stages that no build is using (the default)
    #[arg(short, long)]
    stage: bool,

    /// Remove the source cache
    #[arg(short, long)]
    downloads: bool,

    /// Remove the records and logs of Slurm jobs that have ended
    #[arg(short, long)]
    failures: bool,

    /// Remove the index of recipes, and other data that spkg can work out again
    #[arg(short, long)]
    misc_cache: bool,

    /// All of the above
    #[arg(short, long)]
    all: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let settings = workspace.config()?.settings()?;
    if !args.specs.is_empty() {
        for spec in targets(workspace, &args.specs, &SolveArgs::default())? {
            match workspace.stages()?.remove(&spec)? {
                true => status!("Removed the stage of {}", spec.label()),
                false => warning!("kept the stage of {}, which a build is using", spec.label()),
            }
        }
    }
    let is_bare = args.specs.is_empty() && !(args.downloads || args.failures || args.misc_cache);
    if args.all || args.stage || is_bare {
        let stages = workspace.stages()?;
        status!("Removing the stages in {}", stages.root().display());
        for busy in stages.remove_all()? {
            warning!("kept {}, which a build is using", busy.display());
        }
    }
    if args.all || args.downloads {
        status!(
            "Removing the downloads in {}",
            settings.source_cache.display()
        );
        remove_within(&settings.source_cache, &["_source-cache"])?;
    }
    if args.all || args.failures {
        forget_ended_jobs(workspace)?;
    }
    if args.all || args.misc_cache {
        status!("Removing the caches in {}", workspace.cache()?.display());
        remove_within(workspace.cache()?, &DERIVED)?;
    }
    Ok(())
}

/// Removes only what spkg makes, since a cache can be configured to be any folder.
fn remove_within(folder: &Path, names: &[&str]) -> Result<()> {
    Ok(names
        .iter()
        .try_for_each(|name| remove_tree(&folder.join(name)))?)
}

fn forget_ended_jobs(workspace: &Workspace) -> Result<()> {
    let slurm = Slurm::for_this_user();
    let files = Jobs::of(workspace.store()?, &slurm);
    let jobs = files.all()?;
    if jobs.is_empty() {
        return Ok(());
    }
    status!("Removing the records of Slurm jobs that have ended");
    let queue = slurm.queue()?;
    for job in jobs {
        if job
            .status(&slurm, &queue)
            .is_none_or(|status| status.is_final())
        {
            files.forget(&job)?;
        }
    }
    Ok(())
}
