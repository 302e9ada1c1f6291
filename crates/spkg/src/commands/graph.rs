//! `spkg graph`.

use spkg_core::graph::{self, Form};
use spkg_core::{Result, Workspace};
use spkg_spec::DepTypes;

use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Draw the dependencies of specs, as text or for Graphviz
///
/// The specs are concretized first. In an environment they are looked up in its lockfile, and no
/// spec stands for its roots.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Draw with text (the default): a package depends on each lane that has a `+` in its row
    #[arg(short, long, conflicts_with_all = ["dot", "possible"])]
    ascii: bool,

    /// Print the DOT language of Graphviz
    #[arg(short, long)]
    dot: bool,

    /// Do not concretize: print DOT with every dependency that the recipes allow
    #[arg(short = 's', long = "static")]
    possible: bool,

    /// In DOT, colour each edge by its type, and what is needed only to build
    #[arg(short, long, requires = "dot", conflicts_with = "possible")]
    color: bool,

    /// Look the specs up among those installed; no spec stands for all
    #[arg(short, long)]
    installed: bool,

    /// Follow only these types of dependency, such as `link,run`
    #[arg(long, default_value = "all", value_name = "TYPES")]
    deptype: DepTypes,

    #[command(flatten)]
    specs: SpecArgs,

    #[command(flatten)]
    solve: SolveArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let options = graph::Options {
        queries: args.specs.parse(workspace)?,
        installed: args.installed,
        types: args.deptype,
        form: match (args.possible, args.dot) {
            (true, _) => Form::Possible,
            (_, true) => Form::Dot { color: args.color },
            _ => Form::Lanes,
        },
        solve: args.solve.options(),
    };
    out!("{}", graph::draw(workspace, &options)?);
    Ok(())
}
