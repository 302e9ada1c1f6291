//! The index that a cache publishes: a Spack database in JSON.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use spkg_spec::{ConcreteSpec, Name, NodeRecord, SpecFileError, link_nodes, reachable};

const VERSION: &str = "8";

#[derive(Serialize, Deserialize)]
struct Document<Installs> {
    database: Database<Installs>,
}

#[derive(Serialize, Deserialize)]
struct Database<Installs> {
    version: String,
    installs: Installs,
}

#[derive(Serialize, Deserialize)]
struct Record<Node> {
    spec: Node,
    #[serde(default)]
    ref_count: usize,
    /// False for a spec that is listed only because another depends on it.
    #[serde(default)]
    in_buildcache: bool,
}

pub(crate) struct Listing {
    /// Every spec, and whether the cache has its archive.
    pub(crate) specs: Vec<(ConcreteSpec, bool)>,
    /// How many were left out.
    pub(super) unreadable: usize,
}

/// One odd record among thousands costs only itself and what depends on it.
pub(crate) fn read(json: &[u8]) -> Result<Listing, SpecFileError> {
    let installs = serde_json::from_slice::<Document<BTreeMap<Name, Record<&RawValue>>>>(json)?
        .database
        .installs;
    let parsed = installs.iter().filter_map(|(hash, record)| {
        Some((hash.clone(), serde_json::from_str(record.spec.get()).ok()?))
    });
    let mut records: Vec<(Name, NodeRecord)> = parsed.collect();
    loop {
        let present: FxHashSet<Name> = records.iter().map(|(hash, _)| hash.clone()).collect();
        records.retain(|(_, record)| {
            record
                .dependencies
                .iter()
                .map(|edge| &edge.hash)
                .chain(&record.build_spec)
                .all(|hash| present.contains(hash))
        });
        if records.len() == present.len() {
            break;
        }
    }
    let is_cached = |hash: &Name| {
        installs
            .get(hash)
            .is_some_and(|record| record.in_buildcache)
    };
    let specs: Vec<_> = link_nodes(records)?
        .into_iter()
        .map(|(hash, spec)| (spec, is_cached(&hash)))
        .collect();
    Ok(Listing {
        unreadable: installs.len() - specs.len(),
        specs,
    })
}

/// The index of a cache that has the archives of `cached`.
pub(crate) fn write(cached: &[ConcreteSpec]) -> serde_json::Result<Vec<u8>> {
    let all = reachable(cached, |spec| {
        let dependencies = spec.dependencies.iter().map(|edge| &edge.spec);
        dependencies.chain(&spec.build_spec)
    });
    let mut references = FxHashMap::<&str, usize>::default();
    for edge in all.iter().flat_map(|spec| &spec.dependencies) {
        *references.entry(edge.spec.dag_hash()).or_default() += 1;
    }
    let nodes = BTreeMap::from_iter(all.into_iter().map(|spec| (spec.dag_hash(), spec)));
    let cached: FxHashSet<_> = cached.iter().map(ConcreteSpec::dag_hash).collect();
    let installs = nodes.into_iter().map(|(hash, spec)| {
        let ref_count = references.get(hash).copied().unwrap_or_default();
        (
            hash,
            Record {
                spec: spec.node_json(),
                ref_count,
                in_buildcache: cached.contains(hash),
            },
        )
    });
    let database = Database {
        version: VERSION.to_owned(),
        installs: installs.collect::<BTreeMap<_, _>>(),
    };
    serde_json::to_vec(&Document { database })
}
