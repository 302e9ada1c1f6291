//! `spkg why`.

use spkg_core::{Result, Workspace, why};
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
    let texts: Vec<_> = accounts.iter().map(why::in_words).collect();
    outln!("{}", texts.join("\n\n"));
    Ok(())
}
