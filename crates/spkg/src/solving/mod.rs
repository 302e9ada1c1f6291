//! The flags that the commands which solve have in common.

use spkg_core::concretize::{ReusePolicy, SolveOptions, Tested};

mod display;

pub(crate) use display::DisplayArgs;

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
}

/// The value of a `--test` flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum TestArg {
    Root,
    All,
}

impl From<TestArg> for Tested {
    fn from(given: TestArg) -> Self {
        match given {
            TestArg::Root => Self::Root,
            TestArg::All => Self::All,
        }
    }
}

impl SolveArgs {
    pub(crate) fn options(&self) -> SolveOptions {
        self.testing(None)
    }

    /// The options, with the test dependencies of `tests`.
    pub(crate) fn testing(&self, tests: Option<TestArg>) -> SolveOptions {
        let policies = [
            (self.fresh, ReusePolicy::Nothing),
            (self.reuse, ReusePolicy::Everything),
            (self.reuse_deps, ReusePolicy::Dependencies),
        ];
        let mut given = policies.into_iter().filter(|(is_given, _)| *is_given);
        SolveOptions {
            reuse: given.next().map(|(_, policy)| policy),
            deprecated: self.deprecated,
            tests: tests.map(Tested::from),
            threads: None,
        }
    }
}
