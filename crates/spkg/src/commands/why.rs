//! `spkg why`.

use spkg_core::{Result, Workspace, why};
use spkg_solve::{Alternative, Scope, Verdict, Why, some_of};
use spkg_spec::Spec;

use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Say what brings a package into a graph, and why it is not newer or at its defaults
///
/// The graph is that of the specs, or else the active environment's, or else the package's own.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  spkg why zlib-ng hdf5
  spkg why python py-torch
  spkg why python@3.9 py-torch    why it is not that")]
pub(crate) struct Args {
    /// A package or virtual, or a spec of what you expected it to be
    package: String,

    #[command(flatten)]
    specs: SpecArgs,

    #[command(flatten)]
    solve: SolveArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let subject: Spec = args.package.parse()?;
    let specs = args.specs.parse(workspace)?;
    let accounts = why::explain(workspace, &subject, &specs, &args.solve.options())?;
    for (at, account) in accounts.iter().enumerate() {
        if at > 0 {
            outln!("");
        }
        print(account);
    }
    Ok(())
}

fn print(why: &Why) {
    let external = if why.node.is_external() {
        ", an external,"
    } else {
        ""
    };
    outln!("{}{external} is in the graph because", why.node.label());
    for step in &why.path {
        outln!("  {step}");
    }
    if !why.other_dependents.is_empty() {
        outln!(
            "  and it is also needed by {}",
            some_of(&why.other_dependents)
        );
    }
    for Alternative {
        spec,
        title,
        verdict,
    } in &why.alternatives
    {
        let title = title.map(|it| format!(", {it},")).unwrap_or_default();
        outln!(
            "\nIt is not {}{title} because",
            spec.to_string().replacen("@=", "@", 1)
        );
        match verdict {
            Verdict::Impossible(reasons) => reasons.iter().for_each(|it| outln!("  {it}")),
            Verdict::Worse {
                criterion,
                scope,
                best,
                instead,
                changes,
            } => {
                if !changes.is_empty() {
                    outln!("  that graph would {}", some_of(changes));
                }
                let nodes = if *scope == Scope::Reused {
                    " of reused nodes"
                } else {
                    ""
                };
                outln!("  that graph scores {instead}, not {best}, on \"{criterion}\"{nodes}");
            }
            Verdict::Open => {
                outln!("  of a tie or an older lockfile: nothing speaks against it now")
            }
        }
    }
}
