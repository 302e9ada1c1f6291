//! `spkg tags`.

use spkg_core::{Result, Workspace, query};
use spkg_spec::Name;

use crate::output;

/// List the tags of recipes, or the packages that have some tags
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Count only installed packages
    #[arg(short, long)]
    installed: bool,
    /// List the packages of every tag
    #[arg(short, long, conflicts_with = "tags")]
    all: bool,
    /// The tags whose packages to list
    #[arg(value_name = "TAG")]
    tags: Vec<Name>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut tagged = query::tagged(workspace, &args.tags, args.installed)?;
    let print = |names: &[Name], otherwise| {
        output::list(
            names
                .iter()
                .map(Name::as_str)
                .chain(names.is_empty().then_some(otherwise)),
            4,
        );
        outln!();
    };
    if args.tags.is_empty() && !args.all {
        tagged.retain(|_, packages| !packages.is_empty());
        print(&Vec::from_iter(tagged.into_keys()), "None");
        return Ok(());
    }
    for (tag, packages) in tagged {
        if output::is_terminal() {
            outln!("{tag}:");
        }
        print(
            &packages,
            if args.installed {
                "No installed packages"
            } else {
                "None"
            },
        );
    }
    outln!();
    Ok(())
}
