//! Joins the nodes of a file into graphs.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{ConcreteSpec, Dependency, DependencyRecord, NodeRecord, SPECFILE_VERSION};
use crate::Name;

/// The longest chain of dependencies that a file may hold, so that no walk runs out of stack.
const MAX_DEPTH: usize = 1000;

/// A file of specs that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SpecFileError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("`{parent}` depends on `{dependency}`, which is not recorded")]
    MissingNode { parent: String, dependency: String },
    #[error("`{0}` depends on itself")]
    Cycle(String),
    #[error("the dependencies of `{0}` nest more than {MAX_DEPTH} deep")]
    TooDeep(String),
    #[error("the file holds no spec")]
    Empty,
    #[error("spec format {0} is newer than the {SPECFILE_VERSION} that spkg reads")]
    TooNew(u32),
}

/// Joins records, each under the key by which the others refer to it, and keeps their order.
///
/// A spec keeps the hash in its record. If there is none, its key is its hash.
pub fn link_nodes<K: Into<Name>>(
    records: impl IntoIterator<Item = (K, NodeRecord)>,
) -> Result<IndexMap<Name, ConcreteSpec>, SpecFileError> {
    link_nodes_with(records, |_| None)
}

/// As [`link_nodes`]; `elsewhere` gives the spec of a hash that is not among the records.
pub fn link_nodes_with<K: Into<Name>>(
    records: impl IntoIterator<Item = (K, NodeRecord)>,
    elsewhere: impl FnMut(&str) -> Option<ConcreteSpec>,
) -> Result<IndexMap<Name, ConcreteSpec>, SpecFileError> {
    let (keys, pending): (Vec<Name>, Vec<Option<NodeRecord>>) = records
        .into_iter()
        .map(|(key, record)| (key.into(), Some(record)))
        .unzip();
    let mut positions: FxHashMap<Name, usize> = keys.iter().cloned().zip(0..).collect();
    for (at, record) in pending.iter().flatten().enumerate() {
        for hash in record.hash.iter().chain(&record.old_hashes) {
            positions.entry(hash.clone()).or_insert(at);
        }
    }
    let linked = vec![None; keys.len()];
    let mut linker = Linker {
        keys: &keys,
        positions,
        pending,
        linked,
        elsewhere,
    };
    for at in 0..keys.len() {
        linker.link(at)?;
    }
    let specs = linker.linked.into_iter().flatten().map(|(spec, _)| spec);
    Ok(keys.into_iter().zip(specs).collect())
}

/// A spec, and the length of the longest chain of dependencies below it.
type Linked = (ConcreteSpec, usize);

struct Linker<'a, F> {
    keys: &'a [Name],
    positions: FxHashMap<Name, usize>,
    /// A record that is neither pending nor linked is waiting for its dependencies.
    pending: Vec<Option<NodeRecord>>,
    linked: Vec<Option<Linked>>,
    elsewhere: F,
}

impl<F: FnMut(&str) -> Option<ConcreteSpec>> Linker<'_, F> {
    /// Links a record after all that it refers to.
    fn link(&mut self, start: usize) -> Result<(), SpecFileError> {
        let mut waiting =
            Vec::from_iter(self.pending[start].take().map(|record| (start, record, 0)));
        while let Some((at, record, mut checked)) = waiting.pop() {
            let references = record
                .dependencies
                .iter()
                .map(|edge| &edge.hash)
                .chain(&record.build_spec);
            let unlinked = references.skip(checked).find_map(|hash| {
                checked += 1;
                self.positions
                    .get(hash)
                    .copied()
                    .filter(|child| self.linked[*child].is_none())
            });
            let Some(child) = unlinked else {
                self.linked[at] = Some(self.seal(&self.keys[at], record)?);
                continue;
            };
            let cycle = || SpecFileError::Cycle(format!("{}/{}", record.node.name, self.keys[at]));
            let child_record = self.pending[child].take().ok_or_else(cycle)?;
            waiting.extend([(at, record, checked), (child, child_record, 0)]);
        }
        Ok(())
    }

    fn seal(&mut self, key: &Name, record: NodeRecord) -> Result<Linked, SpecFileError> {
        let mut node = record.node;
        let mut height = 0;
        let mut resolve = |name: &str, hash: &str| {
            let here = self
                .positions
                .get(hash)
                .and_then(|at| self.linked[*at].clone());
            let found = here.or_else(|| Some(((self.elsewhere)(hash)?, 0)));
            let (spec, below) = found.ok_or_else(|| SpecFileError::MissingNode {
                parent: format!("{}/{key}", node.name),
                dependency: format!("{name}/{hash}"),
            })?;
            height = height.max(below + 1);
            Ok::<_, SpecFileError>(spec)
        };
        node.dependencies.reserve_exact(record.dependencies.len());
        for edge in record.dependencies {
            let spec = resolve(&edge.name, &edge.hash)?;
            node.dependencies.push(edge.leading_to(spec));
        }
        node.build_spec = record
            .build_spec
            .map(|hash| resolve(&node.name, &hash))
            .transpose()?;
        if height > MAX_DEPTH {
            return Err(SpecFileError::TooDeep(format!("{}/{key}", node.name)));
        }
        Ok((
            ConcreteSpec::with_hash(node, record.hash.unwrap_or_else(|| key.clone())),
            height,
        ))
    }
}

#[derive(Deserialize)]
struct SpecFile {
    spec: Graph,
}

/// The oldest format is a bare list of nodes.
struct Graph(Vec<NodeRecord>);

impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> serde::de::Visitor<'de> for Graph {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the nodes of a spec")
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, nodes: A) -> Result<Self, A::Error> {
        Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(nodes)).map(Self)
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        struct Meta {
            version: u32,
        }
        while let Some(key) = map.next_key::<Name>()? {
            match key.as_str() {
                "nodes" => self.0 = map.next_value()?,
                "_meta" => {
                    let Meta { version } = map.next_value()?;
                    if version > SPECFILE_VERSION {
                        return Err(A::Error::custom(SpecFileError::TooNew(version)));
                    }
                }
                _ => drop(map.next_value::<serde::de::IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}

impl Graph {
    fn into_root(self) -> Result<ConcreteSpec, SpecFileError> {
        // Only a root can lack a hash, since nothing refers to it.
        let lacks_hash = self.0.first().is_some_and(|root| root.hash.is_none());
        let keyed = self
            .0
            .into_iter()
            .map(|record| (record.hash.clone().unwrap_or_default(), record));
        let root = link_nodes(keyed)?
            .into_values()
            .next()
            .ok_or(SpecFileError::Empty)?;
        Ok(if lacks_hash {
            ConcreteSpec::new(root.node().clone())
        } else {
            root
        })
    }
}

impl ConcreteSpec {
    /// Reads the text of a `spec.json`.
    pub fn from_json(text: &str) -> Result<Self, SpecFileError> {
        serde_json::from_str::<SpecFile>(text)?.spec.into_root()
    }
}

impl<'de> Deserialize<'de> for ConcreteSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SpecFile::deserialize(deserializer)?
            .spec
            .into_root()
            .map_err(D::Error::custom)
    }
}

impl DependencyRecord {
    /// The edge, once the node that it names has been found.
    pub fn leading_to(self, spec: ConcreteSpec) -> Dependency {
        Dependency {
            spec,
            deptypes: self.deptypes,
            virtuals: self.virtuals,
            direct: self.direct,
        }
    }
}
