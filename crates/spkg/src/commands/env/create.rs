//! `spkg env create`.

use std::path::PathBuf;

use spkg_core::environments::{CreateOptions, create};
use spkg_core::{Result, Workspace};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Its name, or a folder if it has a slash
    #[arg(value_name = "ENV")]
    name: String,

    /// A manifest, lockfile or environment to start from
    envfile: Option<String>,

    /// Take ENV as a folder
    #[arg(short, long)]
    dir: bool,

    /// Leave the relative paths of ENVFILE as they are
    #[arg(long)]
    keep_relative: bool,

    /// Keep no view
    #[arg(long, conflicts_with = "with_view")]
    without_view: bool,

    /// Keep the view in this folder
    #[arg(long, value_name = "DIR")]
    with_view: Option<PathBuf>,

    /// Include the concrete specs of this environment
    #[arg(long, value_name = "ENV")]
    include_concrete: Vec<String>,
}

pub(super) fn run(args: &Args, workspace: &Workspace) -> Result<()> {
    let options = CreateOptions {
        source: args.envfile.clone(),
        keep_relative: args.keep_relative,
        without_view: args.without_view,
        view: args.with_view.clone(),
        included: args.include_concrete.clone(),
    };
    create(workspace, &args.name, args.dir, &options)?;
    status!(
        "Activate it with: {} env activate {}",
        crate::checkout::name(),
        spkg_shell::Shell::Sh.quote(&args.name)
    );
    Ok(())
}
