//! `spkg develop`.

use spkg_core::develop::{self, DevelopOptions, Fetch};
use spkg_core::{Result, Workspace};
use spkg_host::Confirmed;

use crate::output;
use crate::specs::SpecArgs;

/// Build packages of the environment from a working copy
///
/// With no spec, get the working copies that the manifest names and that are missing.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The working copy; a relative path starts at the environment [default: the package's name]
    #[arg(short, long, requires = "specs", conflicts_with = "recursive")]
    path: Option<String>,

    /// The folder to build in
    #[arg(
        short,
        long,
        requires = "specs",
        conflicts_with = "recursive",
        value_name = "DIR"
    )]
    build_directory: Option<String>,

    /// Fetch the source if the working copy is missing, which is the default
    #[arg(long, overrides_with = "no_clone")]
    clone: bool,

    /// Fail if the working copy is missing
    #[arg(long)]
    no_clone: bool,

    /// Replace the working copy by a fresh one
    #[arg(short, long, conflicts_with = "no_clone")]
    force: bool,

    /// Do not ask before replacing the working copies of packages that are not named
    #[arg(short, long)]
    yes_to_all: bool,

    /// Develop the locked packages that depend on these, too
    #[arg(short, long, requires = "specs")]
    recursive: bool,

    /// Leave the lockfile for the next `concretize` or `install` to bring up to date
    #[arg(long)]
    no_modify_concrete_specs: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let options = DevelopOptions {
        specs: args.specs.parse(workspace)?,
        path: args.path,
        build_directory: args.build_directory,
        fetch: match (args.force, args.no_clone) {
            (true, _) => Fetch::Always,
            (_, true) => Fetch::Never,
            _ => Fetch::IfMissing,
        },
        recursive: args.recursive,
        keep_lockfile: args.no_modify_concrete_specs,
    };
    let plan = develop::plan(workspace, &options)?;
    let losses = plan.unnamed_losses();
    if losses.is_empty() || args.yes_to_all {
        return plan.apply(Confirmed::ByOption);
    }
    status!("These folders will be replaced, with any changes in them:");
    losses.iter().for_each(|it| errln!("  {}", it.display()));
    output::confirm("Go on?", false)?;
    plan.apply(Confirmed::ByAnswer)
}
