//! Reads a node in any of the five formats that Spack has written.
//!
//! | Format | Spack | Mark |
//! | --- | --- | --- |
//! | 1 | to 0.16 | `{name: {...}}`, with dependencies in a map |
//! | 2 | 0.17 | a `name` key; dependencies by `build_hash` or `full_hash` |
//! | 3 | 0.18 | one `hash` that covers build dependencies and the recipe |
//! | 4 | 0.21 | edges have `parameters` |
//! | 5 | 1.0 | `annotations`; compilers are dependencies |

mod edges;
mod values;

use std::fmt;

use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Annotations, External, Node};
use crate::{Arch, Name, Spec, Version, VersionList};
pub use edges::DependencyRecord;
use edges::Edges;
use values::{ExternalJson, Key, Parameters, TargetName, Text};

/// A node as a file holds it, naming its dependencies by hash. [`super::link_nodes`] joins them.
#[derive(Clone, Debug)]
pub struct NodeRecord {
    /// The node without its dependencies.
    pub node: Node,
    /// The DAG hash, which some old databases leave to the key.
    pub hash: Option<Name>,
    /// The `build_hash` and `full_hash` by which other nodes of an old file may refer to this one.
    pub old_hashes: Vec<Name>,
    pub dependencies: Vec<DependencyRecord>,
    /// The hash of the spec that a spliced node was built as.
    pub build_spec: Option<Name>,
}

impl<'de> Deserialize<'de> for NodeRecord {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Fields::deserialize(deserializer)?
            .into_record()
            .map_err(D::Error::custom)
    }
}

#[derive(Deserialize)]
struct ArchJson {
    platform: Name,
    platform_os: Text,
    target: TargetName,
}

#[derive(Deserialize)]
struct AnnotationsJson {
    original_specfile_version: u32,
    compiler: Option<Name>,
}

#[derive(Deserialize)]
struct CompilerJson {
    name: Name,
    version: Option<Text>,
}

#[derive(Default)]
struct Fields {
    name: Option<Name>,
    namespace: Option<Name>,
    version: Option<Text>,
    arch: Option<ArchJson>,
    parameters: Parameters,
    external: Option<External>,
    patches: Vec<Name>,
    package_hash: Option<Name>,
    edges: Edges,
    build_spec: Option<DependencyRecord>,
    annotations: Option<AnnotationsJson>,
    compiler: Option<CompilerJson>,
    hash: Option<Name>,
    old_hashes: Vec<Name>,
    is_abstract: bool,
    is_wrapped_in_name: bool,
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor {
            may_be_wrapped: true,
        })
    }
}

#[derive(Clone, Copy)]
struct FieldsVisitor {
    may_be_wrapped: bool,
}

impl<'de> serde::de::DeserializeSeed<'de> for FieldsVisitor {
    type Value = Fields;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Fields, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a node of a spec")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
        let mut fields = Fields::default();
        let mut may_be_wrapped = self.may_be_wrapped;
        while let Some(Key(key)) = map.next_key()? {
            if fields.read(&key, &mut map)? {
                // A field, so the node is not wrapped.
            } else if may_be_wrapped {
                fields = map.next_value_seed(Self {
                    may_be_wrapped: false,
                })?;
                fields.name = Some(key.into());
                fields.is_wrapped_in_name = true;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
            may_be_wrapped = false;
        }
        Ok(fields)
    }
}

impl Fields {
    /// Reads the value of `key`, unless it is not a field.
    fn read<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<bool, A::Error> {
        match key {
            "name" => self.name = map.next_value()?,
            "version" => self.version = map.next_value()?,
            "arch" => self.arch = map.next_value()?,
            "namespace" => self.namespace = map.next_value()?,
            "parameters" => self.parameters = map.next_value()?,
            "external" => self.external = map.next_value::<ExternalJson>()?.0,
            "patches" => self.patches = map.next_value()?,
            "package_hash" => self.package_hash = map.next_value()?,
            "dependencies" => self.edges = map.next_value()?,
            "build_spec" => self.build_spec = map.next_value()?,
            "annotations" => self.annotations = map.next_value()?,
            "compiler" => self.compiler = map.next_value()?,
            "hash" => self.hash = map.next_value()?,
            "build_hash" | "full_hash" => self.old_hashes.extend(map.next_value::<Option<Name>>()?),
            "concrete" => self.is_abstract = !map.next_value::<bool>()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn into_record(mut self) -> Result<NodeRecord, String> {
        let annotations = self.take_annotations()?;
        let name = self.name.ok_or("a node has no name")?;
        let (Some(version), Some(arch), false) = (self.version, self.arch, self.is_abstract) else {
            return Err(format!("the node `{name}` is not concrete"));
        };
        let version = Version::parse(&version.0).map_err(|error| error.to_string())?;
        let arch = Arch {
            platform: arch.platform,
            os: arch.platform_os.0,
            target: arch.target.0,
        };
        let node = Node {
            variants: self.parameters.variants,
            flags: self.parameters.flags,
            external: self.external,
            patches: self.patches,
            package_hash: self.package_hash,
            annotations,
            ..Node::new(name, self.namespace.unwrap_or_default(), version, arch)
        };
        Ok(NodeRecord {
            node,
            hash: self.hash,
            old_hashes: self.old_hashes,
            dependencies: self.edges.0,
            build_spec: self.build_spec.map(|built| built.hash),
        })
    }

    fn take_annotations(&mut self) -> Result<Annotations, String> {
        if let Some(AnnotationsJson {
            original_specfile_version,
            compiler,
        }) = self.annotations.take()
        {
            let compiler = compiler.map(|text| text.parse().map(Box::new)).transpose();
            let compiler = compiler.map_err(|error: crate::ParseError| error.message)?;
            return Ok(Annotations {
                original_specfile_version,
                compiler,
            });
        }
        let Some(CompilerJson { name, version }) = self.compiler.take() else {
            return Ok(Annotations::default());
        };
        let version = version.map(|text| Version::parse(&text.0)).transpose();
        let version = version.map_err(|error| error.to_string())?;
        let versions = version.map_or_else(VersionList::any, VersionList::exactly);
        let compiler = Some(Box::new(Spec {
            versions,
            ..Spec::named(name)
        }));
        Ok(Annotations {
            original_specfile_version: self.old_format(),
            compiler,
        })
    }

    /// Formats 3 and 4 differ only in their edges, so a leaf of format 3 passes for 4.
    fn old_format(&self) -> u32 {
        if self.is_wrapped_in_name {
            1
        } else if self.package_hash.is_none() || !self.old_hashes.is_empty() {
            2
        } else if self.edges.0.iter().any(|edge| !edge.has_parameters) {
            3
        } else {
            4
        }
    }
}
