//! Turning records into graphs, and back.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use spkg_spec::{ConcreteSpec, Name, NodeRecord};

use super::index::Record;
use super::tree::Tree;
use crate::prefix::Prefix;
use crate::{Result, StoreError};

/// The longest chain of dependencies that is followed. Real ones stay under 100, and a cycle in a
/// damaged database ends here.
const MAX_DEPTH: usize = 250;

/// The specs decoded so far. A hash never changes its meaning, so all snapshots share them.
#[derive(Debug, Default)]
pub(crate) struct Specs(Mutex<FxHashMap<Name, ConcreteSpec>>);

impl Specs {
    /// The spec of a hash that one of `trees` records.
    pub(crate) fn get(&self, hash: &str, trees: &[Arc<Tree>]) -> Result<ConcreteSpec> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spec = Decoder {
            known: &mut known,
            trees,
        }
        .spec(hash, 0)?;
        spec.ok_or_else(|| StoreError::NotInstalled {
            spec: format!("/{hash}"),
        })
    }
}

struct Decoder<'a> {
    known: &'a mut FxHashMap<Name, ConcreteSpec>,
    trees: &'a [Arc<Tree>],
}

impl Decoder<'_> {
    fn spec(&mut self, hash: &str, depth: usize) -> Result<Option<ConcreteSpec>> {
        if let Some(spec) = self.known.get(hash) {
            return Ok(Some(spec.clone()));
        }
        let mut trees = self.trees.iter();
        let found = trees.find_map(|tree| Some((tree, tree.get(hash).transpose()?)));
        let Some((tree, record)) = found else {
            return Ok(None);
        };
        let (hash, record) = (Name::from(hash), &*record?);
        let damaged =
            |problem: &dyn std::fmt::Display| tree.damaged(format!("in record {hash}: {problem}"));
        if depth > MAX_DEPTH {
            return Err(damaged(&format!(
                "its dependencies nest more than {MAX_DEPTH} deep"
            )));
        }
        let NodeRecord {
            mut node,
            dependencies,
            build_spec,
            ..
        } = serde_json::from_str(record.node()).map_err(|error| damaged(&error))?;
        node.dependencies.reserve_exact(dependencies.len());
        for edge in dependencies {
            if let Some(spec) = self.referred(&edge.hash, record, depth)? {
                node.dependencies.push(edge.leading_to(spec));
            }
        }
        if let Some(built) = build_spec {
            node.build_spec = self.referred(&built, record, depth)?;
        }
        let spec = ConcreteSpec::with_hash(node, hash.clone());
        self.known.insert(hash, spec.clone());
        Ok(Some(spec))
    }

    /// A spec that `parent` refers to. An upstream may have dropped its record, but the parent's
    /// prefix still describes it.
    fn referred(
        &mut self,
        hash: &str,
        parent: &Record,
        depth: usize,
    ) -> Result<Option<ConcreteSpec>> {
        let from_prefix = || {
            let whole = Prefix::new(parent.facts.path.as_ref()?).spec().ok()?;
            whole
                .nodes_to_record()
                .into_iter()
                .find(|spec| spec.dag_hash() == hash)
                .cloned()
        };
        Ok(self.spec(hash, depth + 1)?.or_else(from_prefix))
    }
}

pub(crate) fn encode(spec: &ConcreteSpec) -> std::io::Result<String> {
    Ok(serde_json::to_string(&spec.node_json())?)
}

pub(crate) fn external_prefix(spec: &ConcreteSpec) -> Option<PathBuf> {
    spec.external.as_ref()?.path.clone()
}

/// The hashes that a record refers to, read without decoding the rest.
#[derive(Default)]
pub(crate) struct Links {
    /// Each once.
    pub(crate) dependencies: Vec<Name>,
    pub(crate) build_spec: Option<Name>,
}

impl Links {
    pub(crate) fn of(record: &Record) -> Self {
        #[derive(Deserialize)]
        struct Link {
            hash: Name,
        }
        #[derive(Deserialize)]
        struct Node {
            #[serde(default)]
            dependencies: Vec<Link>,
            build_spec: Option<Link>,
        }
        let Ok(node) = serde_json::from_str::<Node>(record.node()) else {
            return Self::default();
        };
        let mut dependencies: Vec<Name> = node.dependencies.into_iter().map(|l| l.hash).collect();
        dependencies.sort_unstable();
        dependencies.dedup();
        Self {
            dependencies,
            build_spec: node.build_spec.map(|link| link.hash),
        }
    }
}
