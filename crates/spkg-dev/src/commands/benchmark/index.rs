//! A large binary cache, as a project has that rebuilds its software whenever the recipes change.
//!
//! It is a stand-in with an index and no archives, which a solve never opens. Solved specs are
//! repeated under other package hashes, and every one of them can be used on this machine.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use spkg_cache::{Mirror, Publisher};
use spkg_spec::ConcreteSpec;

const REBUILDS: usize = 10;

/// Writes a cache at `root` whose index lists at least `size` specs.
pub(super) fn write(root: &Path, size: usize, spkg: impl Fn() -> Command + Sync) -> Result<()> {
    let solved = super::store::solve(size.div_ceil(REBUILDS), spkg)?;
    let mut specs = Vec::new();
    for rebuild in 0..REBUILDS {
        // Each spec comes after its dependencies.
        let mut copies = HashMap::<&ConcreteSpec, ConcreteSpec>::new();
        for spec in &solved {
            let mut node = spec.node().clone();
            for edge in &mut node.dependencies {
                edge.spec = copies[&edge.spec].clone();
            }
            if !spec.is_external() {
                node.package_hash = node
                    .package_hash
                    .map(|hash| format!("{rebuild}{hash}").into());
            }
            let copy = ConcreteSpec::new(node);
            specs.push(copy.clone());
            copies.insert(spec, copy);
        }
    }
    let mirror = Mirror {
        url: spkg_fetch::address::file_url(root),
        ..Mirror::default()
    };
    let cache = spkg_cache::Cache::open(mirror, spkg_fetch::Network::default());
    Ok(Publisher::new(cache, None)?.write_index(&specs)?)
}
