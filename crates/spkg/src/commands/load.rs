//! `spkg load`.

use spkg_core::installed::{Selector, specs_of};
use spkg_core::{Result, Workspace};
use spkg_modules::run::LOADED_HASHES;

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
    let (selector, queries) = (Selector::new(workspace)?, args.specs.parse(workspace)?);
    let loaded = loaded_hashes(workspace)?;
    if args.list {
        let mut specs = specs_of(selector.any(&queries)?);
        specs.retain(|spec| loaded.contains(&spec.dag_hash()));
        return Listing::default().print(&specs, workspace.store()?);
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
        let own = workspace.run_environment(&specs[position..=position], None)?;
        if loaded.contains(&spec.dag_hash()) {
            changes.extend(own.reversed());
            changes.remove_path(LOADED_HASHES, spec.dag_hash());
        }
        changes.extend(own);
        changes.prepend_path(LOADED_HASHES, spec.dag_hash());
    }
    out!("{}", changes.script(shell, workspace.variables()?)?);
    Ok(())
}

/// The hashes that are loaded in the shell that started us, the latest first.
pub(super) fn loaded_hashes(workspace: &Workspace) -> Result<Vec<&str>> {
    let list = workspace
        .context()?
        .variable(LOADED_HASHES)
        .unwrap_or_default();
    Ok(list.split(':').filter(|hash| !hash.is_empty()).collect())
}
