//! `spkg diff`.

use anstyle::AnsiColor;
use clap::builder::PossibleValuesParser;
use spkg_core::diff::{self, Comparison, Side};
use spkg_core::environments::{lockfiles_to_compare, names_lockfile};
use spkg_core::{Error, Result, Workspace};
use spkg_spec::Difference;

use crate::output::{ACCENT, paint};
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Compare two installed specs, hashes or spec files, with all their dependencies
///
/// Given two lockfiles, or the numbers of two generations, it compares those as `env diff` does.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print JSON, with what the two have in common too
    #[arg(long)]
    json: bool,

    /// Take the first match if a spec matches several installed packages
    #[arg(long)]
    first: bool,

    /// Concretize each spec instead of looking among those installed
    #[arg(short, long, conflicts_with = "first")]
    concretize: bool,

    /// Show only this kind of fact; may be repeated
    #[arg(
        short,
        long,
        value_name = "KIND",
        value_parser = PossibleValuesParser::new(Difference::KINDS.into_iter().chain([ALL]))
    )]
    attribute: Vec<String>,

    /// Leave out this dependency, and all that only it needs; may be repeated
    #[arg(long, value_name = "PACKAGE")]
    ignore: Vec<String>,

    #[command(flatten)]
    specs: SpecArgs,

    #[command(flatten)]
    solve: SolveArgs,
}

const ALL: &str = "all";

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if let [from, to] = &args.specs.specs[..]
        && names_lockfile(from)
        && names_lockfile(to)
    {
        let (from, to) = lockfiles_to_compare(workspace, Some(from), Some(to))?;
        crate::changes::print_all(&to.changes_since(&from), args.json);
        return Ok(());
    }
    let [first, second] = &args.specs.parse(workspace)?[..] else {
        return Err(Error::usage("this command takes exactly two specs"));
    };
    let shows_all = args.attribute.iter().any(|kind| kind == ALL);
    let options = diff::Options {
        first_match: args.first,
        concretize: args.concretize,
        kinds: if shows_all { vec![] } else { args.attribute },
        ignored: args.ignore,
        solve: args.solve.options(),
    };
    let comparison = diff::compare(workspace, first, second, &options)?;
    match args.json {
        true => outln!("{}", comparison.to_json()),
        false => print(&comparison),
    }
    Ok(())
}

fn print(comparison: &Comparison) {
    let (red, green) = (AnsiColor::Red.on_default(), AnsiColor::Green.on_default());
    outln!("{}", paint(red, format!("--- {}", comparison.first)));
    outln!("{}", paint(green, format!("+++ {}", comparison.second)));
    let facts = comparison.differing_facts();
    if facts.is_empty() {
        outln!("No differences");
    }
    let mut headed = None;
    for (side, (kind, text)) in facts {
        if headed.replace(kind) != Some(kind) {
            outln!("{}", paint(ACCENT, format_args!("@@ {kind} @@")));
        }
        match side {
            Side::First => outln!("{}", paint(red, format_args!("-  {text}"))),
            Side::Second => outln!("{}", paint(green, format_args!("+  {text}"))),
        }
    }
}
