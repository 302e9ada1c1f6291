//! `spkg test`.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use spkg_core::testing::{self, Progress, Suite, TestOptions, TestStatus};
use spkg_core::{Result, Workspace};

use crate::building::DirtyArgs;
use crate::listing::Listing;
use crate::output;
use crate::specs::SpecArgs;

/// Run the recipes' tests of installed packages, and look at the results
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Test what matches the specs; with none, the environment or else all that is installed
    Run(Run),
    /// List the installed packages that have tests
    List {
        /// List every recipe that has tests
        #[arg(short, long)]
        all: bool,
        /// Only packages with all of these tags
        tag: Vec<String>,
    },
    /// List the test suites, or those whose names match a word or a glob
    Find {
        /// Words or globs; by default, all suites are listed
        filter: Vec<String>,
    },
    /// Say whether each suite is running or has completed
    Status {
        /// The suites; by default all
        name: Vec<String>,
    },
    /// Print the results of the suites named, or of all
    Results(Results),
    /// Remove the suites named, or all, with their results
    Remove {
        /// Do not ask
        #[arg(short, long)]
        yes_to_all: bool,
        /// The suites; by default all
        name: Vec<String>,
    },
}

#[derive(Debug, clap::Args)]
struct Run {
    /// A name for the suite, in place of its hash
    #[arg(long)]
    alias: Option<String>,
    /// End a package's tests at their first failure
    #[arg(long)]
    fail_fast: bool,
    /// Start no further package once one has failed
    #[arg(long)]
    fail_first: bool,
    /// Test externals too
    #[arg(long)]
    externals: bool,
    /// Test only packages that were installed explicitly
    #[arg(short = 'x', long)]
    explicit: bool,
    /// Keep the folders of tests that pass
    #[arg(long)]
    keep_stage: bool,
    /// Test this many packages at once; the default is `config:build_jobs`
    #[arg(short, long)]
    jobs: Option<NonZero<usize>>,
    /// Fail a package whose tests take longer than this
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Write a report in this format
    #[arg(long, value_name = "FORMAT", value_parser = ["junit"])]
    log_format: Option<String>,
    /// The file for that report; the default is `test-SUITE.xml`
    #[arg(long, value_name = "FILE")]
    log_file: Option<PathBuf>,
    #[command(flatten)]
    dirty: DirtyArgs,
    #[command(flatten)]
    specs: SpecArgs,
}

#[derive(Debug, clap::Args)]
struct Results {
    /// Print each package's log too
    #[arg(short, long)]
    logs: bool,
    /// Only the packages whose tests failed
    #[arg(short, long)]
    failed: bool,
    /// The suites; by default all
    name: Vec<String>,
    /// Only the packages that match these specs
    #[arg(last = true)]
    spec: Vec<String>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Run(args) => test(args, workspace)?,
        Action::List { all: true, tag } => {
            output::list(testing::packages_with_tests(workspace, &tag)?, 0)
        }
        Action::List { tag, .. } => {
            let listing = Listing {
                hash_length: Some(7),
                ..Listing::default()
            };
            listing.print(
                &testing::installed_with_tests(workspace, &tag)?,
                workspace.store()?,
            )?;
        }
        Action::Find { filter } => output::list(
            testing::matching(workspace, &filter)?
                .iter()
                .map(Suite::name),
            0,
        ),
        Action::Status { name } => {
            for suite in testing::named(workspace, &name)? {
                let progress = match suite.progress()? {
                    Progress::Running => "is running",
                    Progress::Completed => "completed",
                    Progress::Stopped => "stopped before its end",
                };
                outln!("==> Test suite {} {progress}", suite.name());
            }
        }
        Action::Results(args) => results(&args, workspace)?,
        Action::Remove { yes_to_all, name } => {
            let suites = testing::named(workspace, &name)?;
            let names = Vec::from_iter(suites.iter().map(Suite::name)).join(", ");
            output::confirm(
                &format!("Remove the results of {names}?"),
                yes_to_all || suites.is_empty(),
            )?;
            suites.iter().try_for_each(Suite::remove)?;
        }
    }
    Ok(())
}

fn test(args: Run, workspace: &Workspace) -> Result<()> {
    let options = TestOptions {
        specs: args.specs.parse(workspace)?,
        alias: args.alias,
        only_explicit: args.explicit,
        externals: args.externals,
        fail_fast: args.fail_fast,
        fail_first: args.fail_first,
        keep_stage: args.keep_stage,
        dirty: args.dirty.is_dirty(workspace)?,
        timeout: args.timeout.map(Duration::from_secs),
        at_once: args.jobs.map(NonZero::get),
    };
    let tested = testing::run(workspace, &options)?;
    for spec in tested.specs.iter().filter(|_| output::verbose()) {
        outln!("{}", tested.log_text(spec)?);
    }
    outln!("{}", tested.summary());
    if args.log_format.is_some() || args.log_file.is_some() {
        tested.write_junit(args.log_file)?;
    }
    tested.check()
}

fn results(args: &Results, workspace: &Workspace) -> Result<()> {
    let queries = workspace.parse_specs(&args.spec)?;
    for suite in testing::named(workspace, &args.name)? {
        let results = suite.results(workspace, &queries)?;
        if results.is_empty() && !queries.is_empty() {
            continue;
        }
        let kind = if args.failed {
            "Failing results"
        } else {
            "Results"
        };
        outln!("==> {kind} for test suite '{}':", suite.name());
        for (spec, status) in results
            .iter()
            .filter(|it| !args.failed || it.1 == TestStatus::Failed)
        {
            outln!("==>   {} {status}", Suite::id_of(spec));
            if args.logs && suite.log_of(spec).exists() {
                output::write_bytes(&fs_err::read(suite.log_of(spec))?);
            }
        }
        outln!(
            "{}",
            testing::summary(results.iter().map(|it| it.1), "spec")
        );
    }
    Ok(())
}
