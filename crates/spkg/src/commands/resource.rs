//! `spkg resource`.

use spkg_core::{Result, Workspace, ensure, query};
use spkg_recipe::PatchLocation;

/// Show the patches that recipes declare, by checksum
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List every patch
    List {
        /// Print only the checksums
        #[arg(long)]
        only_hashes: bool,
    },
    /// Show the patch whose checksum starts with HASH
    Show {
        /// The patch's SHA-256 checksum, or its first characters
        hash: String,
    },
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let (start, only_hashes) = match args.action {
        Action::List { only_hashes } => (String::new(), only_hashes),
        Action::Show { hash } => (hash, false),
    };
    let patches = query::patches(workspace.recipes()?, &start);
    let count = patches.len();
    ensure!(
        start.is_empty() || count == 1,
        "`{start}` matches {count} patches"
    );
    for (checksum, uses) in patches {
        outln!("{checksum}");
        for (package, used) in uses.into_iter().filter(|_| !only_hashes) {
            match used.location {
                PatchLocation::File(path) => outln!("    path:       {}", path.display()),
                PatchLocation::Url { url, .. } => outln!("    url:        {url}"),
            }
            outln!("    applies to: {package}");
            if used.owner != package {
                outln!("    patched by: {}", used.owner);
            }
        }
    }
    Ok(())
}
