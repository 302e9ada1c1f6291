//! `spkg buildcache update-index`

use std::collections::HashSet;

use spkg_cache::{Indexed, Mirror, Publisher};
use spkg_core::words::counted;
use spkg_core::workspace::Direction;
use spkg_core::{Result, Workspace, ensure};
use spkg_spec::ConcreteSpec;

/// List a cache's specs in its index, so that solves can reuse them
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A mirror, URL or folder
    mirror: String,
    /// The environments whose specs the view lists; by default the active one
    #[arg(requires = "name")]
    sources: Vec<String>,
    /// Write a view: an index, under this name, of only some environments' specs
    #[arg(short, long, value_name = "VIEW")]
    name: Option<String>,
    /// Also update the list of keys
    #[arg(short, long)]
    keys: bool,
    /// Replace a view that exists, as spkg always does
    #[arg(short, long)]
    force: bool,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let listed = args
        .name
        .is_some()
        .then(|| locked_specs(&args.sources, workspace))
        .transpose()?;
    ensure!(
        args.name
            .as_ref()
            .is_none_or(|name| spkg_store::stays_below(name.as_ref())),
        "a view's name cannot leave the cache"
    );
    let mirror = Mirror {
        view: args.name,
        ..workspace.named_cache(&args.mirror, Direction::Push)?
    };
    if let Some(folder) = spkg_fetch::address::local_path(&mirror.url) {
        ensure!(folder.is_dir(), "there is no cache at {}", folder.display());
    }
    let publisher = Publisher::new(mirror, None)?;
    report(
        publisher
            .update_index(&|spec| listed.as_ref().is_none_or(|listed| listed.contains(spec)))?,
    );
    if args.keys {
        publisher.update_key_index()?;
    }
    Ok(())
}

pub(super) fn report(indexed: Indexed) {
    for error in indexed.skipped {
        warning!("left out of the index: {error}");
    }
    status!("The index lists {}", counted(indexed.specs, "spec"));
}

fn locked_specs(environments: &[String], workspace: &Workspace) -> Result<HashSet<ConcreteSpec>> {
    let mut specs = HashSet::new();
    if environments.is_empty() {
        let active = workspace.require_environment("buildcache update-index --name")?;
        specs.extend(active.lockfile()?.specs().into_iter().cloned());
    }
    for name in environments {
        let environment = workspace.open_environment(workspace.find_environment(name)?)?;
        specs.extend(environment.lockfile()?.specs().into_iter().cloned());
    }
    Ok(specs)
}
