//! `spkg module`.

mod names;
mod refresh;

use spkg_core::{Result, Workspace};
use spkg_modules::{Kind, ModuleSet};

pub(super) use self::names::LoadsArgs;
use crate::specs::SpecArgs;

/// Write, find and remove module files
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    kind: Tree,
}

#[derive(Debug, clap::Subcommand)]
enum Tree {
    /// A hierarchy of Lua files, for Lmod
    Lmod(TreeArgs),
    /// A flat tree of Tcl files, for Environment Modules or Lmod
    Tcl(TreeArgs),
}

#[derive(Debug, clap::Args)]
struct TreeArgs {
    /// The module set of `modules.yaml`
    #[arg(
        short,
        long,
        global = true,
        default_value = "default",
        value_name = "SET"
    )]
    name: String,

    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Refresh(refresh::Refresh),
    Find(names::Find),
    Loads(names::Loads),
    Rm(refresh::Remove),
    /// Make a package's module the default of its folder
    Setdefault(SpecArgs),
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let (kind, args) = match args.kind {
        Tree::Lmod(args) => (Kind::Lmod, args),
        Tree::Tcl(args) => (Kind::Tcl, args),
    };
    let set = ModuleSet::read(workspace.config()?, &args.name, kind)?;
    match args.action {
        Action::Refresh(args) => refresh::refresh(&args, &set, workspace),
        Action::Find(args) => names::find(&args, &set, workspace),
        Action::Loads(args) => names::loads(&args, &set, workspace),
        Action::Rm(args) => refresh::remove(&args, &set, workspace),
        Action::Setdefault(specs) => refresh::set_default(&specs, &set, workspace),
    }
}
