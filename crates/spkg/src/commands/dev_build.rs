//! `spkg dev-build`.

use std::path::PathBuf;

use spkg_core::concretize::concretize_specs;
use spkg_core::install::{BuildOptions, InstallOptions, LockfileUse, Only};
use spkg_core::{Result, Workspace, builds, develop};

use super::{build_env, install};
use crate::building::{ChecksumArgs, DirtyArgs};
use crate::solving::{SolveArgs, TestArg};
use crate::specs::SpecArgs;

/// Build and install one version of a package from the sources in a folder
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder of the sources
    #[arg(short = 'd', long, value_name = "DIR", default_value = ".")]
    source_path: PathBuf,
    /// Run at most this many jobs at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Install none of its dependencies
    #[arg(short, long)]
    ignore_dependencies: bool,
    /// Keep the prefix of a build that fails
    #[arg(long)]
    keep_prefix: bool,
    /// Apply none of the recipe's patches to the folder
    #[arg(long)]
    skip_patch: bool,
    /// Do not show the output of builds
    #[arg(short, long)]
    quiet: bool,
    /// Afterwards, start this shell in the build's environment
    #[arg(long, value_name = "SHELL")]
    drop_in: Option<String>,
    /// Run the tests of the package, or of all
    #[arg(long)]
    test: Option<TestArg>,
    /// Stop before this phase, and do not install
    #[arg(short, long, value_name = "PHASE", conflicts_with = "until")]
    before: Option<String>,
    /// Stop after this phase, and do not install
    #[arg(short, long, value_name = "PHASE")]
    until: Option<String>,
    #[command(flatten)]
    checksum: ChecksumArgs,
    #[command(flatten)]
    dirty: DirtyArgs,
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    solve: SolveArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let options = InstallOptions {
        specs: vec![develop::from_folder(
            args.specs.parse_one(workspace)?,
            &args.source_path,
        )?],
        lockfile: LockfileUse::Ignore,
        solve: args.solve.testing(args.test),
        only: args.ignore_dependencies.then_some(Only::Package),
        jobs: args.jobs,
        build: BuildOptions {
            dirty: args.dirty.is_dirty(workspace)?,
            keep_prefix: args.keep_prefix,
            skip_patches: args.skip_patch,
            before: args.before,
            until: args.until,
            verbose: !args.quiet,
            allow_unverified: args.checksum.no_checksum,
            ..BuildOptions::default()
        },
        ..InstallOptions::default()
    };
    install::carry_out(&options, &install::Reporting::default(), workspace)?;
    let Some(shell) = args.drop_in else {
        return Ok(());
    };
    let solved = concretize_specs(workspace, &options.specs, &options.solve)?;
    let enter = |spec| build_env::exec(&shell, &[], &builds::variables(workspace, spec, false)?);
    solved.first().map_or(Ok(()), enter)
}
