//! `spkg audit`

use spkg_author::audit::{self, Check, Verdict};
use spkg_core::words::counted;
use spkg_core::{Result, Workspace};
use spkg_spec::Name;

use crate::failure::Exit;
use crate::output::{BOLD, ERROR, SUCCESS, paint};

/// Check recipes or configuration for mistakes
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Check the configuration against the recipes
    Configs,
    /// List the checks
    List,
    /// Check recipes; by default all
    Packages {
        /// The packages whose recipes to check
        #[arg(value_name = "PACKAGE")]
        names: Vec<Name>,
    },
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Configs => report(&audit::configuration(workspace)?),
        Action::Packages { names } => report(&audit::packages(workspace, names)?),
        Action::List => {
            for (group, checks) in [("configs", audit::CONFIGS), ("packages", audit::PACKAGES)] {
                outln!("{}:", paint(BOLD, group));
                for Check { name, subject } in checks {
                    outln!("  {name:<16}{subject}");
                }
            }
            Ok(())
        }
    }
}

fn report(verdicts: &[Verdict]) -> Result<()> {
    for Verdict { check, findings } in verdicts {
        let name = check.name;
        match findings.len() {
            0 => outln!("{name}: {}", paint(SUCCESS, "passed")),
            count => outln!("{name}: {} found", paint(ERROR, counted(count, "issue"))),
        }
        for (number, finding) in (1..).zip(findings) {
            outln!("{number}. {finding}");
        }
    }
    match verdicts.iter().all(|verdict| verdict.findings.is_empty()) {
        true => Ok(()),
        false => Err(Exit(1).into()),
    }
}
