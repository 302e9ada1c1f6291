//! `spkg url`.

use spkg_core::{Result, Workspace};

/// Show what spkg reads from the address of a release
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Print the name and the version in an address
    Parse {
        url: String,
        /// Also list the releases on the project's pages
        #[arg(short, long)]
        spider: bool,
    },
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let Action::Parse { url, spider } = args.action;
    let (name, version) = spkg_author::create::name_and_version(&url, workspace)?;
    outln!("    name:    {name}\n    version: {version}");
    if spider {
        let found = spkg_author::releases::like(&url, workspace)?;
        found
            .iter()
            .for_each(|(version, url)| outln!("{version}  {url}"));
    }
    Ok(())
}
