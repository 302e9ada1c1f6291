//! `spkg concretize`.

use spkg_console::graphs::TreeStyle;
use spkg_core::concretize::SolveOptions;
use spkg_core::words::counted;
use spkg_core::{Result, Workspace, environments};

use crate::solving::{SolveArgs, TestArg};

/// Solve the environment's roots and write spack.lock
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Solve every root again, even those that are locked
    #[arg(short, long)]
    force: bool,

    /// Only check that the lockfile is current, and fail if it is not
    #[arg(long, conflicts_with = "force")]
    check: bool,

    /// Include the test dependencies of the roots, or of all packages
    #[arg(long, value_enum)]
    test: Option<TestArg>,

    /// Do not print the specs
    #[arg(short, long)]
    quiet: bool,

    /// Highlight the versions and variants that are not the recipe's defaults
    #[arg(long)]
    non_defaults: bool,

    /// Solve at most this many roots at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,

    #[command(flatten)]
    solve: SolveArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if args.check {
        environments::check_lockfile(workspace)?;
        status!("The lockfile is current");
        return Ok(());
    }
    let solve = SolveOptions {
        threads: args.jobs,
        ..args.solve.testing(args.test)
    };
    let new = environments::concretize(workspace, &solve, args.force)?.new_roots;
    match new.len() {
        _ if args.quiet => {}
        0 => status!("No new specs to concretize"),
        count => {
            status!("Concretized {}", counted(count, "spec"));
            let style = TreeStyle {
                non_defaults: args.non_defaults,
                ..TreeStyle::default()
            };
            style.print(workspace, &new)?;
        }
    }
    Ok(())
}
