//! `spkg ci`

use std::num::NonZeroUsize;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use spkg_core::ci::{self, Rebuilt};
use spkg_core::concretize::SolveOptions;
use spkg_core::words::counted;
use spkg_core::{Result, WithHint, Workspace};

use crate::building::{Interrupt, Progress};
use crate::failure::{self, Exit};
use crate::solving::SolveArgs;

/// Build an environment in a GitLab pipeline
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Write a pipeline with a job for each spec that no cache has
    Generate(Generate),
    /// In a job of such a pipeline, build its spec and push it
    Rebuild(Rebuild),
    /// Update the indexes of the pipeline's cache
    RebuildIndex,
    /// Fetch a job's artifacts, and write a script that repeats its build
    ReproduceBuild(Reproduce),
}

#[derive(Debug, clap::Args)]
struct Generate {
    /// Where the pipeline goes; by default `.gitlab-ci.yml`
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// The folder of the project that goes from job to job
    #[arg(long, value_name = "DIR", default_value = "jobs_scratch_dir")]
    artifacts_root: PathBuf,
    /// Give jobs to specs that a cache has too
    #[arg(long, overrides_with = "prune_dag")]
    no_prune_dag: bool,
    /// Give no jobs to specs that the last commit cannot have affected
    #[arg(long, overrides_with = "no_prune_unaffected")]
    prune_unaffected: bool,
    /// Give jobs to externals too
    #[arg(long, overrides_with = "prune_externals")]
    no_prune_externals: bool,
    #[arg(long, hide = true)]
    prune_dag: bool,
    #[arg(long, hide = true)]
    no_prune_unaffected: bool,
    #[arg(long, hide = true)]
    prune_externals: bool,
    /// Ask only the caches' indexes what they have
    #[arg(long)]
    check_index_only: bool,
    /// Write this variable's value into the pipeline; may be repeated
    #[arg(long, value_name = "NAME")]
    forward_variable: Vec<String>,
    /// Solve at most this many roots at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    solve: SolveArgs,
}

#[derive(Debug, clap::Args)]
struct Rebuild {
    /// Run the package's stand-alone tests after its build
    #[arg(short, long)]
    tests: bool,
    /// Give those tests this long
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Go on after a failure
    #[arg(long, overrides_with = "fail_fast")]
    no_fail_fast: bool,
    #[arg(long, hide = true)]
    fail_fast: bool,
    /// Push the package even if its binaries may not be redistributed
    #[arg(long)]
    private: bool,
    /// Run at most this many jobs of the build at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Debug, clap::Args)]
struct Reproduce {
    /// The address of the job's page or of its artifacts, or a file that has those
    job_url: String,
    /// The program that runs the job's image
    #[arg(long, value_parser = ["docker", "podman"], default_value = "docker")]
    runtime: String,
    /// An empty folder for the project and the artifacts
    #[arg(long, value_name = "DIR", default_value = "ci_reproduction")]
    working_dir: PathBuf,
    /// Run the script at once
    #[arg(short = 's', long)]
    autostart: bool,
    /// Take the project at its present commit, in place of the job's
    #[arg(long)]
    use_local_head: bool,
    /// The file or address of the public key that has signed the dependencies
    #[arg(long, visible_alias = "gpg-url", value_name = "KEY")]
    gpg_file: Option<String>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Generate(args) => generate(args, workspace)?,
        Action::Rebuild(args) => rebuild(args, workspace)?,
        Action::RebuildIndex => super::buildcache::report_index(&ci::rebuild_index(workspace)?),
        Action::ReproduceBuild(args) => reproduce(args, workspace)?,
    }
    Ok(())
}

fn generate(args: Generate, workspace: &Workspace) -> Result<()> {
    let options = ci::GenerateOptions {
        output: args.output_file,
        artifacts: args.artifacts_root,
        skip_cached: !args.no_prune_dag,
        skip_unaffected: args.prune_unaffected,
        skip_externals: !args.no_prune_externals,
        index_only: args.check_index_only,
        forwarded: args.forward_variable,
        solve: SolveOptions {
            threads: args.jobs,
            ..args.solve.options()
        },
    };
    let ci::Generated { file, specs } = ci::generate(workspace, &options)?;
    status!("{} builds {}", file.display(), counted(specs.len(), "spec"));
    specs.iter().for_each(|spec| errln!("  {}", spec.label()));
    Ok(())
}

fn rebuild(args: Rebuild, workspace: &Workspace) -> Result<()> {
    let options = ci::RebuildOptions {
        jobs: args.jobs,
        fail_fast: !args.no_fail_fast,
        private: args.private,
        tests: args.tests,
        test_timeout: args.timeout.map(std::time::Duration::from_secs),
    };
    let interrupt = Interrupt::catch_briefly()?;
    let rebuilt = ci::rebuild(workspace, &options, Progress::new(interrupt.clone()))?;
    interrupt.check()?;
    match rebuilt {
        Rebuilt::Cached(spec, mirror) => status!("`{mirror}` has {} already", spec.label()),
        Rebuilt::Failed(installed, job) => {
            let job = job.as_deref().unwrap_or("JOB_URL");
            let hint = format!("to repeat this build, run `spkg ci reproduce-build {job}`");
            installed.into_result().hint(hint)?;
            return Err(Exit(1).into());
        }
        Rebuilt::Built(pushed) => {
            let pushed = pushed.inspect(|it| it.failures.iter().for_each(failure::print));
            if let Err(error) = pushed.and_then(|it| it.check()) {
                failure::print(&error);
                // Spack's status for this, by which a pipeline can tell it from a failed build.
                return Err(Exit(100).into());
            }
        }
    }
    Ok(())
}

fn reproduce(args: Reproduce, workspace: &Workspace) -> Result<()> {
    let options = ci::ReproduceOptions {
        job: args.job_url,
        folder: args.working_dir,
        runtime: args.runtime,
        local_head: args.use_local_head,
        key: args.gpg_file,
    };
    let script = ci::reproduce(workspace, &options)?;
    if args.autostart {
        return Err(std::process::Command::new(script).exec().into());
    }
    status!("To repeat the build, run {}", script.display());
    Ok(())
}
