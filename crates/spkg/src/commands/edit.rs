//! `spkg edit`

use spkg_author::editing::Subject;
use spkg_core::{Result, Workspace};

use crate::editing::RepositoryArgs;
use crate::editor;

/// Open recipes in your editor; without any, the folder that holds them
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Packages, or with `-b` build systems; `namespace.name` picks the repository
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Edit build systems
    #[arg(short, long)]
    build_system: bool,
    #[command(flatten)]
    repository: RepositoryArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let subject = if args.build_system {
        Subject::BuildSystem
    } else {
        Subject::Recipe
    };
    let choice = args.repository.choice();
    let locate = |name: &String| choice.locate(workspace, subject, name);
    let mut paths: Vec<_> = args.names.iter().map(locate).collect::<Result<_>>()?;
    if paths.is_empty() {
        paths.push(choice.folder_of(workspace, subject)?);
    }
    paths.iter().try_for_each(|path| editor::open(path))
}
