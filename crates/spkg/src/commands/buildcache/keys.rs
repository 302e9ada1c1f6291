//! `spkg buildcache keys`

use std::io::IsTerminal;

use spkg_core::{Result, Workspace, keys};

use crate::output;

/// List the public keys that caches offer, or trust them
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Mirrors, URLs or folders; by default all binary mirrors
    mirrors: Vec<String>,
    /// Add the keys to the keyring, which holds only trusted ones
    #[arg(short, long, requires = "trust")]
    install: bool,
    /// Trust the keys
    #[arg(short, long)]
    trust: bool,
    /// Replace copies that the keyring has, as spkg always does
    #[arg(short, long)]
    force: bool,
    /// Do not ask about each key
    #[arg(short, long)]
    yes_to_all: bool,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut keys = Vec::new();
    for (mirror, key) in keys::offered(workspace, &args.mirrors)? {
        outln!("{mirror}: {key}");
        keys.push(key);
    }
    if keys.is_empty() {
        status!("No cache offers a key.");
    } else if args.trust {
        // In a script, `--trust` is the only answer there can be.
        let yes = args.yes_to_all || !std::io::stdin().is_terminal();
        for key in &keys {
            output::confirm(
                &format!("Trust {key}, and so install what it has signed?"),
                yes,
            )?;
        }
        keys::trust(workspace, &keys)?;
    }
    Ok(())
}
