//! `spkg buildcache check`

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use spkg_core::words::{brief, counted};
use spkg_core::workspace::Direction;
use spkg_core::{Error, Result, Workspace, caches};
use spkg_host::secrets::redact;

use crate::specs::SpecArgs;

/// Fail if a cache lacks one of the specs; without specs, those of the whole environment
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Ask this mirror, URL or folder in place of all binary mirrors
    #[arg(short, long, value_name = "MIRROR")]
    mirror_url: Option<String>,
    /// Write what each cache lacks to this file, as JSON
    #[arg(short, long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Ask only the mirrors of this scope
    #[arg(long)]
    scope: Option<String>,
    #[command(flatten)]
    specs: SpecArgs,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut mirrors = workspace.binary_mirrors()?;
    if let Some(given) = &args.mirror_url {
        mirrors = vec![workspace.named_cache(given, Direction::Fetch)?];
    } else if let Some(scope) = &args.scope {
        let own = workspace.config()?.only(scope)?.mirrors()?;
        mirrors.retain(|mirror| own.iter().any(|it| it.name == mirror.name));
    }
    if mirrors.is_empty() {
        status!("There is no binary mirror to ask.");
    }
    let mut report = Map::new();
    for caches::Lacking { mirror, specs } in
        caches::lacking(workspace, mirrors, &args.specs.parse(workspace)?)?
    {
        outln!("`{}` lacks:\n{}", mirror.name, brief(&specs));
        let specs = specs
            .iter()
            .map(|it| json!({"short_spec": it.label(), "hash": it.dag_hash()}));
        let (url, specs) = (redact(&mirror.url), Value::from_iter(specs));
        let entry = json!({"mirrorName": mirror.name, "mirrorUrl": url, "rebuildSpecs": specs});
        report.insert(url, entry);
    }
    if let Some(file) = &args.output_file {
        spkg_host::write_atomic(file, serde_json::to_vec(&report)?)?;
    }
    match report.len() {
        0 => Ok(()),
        count => Err(Error::refused(format!(
            "specs are missing from {}",
            counted(count, "cache")
        ))),
    }
}
