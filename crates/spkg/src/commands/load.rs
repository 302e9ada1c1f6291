//! `spkg load`.

use anyhow::Result;
use spkg_modules::run::LOADED_HASHES;

use crate::installed::{Selector, specs_of};
use crate::listing::Listing;
use crate::session::{Session, SpecArgs};
use crate::shell::ShellArgs;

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

pub(crate) fn run(args: Args, session: &Session) -> Result<()> {
    let (selector, queries) = (Selector::new(session)?, args.specs.parse(session)?);
    let loaded = loaded_hashes(session)?;
    if args.list {
        let mut specs = specs_of(selector.any(&queries)?);
        specs.retain(|spec| loaded.contains(&spec.dag_hash()));
        return Listing::default().print(&specs, session.store()?);
    }
    let mut specs = Vec::new();
    for query in &queries {
        specs.push(selector.one_or_first(query, args.first)?.spec);
    }
    let shell = args.shell.require("load")?;
    // Each spec is loaded on its own and once, so that unloading it takes away just its share.
    let mut changes = spkg_shell::Changes::new();
    for (position, spec) in specs
        .iter()
        .enumerate()
        .filter(|(at, spec)| !specs[..*at].contains(spec))
    {
        let own = session.run_environment(&specs[position..=position], None)?;
        if loaded.contains(&spec.dag_hash()) {
            changes.extend(own.reversed());
            changes.remove_path(LOADED_HASHES, spec.dag_hash());
        }
        changes.extend(own);
        changes.prepend_path(LOADED_HASHES, spec.dag_hash());
    }
    out!("{}", changes.script(shell, session.variables()?)?);
    Ok(())
}

/// The hashes that are loaded in the shell that started us, the latest first.
pub(super) fn loaded_hashes(session: &Session) -> Result<Vec<&str>> {
    let list = session
        .context()?
        .variable(LOADED_HASHES)
        .unwrap_or_default();
    Ok(list.split(':').filter(|hash| !hash.is_empty()).collect())
}
