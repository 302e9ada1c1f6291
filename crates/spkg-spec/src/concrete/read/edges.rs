//! The dependencies of a node, as files hold them.

use std::fmt;

use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::values::Key;
use crate::{DepTypes, Name};

/// An edge that names its target by hash.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "EdgeJson")]
pub struct DependencyRecord {
    pub name: Name,
    pub hash: Name,
    pub deptypes: DepTypes,
    pub virtuals: Vec<Name>,
    pub direct: bool,
    pub(super) has_parameters: bool,
}

#[derive(Deserialize)]
struct EdgeJson {
    #[serde(default)]
    name: Name,
    hash: Option<Name>,
    build_hash: Option<Name>,
    full_hash: Option<Name>,
    parameters: Option<EdgeParameters>,
    #[serde(default, rename = "type")]
    old_deptypes: DepTypeNames,
}

#[derive(Deserialize)]
struct EdgeParameters {
    deptypes: DepTypeNames,
    #[serde(default)]
    virtuals: Vec<Name>,
    #[serde(default)]
    direct: bool,
}

impl TryFrom<EdgeJson> for DependencyRecord {
    type Error = String;

    fn try_from(edge: EdgeJson) -> Result<Self, String> {
        let hash = edge.hash.or(edge.build_hash).or(edge.full_hash);
        let hash = hash.ok_or_else(|| format!("the dependency `{}` has no hash", edge.name))?;
        let has_parameters = edge.parameters.is_some();
        let (deptypes, virtuals, direct) = match edge.parameters {
            Some(parameters) => (
                parameters.deptypes.0,
                parameters.virtuals,
                parameters.direct,
            ),
            None => (edge.old_deptypes.0, Vec::new(), false),
        };
        Ok(Self {
            name: edge.name,
            hash,
            deptypes,
            virtuals,
            direct,
            has_parameters,
        })
    }
}

#[derive(Default)]
struct DepTypeNames(DepTypes);

impl<'de> Deserialize<'de> for DepTypeNames {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for DepTypeNames {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of dependency types")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut names: A) -> Result<Self, A::Error> {
        while let Some(Key(name)) = names.next_element()? {
            self.0 |= DepTypes::from_names([name]).map_err(A::Error::custom)?;
        }
        Ok(self)
    }
}

/// A list of edges, or in the oldest format a map from names to edges.
#[derive(Default)]
pub(super) struct Edges(pub(super) Vec<DependencyRecord>);

impl<'de> Deserialize<'de> for Edges {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::with_capacity(8)))
    }
}

impl<'de> Visitor<'de> for Edges {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("dependencies")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut edges: A) -> Result<Self, A::Error> {
        while let Some(edge) = edges.next_element()? {
            self.0.push(edge);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut edges: A) -> Result<Self, A::Error> {
        while let Some((name, edge)) = edges.next_entry()? {
            self.0.push(DependencyRecord { name, ..edge });
        }
        Ok(self)
    }
}
