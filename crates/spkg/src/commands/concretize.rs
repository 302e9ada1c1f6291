//! `spkg concretize`.

use anyhow::{Result, bail};

use crate::concretize::{Locking, SolveArgs, Tested, lock, print_tree};
use crate::session::Session;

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
    test: Option<Tested>,

    /// Do not print the specs
    #[arg(short, long)]
    quiet: bool,

    /// Solve at most this many roots at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,

    #[command(flatten)]
    solve: SolveArgs,
}

pub(crate) fn run(args: Args, session: &Session) -> Result<()> {
    let environment = session.require_environment("concretize")?;
    session.config()?.warn_of_unused_sections()?;
    if args.check {
        let differences = environment.differences()?;
        if !differences.is_empty() {
            bail!(
                "the lockfile is out of date:\n  {}\nhint: run `spkg concretize`",
                differences.join("\n  ")
            );
        }
        status!("The lockfile is current");
        return Ok(());
    }
    let solve = SolveArgs {
        threads: args.jobs,
        ..args.solve.testing(args.test)
    };
    let locked = lock(
        session,
        &solve,
        &Locking {
            force: args.force,
            ..Locking::default()
        },
    )?;
    locked.save(session)?;
    match locked.new_roots.len() {
        _ if args.quiet => {}
        0 => status!("No new specs to concretize"),
        count => {
            status!(
                "Concretized {count} spec{}",
                if count == 1 { "" } else { "s" }
            );
            print_tree(session, &locked.new_roots)?;
        }
    }
    session.update_views()
}
