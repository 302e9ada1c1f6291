//! Gathers what a solve needs from the machine, and runs it.

mod catalog;
mod compilers;
mod display;
mod environment;
mod machine_tools;
mod other_repository;
mod renewal;
mod requests;
mod reuse;
mod solver;
mod warnings;
mod watch;

use anyhow::Result;
use spkg_spec::{ConcreteSpec, Spec};

pub(crate) use display::{DisplayArgs, print_tree};
pub(crate) use environment::{Locking, lock};
pub(crate) use solver::{Solved, Solver};

use crate::failure::Usage;
use crate::session::{Session, SpecArgs};

/// The flags of every command that solves; use it with `#[command(flatten)]`.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Concretizer")]
pub(crate) struct SolveArgs {
    /// Reuse nothing that is installed or cached
    #[arg(short = 'U', long, overrides_with_all = ["reuse", "reuse_deps"])]
    pub(crate) fresh: bool,

    /// Reuse installed and cached specs where possible
    #[arg(long, overrides_with_all = ["fresh", "reuse_deps"])]
    pub(crate) reuse: bool,

    /// Reuse only for dependencies
    #[arg(long, visible_alias = "fresh-roots", overrides_with_all = ["fresh", "reuse"])]
    pub(crate) reuse_deps: bool,

    /// Allow deprecated versions
    #[arg(long)]
    pub(crate) deprecated: bool,

    /// Whose test dependencies to include. Commands set it from a flag of their own.
    #[arg(skip)]
    pub(crate) tests: Option<Tested>,

    /// How many roots to solve at once, if not one for each core.
    #[arg(skip)]
    pub(crate) threads: Option<std::num::NonZeroUsize>,
}

/// The packages whose tests will run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Tested {
    Root,
    All,
}

impl SolveArgs {
    /// The same flags, with the test dependencies of `tests`.
    pub(crate) fn testing(&self, tests: Option<Tested>) -> Self {
        Self {
            tests,
            ..self.clone()
        }
    }
}

/// A concrete spec for each of `specs`, solved as `concretizer:unify` says.
pub(crate) fn concretize_specs(
    session: &Session,
    specs: &[Spec],
    args: &SolveArgs,
) -> Result<Vec<ConcreteSpec>> {
    Ok(Solver::new(session, args).solve(specs)?.roots)
}

/// What `spec` and `solve` show: the specs named or else the environment's roots, with nothing saved.
pub(crate) fn preview(
    session: &Session,
    specs: &SpecArgs,
    args: &SolveArgs,
    locking: &Locking<'_>,
) -> Result<Solved> {
    if !specs.is_empty() {
        return Solver::new(session, args).solve(&specs.parse(session)?);
    }
    if session.environment()?.is_none() {
        return Err(Usage("this command needs a spec, or an active environment".into()).into());
    }
    let locked = lock(session, args, locking)?;
    let roots = locked
        .lockfile
        .all_roots()
        .into_iter()
        .map(|root| root.concrete.clone())
        .collect();
    Ok(Solved {
        roots,
        solutions: locked.solutions,
    })
}
