//! `spkg location`.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use spkg_core::location::{self, Place};
use spkg_core::{Result, Workspace};

use crate::output;
use crate::specs::SpecArgs;

/// Print where a package, its sources, a repository or an environment is
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    place: PlaceArgs,

    /// Take the first match if a spec matches several installed packages
    #[arg(long)]
    first: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
struct PlaceArgs {
    /// The prefix of an installed spec
    #[arg(short, long)]
    install_dir: bool,

    /// The folder of a package's recipe
    #[arg(short, long)]
    package_dir: bool,

    /// A repository, or the first one
    #[arg(short = 'P', long, alias = "packages", value_name = "NAMESPACE")]
    repo: Option<Option<String>>,

    /// The stage of a spec
    #[arg(short, long)]
    stage_dir: bool,

    /// The folder that holds the stages
    #[arg(short = 'S', long)]
    stages: bool,

    /// The unpacked sources of a spec (the default)
    #[arg(short = 'c', long)]
    source_dir: bool,

    /// The folder in which a spec is built
    #[arg(short, long)]
    build_dir: bool,

    /// A named environment, or the active one
    #[arg(short = 'e', long = "env", id = "location_env", value_name = "NAME")]
    environment: Option<Option<String>>,

    /// A view of the active environment, or the active view
    #[arg(short, long, value_name = "NAME")]
    view: Option<Option<String>>,

    /// The folder that `$spack` stands for in configuration
    #[arg(short = 'r', long)]
    spack_root: bool,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    output::write_bytes(locate(args, workspace)?.as_os_str().as_bytes());
    outln!();
    Ok(())
}

pub(super) fn locate(args: Args, workspace: &Workspace) -> Result<PathBuf> {
    let (given, first, spec) = (args.place, args.first, || args.specs.parse_one(workspace));
    let place = match (given.environment, given.view, given.repo) {
        (Some(name), ..) => Place::Environment(name),
        (_, Some(name), _) => Place::View(name),
        (.., Some(namespace)) => Place::Repository(namespace),
        _ if given.spack_root => Place::Root,
        _ if given.stages => Place::Stages,
        _ if given.package_dir => Place::Recipe(spec()?),
        _ if given.install_dir => Place::Prefix {
            query: spec()?,
            first,
        },
        _ if given.stage_dir => Place::Stage(spec()?),
        _ if given.build_dir => Place::Build(spec()?),
        _ => Place::Sources(spec()?),
    };
    location::locate(workspace, place)
}
