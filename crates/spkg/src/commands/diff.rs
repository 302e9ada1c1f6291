//! `spkg diff`.

use std::collections::BTreeSet;

use anstyle::AnsiColor;
use clap::builder::PossibleValuesParser;
use spkg_core::concretize::concretize_specs;
use spkg_core::environments::{lockfile_named, names_lockfile};
use spkg_core::installed::Selector;
use spkg_core::{Error, Result, Workspace};
use spkg_spec::{ConcreteSpec, Difference, Fact, Spec};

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
        let (from, to) = (
            lockfile_named(workspace, from)?,
            lockfile_named(workspace, to)?,
        );
        crate::changes::print_all(&to.changes_since(&from), args.json);
        return Ok(());
    }
    let [first, second] = &args.specs.parse(workspace)?[..] else {
        return Err(Error::usage("this command takes exactly two specs"));
    };
    let (first, second) = (
        find(first, &args, workspace)?,
        find(second, &args, workspace)?,
    );
    let mut difference = Difference::between(&first, &second, &args.ignore);
    let is_shown = |kind| args.attribute.iter().any(|shown| shown == kind);
    if !args.attribute.is_empty() && !is_shown(ALL) {
        difference.retain_kinds(is_shown);
    }
    if args.json {
        let report = serde_json::json!({
            "intersect": difference.common,
            "a_not_b": difference.only_first,
            "b_not_a": difference.only_second,
            "a_name": first.to_string(),
            "b_name": second.to_string(),
        });
        outln!("{report}");
    } else {
        print(&first, &second, &difference);
    }
    Ok(())
}

fn find(spec: &Spec, args: &Args, workspace: &Workspace) -> Result<ConcreteSpec> {
    // A hash needs no solve, and may name what is only locked or in a file.
    if args.concretize || spec.hash.is_some() {
        return Ok(
            concretize_specs(workspace, std::slice::from_ref(spec), &args.solve.options())?
                .remove(0),
        );
    }
    Ok(Selector::new(workspace)?
        .one_or_first(spec, args.first)?
        .spec)
}

fn print(first: &ConcreteSpec, second: &ConcreteSpec, difference: &Difference) {
    let (red, green) = (AnsiColor::Red.on_default(), AnsiColor::Green.on_default());
    outln!("{}", paint(red, format_args!("--- {first}")));
    outln!("{}", paint(green, format_args!("+++ {second}")));
    let removed = difference.only_first.iter().map(|fact| (fact, '-', red));
    let added = difference.only_second.iter().map(|fact| (fact, '+', green));
    let mut lines: Vec<_> = removed.chain(added).collect();
    if lines.is_empty() {
        outln!("No differences");
    }
    // The sort is stable, so each old value comes just before its new one.
    lines.sort_by_key(|&(fact, ..)| subject(fact));
    let mut headed = BTreeSet::new();
    for ((kind, text), sign, style) in lines {
        if headed.insert(kind) {
            outln!("{}", paint(ACCENT, format_args!("@@ {kind} @@")));
        }
        outln!("{}", paint(style, format_args!("{sign}  {text}")));
    }
}

/// A fact without its last word, which is its value.
fn subject((kind, text): &Fact) -> (&str, &str) {
    (kind, text.rsplit_once(' ').map_or(text, |(start, _)| start))
}
