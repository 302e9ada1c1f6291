//! A node in Spack's JSON. The DAG hash is taken over this text, so every byte of it matters.

use std::io;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use sha1::{Digest, Sha1};

use super::{ConcreteSpec, Dependency, External, Node, Order, SHORT_HASH, SPECFILE_VERSION};
use crate::{Arch, DepTypes, FlagKind, Name, Target, VariantValue};

/// One node as lockfiles, the database and `spec.json` hold it. Dependencies appear as hashes.
pub struct NodeJson<'a> {
    node: &'a Node,
    hash: Option<&'a str>,
}

impl ConcreteSpec {
    /// This node alone, for serde to write.
    pub fn node_json(&self) -> NodeJson<'_> {
        NodeJson {
            node: self,
            hash: Some(self.dag_hash()),
        }
    }

    /// The text of `spec.json`.
    pub fn to_json(&self) -> String {
        // Writing to a string fails only on a path that is not UTF-8, and those are replaced.
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The nodes that a file must hold to describe this graph, root first: those of
    /// [`Self::traverse`], and those of any spec that a spliced node was built as.
    pub fn nodes_to_record(&self) -> Vec<&ConcreteSpec> {
        let mut nodes = indexmap::IndexSet::new();
        for spec in self.traverse(Order::Pre, DepTypes::ALL) {
            nodes.insert(spec);
            nodes.extend(spec.build_spec.iter().flat_map(Self::nodes_to_record));
        }
        nodes.into_iter().collect()
    }
}

impl Serialize for ConcreteSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Graph<'a> {
            _meta: Entry<u32>,
            nodes: Vec<NodeJson<'a>>,
        }
        let nodes = self
            .nodes_to_record()
            .into_iter()
            .map(Self::node_json)
            .collect();
        Entry(
            "spec",
            Graph {
                _meta: Entry("version", SPECFILE_VERSION),
                nodes,
            },
        )
        .serialize(serializer)
    }
}

pub(super) fn dag_hash(node: &Node) -> Name {
    let mut text = Vec::with_capacity(4096);
    let mut serializer = serde_json::Serializer::with_formatter(&mut text, AsciiOnly);
    // As in `to_json`, nothing here can fail.
    let _ = NodeJson { node, hash: None }.serialize(&mut serializer);
    let mut hash = data_encoding::BASE32
        .encode(&Sha1::digest(&text))
        .to_ascii_lowercase();
    // A spliced node ends as its original does, so that their prefixes can be told to be related.
    if let Some(built) = &node.build_spec {
        let tail = hash.len() - SHORT_HASH;
        hash.replace_range(tail.., built.dag_hash().get(tail..).unwrap_or_default());
    }
    hash.into()
}

/// Compact JSON that escapes all but printable ASCII, as Python does.
struct AsciiOnly;

impl serde_json::ser::Formatter for AsciiOnly {
    fn write_string_fragment<W: io::Write + ?Sized>(
        &mut self,
        writer: &mut W,
        text: &str,
    ) -> io::Result<()> {
        const DELETE: u8 = 0x7f;
        if text.bytes().all(|byte| byte < DELETE) {
            return writer.write_all(text.as_bytes());
        }
        text.encode_utf16()
            .try_for_each(|unit| match u8::try_from(unit) {
                Ok(byte) if byte < DELETE => writer.write_all(&[byte]),
                _ => write!(writer, "\\u{unit:04x}"),
            })
    }
}

impl Serialize for NodeJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let node = self.node;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &node.name)?;
        map.serialize_entry("version", &node.version)?;
        map.serialize_entry("arch", &ArchJson::of(&node.arch))?;
        if !node.namespace.is_empty() {
            map.serialize_entry("namespace", &node.namespace)?;
        }
        map.serialize_entry("parameters", &Parameters(node))?;
        if let Some(external) = &node.external {
            map.serialize_entry("external", &external_json(external))?;
        }
        if !node.patches.is_empty() {
            map.serialize_entry("patches", &node.patches)?;
        }
        if let Some(package_hash) = &node.package_hash {
            map.serialize_entry("package_hash", package_hash)?;
        }
        if !node.dependencies.is_empty() {
            let edges: Vec<_> = node
                .dependencies
                .iter()
                .map(Reference::to_dependency)
                .collect();
            map.serialize_entry("dependencies", &edges)?;
        }
        if let Some(built) = &node.build_spec {
            map.serialize_entry("build_spec", &Reference::to(built))?;
        }
        map.serialize_entry("annotations", &AnnotationsJson::of(node))?;
        if let Some(hash) = self.hash {
            map.serialize_entry("hash", hash)?;
        }
        map.end()
    }
}

