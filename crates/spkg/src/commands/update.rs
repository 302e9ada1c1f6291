//! `spkg update`.

use spkg_console::install::carry_out_step;
use spkg_core::install::{self, InstallOptions};
use spkg_core::rewiring::{Decision, Fate, update_by_splicing};
use spkg_core::update::{HeldBack, UpdateOptions, update};
use spkg_core::{Result, Workspace};
use spkg_env::Change;
use spkg_spec::Name;

use crate::output::{DIM, SUCCESS, WARNING, paint};
use crate::solving::TestArg;

/// Move locked packages to what would be chosen now, and print the difference
///
/// What depends on them gets a new hash, but keeps its version, variants and compiler. Their own
/// dependencies change only if they must. Other roots stay as they are.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Packages or virtuals; with none, everything
    #[arg(value_name = "PACKAGE")]
    packages: Vec<Name>,

    /// Print the difference, and leave the lockfile alone
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Install now, and copy their dependents in place of rebuilding those whose symbols still match
    #[arg(long, requires = "packages")]
    splice: bool,

    /// Allow deprecated versions
    #[arg(long)]
    deprecated: bool,

    /// Include the test dependencies of the roots, or of all packages
    #[arg(long, value_enum)]
    test: Option<TestArg>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let options = UpdateOptions {
        packages: args.packages,
        dry_run: args.dry_run,
        deprecated: args.deprecated,
        tests: args.test.map(Into::into),
    };
    if args.splice {
        return splice(&options, workspace);
    }
    let updated = update(workspace, &options)?;
    let changes = updated.changes();
    changes.iter().for_each(crate::changes::print);
    print_held_back(&updated.held_back);
    match changes.is_empty() {
        true => status!("Nothing to update"),
        false if args.dry_run => status!("This was a dry run, so the lockfile is as it was"),
        false => status!("Updated the lockfile; `spkg install` builds what is new"),
    }
    Ok(())
}

fn print_held_back(held_back: &[HeldBack]) {
    for HeldBack { locked, best } in held_back {
        status!(
            "{} is at {}, not {best}: the manifest, the configuration or another locked package holds it back",
            locked.name,
            locked.version
        );
    }
}

fn splice(options: &UpdateOptions, workspace: &Workspace) -> Result<()> {
    let mut installing = InstallOptions::as_configured(workspace)?;
    installing.solve.deprecated = options.deprecated;
    let spliced = update_by_splicing(workspace, options, &installing, carry_out_step)?;
    spliced.decisions.iter().for_each(print_decision);
    print_held_back(&spliced.held_back);
    if spliced.decisions.is_empty() {
        status!("Nothing to update");
    } else if options.dry_run {
        status!("This was a dry run, so nothing was built and the lockfile is as it was");
    } else {
        carry_out_step(install::plan(workspace, &installing)?)?;
    }
    Ok(())
}

fn print_decision(Decision { old, new, fate }: &Decision) {
    let (style, verb, reason) = match (fate, old) {
        (Fate::Changed, None) => return crate::changes::print(&Change::Added(new)),
        (Fate::Changed, Some(old)) => return crate::changes::print(&Change::Updated(old, new)),
        (Fate::Rewired, _) => (SUCCESS, "rewire", String::new()),
        (Fate::Unproved, _) => (DIM, "check", " (once what it needs is built)".to_owned()),
        (Fate::Rebuilt(reason), _) => (WARNING, "rebuild", format!(" ({reason})")),
    };
    let verb = paint(style, verb);
    outln!("{verb:7}  {}@{}{reason}", new.name, new.version);
}
