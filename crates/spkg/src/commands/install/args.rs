//! The options of `spkg install`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueEnum;
use spkg_build::{BuildOptions, CacheUse, Request};
use spkg_core::{Result, Workspace};
use spkg_spec::ConcreteSpec;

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
    pub(super) dry_run: bool,

    /// Install the packages named even if they are installed
    #[arg(long)]
    pub(super) overwrite: bool,

    /// Do not ask before overwriting
    #[arg(short = 'y', long)]
    pub(super) yes_to_all: bool,

    /// Stop all builds when one fails
    #[arg(long)]
    pub(super) fail_fast: bool,

    /// Install empty files in place of building
    #[arg(long)]
    pub(super) fake: bool,

    /// Run at most this many jobs at once, over all builds
    #[arg(short = 'j', long, value_name = "N")]
    pub(super) jobs: Option<NonZeroUsize>,

    /// Build at most this many packages at once
    #[arg(short = 'p', long, value_name = "N")]
    pub(super) concurrent_packages: Option<usize>,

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
    pub(super) specs: SpecArgs,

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

    /// auto, only or never; or each of `package:` and `dependencies:` with its own, and a comma
    #[arg(long, group = "cache", value_name = "WHEN", value_parser = parse_cache_use, help_heading = CACHES)]
    use_buildcache: Option<(CacheUse, CacheUse)>,

    /// Also install the build dependencies of packages that are not built
    #[arg(long, help_heading = CACHES)]
    include_build_deps: bool,

    /// Do not check signatures, whatever the mirror's `signed` says
    #[arg(long, help_heading = CACHES)]
    pub(super) no_check_signature: bool,

    /// Add the specs to the manifest first
    #[arg(long, overrides_with = "no_add", conflicts_with_all = ["locked", "only_concrete", "dry_run"], help_heading = ENVIRONMENTS)]
    pub(super) add: bool,

    /// Install only specs that the environment has (the default)
    #[arg(long, help_heading = ENVIRONMENTS)]
    no_add: bool,

    /// Install what the lockfile has, and concretize nothing
    #[arg(long, help_heading = ENVIRONMENTS)]
    pub(super) only_concrete: bool,

    /// Fail if the lockfile does not match the manifest
    #[arg(long, help_heading = ENVIRONMENTS)]
    pub(super) locked: bool,

    /// Solve every root again first, as `concretize --force` does
    #[arg(short, long, conflicts_with_all = ["locked", "only_concrete"], help_heading = ENVIRONMENTS)]
    pub(super) force: bool,

    /// Build each package in a Slurm job
    #[arg(long, conflicts_with = "concurrent_packages", help_heading = SLURM)]
    pub(super) slurm: bool,

    /// Return once the jobs are submitted; `spkg jobs` reports on them
    #[arg(long, requires = "slurm", conflicts_with = "fail_fast", help_heading = SLURM)]
    pub(super) detach: bool,

    /// Be the Slurm job that this file describes
    #[arg(long, hide = true)]
    pub(super) task: Option<PathBuf>,

    #[command(flatten)]
    pub(super) solve: SolveArgs,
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
    /// How to solve, so that the tests to be run have their dependencies.
    pub(super) fn solving(&self) -> spkg_core::concretize::SolveOptions {
        self.solve.testing(self.test)
    }

    fn tests(&self) -> Option<spkg_build::Tests> {
        self.test.map(|tested| match tested {
            TestArg::Root => spkg_build::Tests::Root,
            TestArg::All => spkg_build::Tests::All,
        })
    }

    pub(super) fn request(&self, roots: Vec<ConcreteSpec>, explicit: Vec<ConcreteSpec>) -> Request {
        let both = match (self.no_cache, self.cache_only) {
            (true, _) => CacheUse::Never,
            (_, true) => CacheUse::Only,
            _ => CacheUse::Auto,
        };
        let (root_cache, dependency_cache) = self.use_buildcache.unwrap_or((both, both));
        Request {
            roots,
            explicit,
            only: self.only.map(|part| match part {
                Part::Package => spkg_build::Only::Package,
                Part::Dependencies => spkg_build::Only::Dependencies,
            }),
            overwrite: self.overwrite,
            tests: self.tests(),
            fake: self.fake,
            root_cache,
            dependency_cache,
            include_build_dependencies: self.include_build_deps,
        }
    }

    pub(super) fn build_options(&self, workspace: &Workspace) -> Result<BuildOptions> {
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
        })
    }
}

/// The use of caches for the packages named, and for their dependencies.
fn parse_cache_use(text: &str) -> Result<(CacheUse, CacheUse), String> {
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