/// A map with one key.
struct Entry<T>(&'static str, T);

impl<T: Serialize> Serialize for Entry<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.0, &self.1)])
    }
}

#[derive(Serialize)]
struct ArchJson<'a> {
    platform: &'a str,
    platform_os: &'a str,
    target: TargetJson<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum TargetJson<'a> {
    Generic(&'a Target),
    Described {
        name: &'a Target,
        vendor: &'a str,
        features: Vec<&'a str>,
        generation: usize,
        parents: &'a [Target],
        cpupart: &'a str,
    },
}

impl<'a> ArchJson<'a> {
    fn of(
        Arch {
            platform,
            os,
            target,
        }: &'a Arch,
    ) -> Self {
        let target = if target.is_generic() {
            TargetJson::Generic(target)
        } else {
            TargetJson::Described {
                name: target,
                vendor: target.vendor(),
                features: target.features(),
                generation: target.generation(),
                parents: target.parents(),
                cpupart: target.cpu_part(),
            }
        };
        Self {
            platform,
            platform_os: os,
            target,
        }
    }
}

/// The variants by name, then every kind of flag, even if it has none.
struct Parameters<'a>(&'a Node);

impl Serialize for Parameters<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let flags = |kind| -> Vec<&Name> { self.0.flags.of(kind).map(|it| &it.value).collect() };
        for variant in &self.0.variants {
            let name = &variant.name;
            match (FlagKind::from_name(name), &variant.value) {
                // The two share one key, which Spack gives the variant's place and the flags' value.
                (Some(kind), _) => map.serialize_entry(name, &flags(kind))?,
                (None, VariantValue::Bool(value)) => map.serialize_entry(name, value)?,
                (None, VariantValue::Single(value)) => map.serialize_entry(name, value)?,
                (None, several) => map.serialize_entry(name, several.values())?,
            }
        }
        for kind in FlagKind::ALL {
            if self.0.variants.get(kind.name()).is_none() {
                map.serialize_entry(kind.name(), &flags(kind))?;
            }
        }
        map.end()
    }
}

fn external_json(external: &External) -> serde_json::Value {
    let mut attributes = serde_json::Value::Object(external.extra_attributes.clone());
    attributes.sort_all_objects();
    serde_json::json!({
        "path": external.path.as_deref().map(std::path::Path::to_string_lossy),
        "module": Some(&external.modules).filter(|modules| !modules.is_empty()),
        "extra_attributes": attributes,
    })
}

#[derive(Serialize)]
struct Reference<'a> {
    name: &'a str,
    hash: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<EdgeParameters<'a>>,
}

#[derive(Serialize)]
struct EdgeParameters<'a> {
    deptypes: Vec<&'static str>,
    virtuals: &'a [Name],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    direct: bool,
}

impl<'a> Reference<'a> {
    fn to(spec: &'a ConcreteSpec) -> Self {
        Self {
            name: &spec.name,
            hash: spec.dag_hash(),
            parameters: None,
        }
    }

    fn to_dependency(edge: &'a Dependency) -> Self {
        let deptypes = edge.deptypes.names().collect();
        let parameters = EdgeParameters {
            deptypes,
            virtuals: &edge.virtuals,
            direct: edge.direct,
        };
        Self {
            parameters: Some(parameters),
            ..Self::to(&edge.spec)
        }
    }
}

#[derive(Serialize)]
struct AnnotationsJson {
    original_specfile_version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    compiler: Option<String>,
}

impl AnnotationsJson {
    fn of(node: &Node) -> Self {
        Self {
            original_specfile_version: node.annotations.original_specfile_version,
            compiler: node.annotations.compiler.as_ref().map(ToString::to_string),
        }
    }
}
