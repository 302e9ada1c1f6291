//! `spkg clean`.

use spkg_build::StageRemoval;
use spkg_core::clean::{Cleaned, Options, clean};
use spkg_core::targets::targets;
use spkg_core::{Result, Workspace};

use crate::specs::SpecArgs;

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

    /// Remove nothing: spkg writes no bytecode into repositories, and bootstraps nothing
    #[arg(
        short,
        long,
        short_alias = 'b',
        alias = "bootstrap",
        overrides_with = "python_cache"
    )]
    python_cache: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let names_a_part = args.downloads || args.failures || args.misc_cache || args.python_cache;
    let is_bare = args.specs.is_empty() && !names_a_part;
    let options = Options {
        specs: match args.specs.is_empty() {
            true => Vec::new(),
            false => targets(
                workspace,
                &args.specs.parse(workspace)?,
                &Default::default(),
            )?,
        },
        stages: args.all || args.stage || is_bare,
        downloads: args.all || args.downloads,
        ended_jobs: args.all || args.failures,
        derived: args.all || args.misc_cache,
    };
    render(&clean(workspace, &options)?);
    Ok(())
}

fn render(cleaned: &Cleaned) {
    for (spec, removal) in &cleaned.specs {
        let spec = spec.label();
        match removal {
            StageRemoval::Removed => status!("Removed the stage of {spec}"),
            StageRemoval::Busy => warning!("kept the stage of {spec}, which a build is using"),
            StageRemoval::Foreign(path) => {
                warning!("kept {}, which is not a stage", path.display())
            }
        }
    }
    if let Some((root, busy)) = &cleaned.stages {
        status!("Removed the stages in {}", root.display());
        for stage in busy {
            warning!("kept {}, which a build is using", stage.display());
        }
    }
    if let Some((cache, cleared)) = &cleaned.downloads {
        status!("Removed the downloads in {}", cache.display());
        if cleared.mirrored > 0 {
            warning!("kept those that belong to the mirror in the same folder");
        }
        for file in &cleared.foreign {
            warning!("kept {}, which is not a download", file.display());
        }
    }
    if cleaned.ended_jobs > 0 {
        status!("Removed the records of Slurm jobs that have ended");
    }
    if let Some(cache) = &cleaned.derived {
        status!("Removed the caches in {}", cache.display());
    }
}
