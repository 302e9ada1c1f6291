//! `spkg load`.

use spkg_core::{Result, Workspace, load};

use crate::listing::Listing;
use crate::shell::ShellArgs;
use crate::specs::SpecArgs;

/// Add installed packages to this shell's environment
#[derive(Debug, clap::Args)]
#[command(mut_arg("specs", |arg| arg.required_unless_present("list")))]
pub(crate) struct Args {
    #[command(flatten)]
    shell: ShellArgs,

    /// Take the first match if a spec matches several packages
    #[arg(long)]
    first: bool,

    /// Show what is loaded, as `spkg find --loaded` does
    #[arg(long)]
    list: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let queries = args.specs.parse(workspace)?;
    if args.list {
        return Listing::default().print(&load::loaded(workspace, &queries)?, workspace.store()?);
    }
    let changes = load::load(workspace, &queries, args.first)?;
    out!(
        "{}",
        changes.script(args.shell.require("load")?, workspace.variables()?)?
    );
    Ok(())
}
