//! The options of `spkg install`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueEnum;
use spkg_core::install::{BuildOptions, CacheUse, InstallOptions, LockfileUse, Only, Venue};
use spkg_core::{Context, Result, Workspace};
use spkg_spec::Spec;

use crate::building::{ChecksumArgs, DirtyArgs};
use crate::solving::{SolveArgs, TestArg};
use crate::specs::SpecArgs;

const BUILDING: &str = "Building";
const CACHES: &str = "Binary caches";
const ENVIRONMENTS: &str = "In an environment";
const SLURM: &str = "Slurm";

/// Build and install packages
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Install only the packages named, or only what they need
    #[arg(long)]
    only: Option<Part>,

    /// Print the plan, and do nothing
    #[arg(long)]
    dry_run: bool,

    /// Install the packages named even if they are installed
    #[arg(long)]
    overwrite: bool,

    /// Do not ask before overwriting
    #[arg(short = 'y', long)]
    pub(super) yes_to_all: bool,

    /// Stop all builds when one fails
    #[arg(long)]
    fail_fast: bool,

    /// Install empty files in place of building
    #[arg(long)]
    fake: bool,

    /// Run at most this many jobs at once, over all builds
    #[arg(short = 'j', long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Build at most this many packages at once
    #[arg(short = 'p', long, value_name = "N")]
    concurrent_packages: Option<usize>,

    /// Show the output of builds
    #[arg(short = 'v', long)]
    verbose: bool,

    /// Print the whole log of a build that fails
    #[arg(long)]
    pub(super) show_log_on_error: bool,

    /// Write a report of the install in this format
    #[arg(
        long,
        value_name = "FORMAT",
        requires = "log_file",
        conflicts_with = "detach"
    )]
    log_format: Option<ReportFormat>,

    /// The file for that report
    #[arg(long, value_name = "FILE", requires = "log_format")]
    pub(super) log_file: Option<PathBuf>,

    #[command(flatten)]
    checksum: ChecksumArgs,

    #[command(flatten)]
    dirty: DirtyArgs,

    #[command(flatten)]
    specs: SpecArgs,

    /// Run the tests of the packages named, or of all
    #[arg(long, help_heading = BUILDING)]
    test: Option<TestArg>,

    /// Stop the packages named after this phase, and do not install them
    #[arg(short = 'u', long, value_name = "PHASE", conflicts_with = "slurm", help_heading = BUILDING)]
    until: Option<String>,

    /// Keep the stage of a build that succeeds
    #[arg(long, help_heading = BUILDING)]
    keep_stage: bool,

    /// Keep the prefix of a build that fails
    #[arg(long, help_heading = BUILDING)]
    keep_prefix: bool,

    /// Go on with the sources that are in the stage
    #[arg(long, help_heading = BUILDING)]
    dont_restage: bool,

    /// Copy the sources into the prefix
    #[arg(long, help_heading = BUILDING)]
    source: bool,

    /// Build a locked spec even if its recipe has changed since
    #[arg(long, help_heading = BUILDING)]
    allow_changed_recipes: bool,

    /// Take packages from binary caches that have them (the default)
    #[arg(long, group = "cache", help_heading = CACHES)]
    use_cache: bool,

    /// Build everything from source
    #[arg(long, group = "cache", help_heading = CACHES)]
    no_cache: bool,

    /// Build nothing from source
    #[arg(long, group = "cache", help_heading = CACHES)]
    cache_only: bool,

    /// When to use caches: `auto`, `only` or `never`, or as in `package:never,dependencies:only`
    #[arg(long, group = "cache", value_name = "WHEN", value_parser = parse_cache_use, help_heading = CACHES)]
    use_buildcache: Option<(CacheUse, CacheUse)>,

    /// Also install the build dependencies of packages that are not built
    #[arg(long, help_heading = CACHES)]
    include_build_deps: bool,

    /// Do not check signatures, whatever the mirror's `signed` says
    #[arg(long, help_heading = CACHES)]
    no_check_signature: bool,

    /// Add the specs to the manifest first
    #[arg(long, overrides_with = "no_add", conflicts_with_all = ["locked", "only_concrete", "dry_run"], help_heading = ENVIRONMENTS)]
    add: bool,

    /// Install only specs that the environment has (the default)
    #[arg(long, help_heading = ENVIRONMENTS)]
    no_add: bool,

    /// Install what the lockfile has, and concretize nothing
    #[arg(long, help_heading = ENVIRONMENTS)]
    only_concrete: bool,

    /// Fail if the lockfile does not match the manifest
    #[arg(long, help_heading = ENVIRONMENTS)]
    locked: bool,

    /// Solve every root again first, as `concretize --force` does
    #[arg(short, long, conflicts_with_all = ["locked", "only_concrete"], help_heading = ENVIRONMENTS)]
    force: bool,

    /// Build each package in a Slurm job
    #[arg(long, conflicts_with = "concurrent_packages", help_heading = SLURM)]
    slurm: bool,

    /// Return once the jobs are submitted; `spkg jobs` reports on them
    #[arg(long, requires = "slurm", conflicts_with = "fail_fast", help_heading = SLURM)]
    detach: bool,

    /// Be the Slurm job that this file describes
    #[arg(long, hide = true)]
    pub(super) task: Option<PathBuf>,

    #[command(flatten)]
    solve: SolveArgs,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Part {
    Package,
    Dependencies,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum ReportFormat {
    Junit,
}

impl Args {
    pub(super) fn options(&self, workspace: &Workspace) -> Result<InstallOptions> {
        let both = match (self.no_cache, self.cache_only) {
            (true, _) => CacheUse::Never,
            (_, true) => CacheUse::Only,
            _ => CacheUse::Auto,
        };
        let (root_cache, dependency_cache) = self.use_buildcache.unwrap_or((both, both));
        Ok(InstallOptions {
            specs: match self.add {
                // Toolchains stay as names, so that the manifest follows later changes to them.
                true => Spec::parse_args(&self.specs.specs)?,
                false => self.specs.parse(workspace)?,
            },
            add: self.add,
            lockfile: match self {
                Self { locked: true, .. } => LockfileUse::Require,
                Self {
                    only_concrete: true,
                    ..
                } => LockfileUse::AsItIs,
                Self { force: true, .. } => LockfileUse::Renew,
                _ => LockfileUse::Complete,
            },
            dry_run: self.dry_run,
            solve: self.solve.testing(self.test),
            build: self.build_options(workspace)?,
            only: self.only.map(|part| match part {
                Part::Package => Only::Package,
                Part::Dependencies => Only::Dependencies,
            }),
            overwrite: self.overwrite,
            fake: self.fake,
            root_cache,
            dependency_cache,
            include_build_dependencies: self.include_build_deps,
            unsigned: self.no_check_signature,
            jobs: self.jobs,
            concurrent_packages: self.concurrent_packages,
            fail_fast: self.fail_fast,
            venue: match self.slurm {
                true => Venue::Slurm {
                    program: std::env::current_exe().context("cannot tell where spkg is")?,
                    detach: self.detach,
                },
                false => Venue::Here,
            },
        })
    }

    fn build_options(&self, workspace: &Workspace) -> Result<BuildOptions> {
        Ok(BuildOptions {
            dirty: self.dirty.is_dirty(workspace)?,
            keep_stage: self.keep_stage,
            keep_prefix: self.keep_prefix,
            reuse_stage: self.dont_restage,
            install_source: self.source,
            until: self.until.clone(),
            verbose: self.verbose || crate::output::verbose(),
            allow_unverified: self.checksum.no_checksum,
            allow_changed_recipes: self.allow_changed_recipes,
            ..BuildOptions::default()
        })
    }
}

/// The use of caches for the packages named, and for their dependencies.
pub(crate) fn parse_cache_use(text: &str) -> Result<(CacheUse, CacheUse), String> {
    let mut uses = (CacheUse::Auto, CacheUse::Auto);
    for part in text.split(',') {
        let (whom, word) = part.split_once(':').unwrap_or(("", part));
        let chosen = match word.trim() {
            "auto" => CacheUse::Auto,
            "only" => CacheUse::Only,
            "never" => CacheUse::Never,
            other => return Err(format!("`{other}` is not auto, only or never")),
        };
        match whom.trim() {
            "" => uses = (chosen, chosen),
            "package" => uses.0 = chosen,
            "dependencies" => uses.1 = chosen,
            other => return Err(format!("`{other}` is not package or dependencies")),
        }
    }
    Ok(uses)
}
