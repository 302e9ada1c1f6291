//! `spkg bootstrap`.

use std::path::PathBuf;

use spkg_core::{Result, Workspace};

/// Do nothing, for scripts written for Spack; spkg has its solver and other tools built in
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The subcommand of Spack's that the script calls
    action: Action,

    /// What Spack's command takes
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Action {
    Now,
    Status,
    Enable,
    Disable,
    Reset,
    Root,
    List,
    Add,
    Remove,
    Mirror,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let last = args.arguments.last().filter(|word| !word.starts_with('-'));
    match (args.action, last.map(PathBuf::from)) {
        (Action::Root, None) => {
            let root = workspace.context()?.cache.join("bootstrap");
            outln!("{}", root.display());
            return Ok(());
        }
        // The script is about to copy or pack this folder.
        (Action::Mirror, Some(folder)) => fs_err::create_dir_all(folder)?,
        _ => {}
    }
    status!("There is nothing to bootstrap: spkg has its solver built in");
    Ok(())
}
