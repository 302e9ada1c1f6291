//! Fully decided packages, as a graph in which each node's hash covers all below it.

mod diff;
mod link;
mod read;
mod satisfies;
mod splice;
mod splice_hashes;
mod traverse;
mod write;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use crate::variant::PATCHES;
use crate::{
    Arch, DepTypes, Flags, Name, Spec, Variant, VariantValue, Variants, Version, VersionList,
};
pub use diff::{Difference, Fact};
pub use link::{SpecFileError, link_nodes, link_nodes_with};
pub use read::{DependencyRecord, NodeRecord};
pub use satisfies::Provides;
pub use splice::{VirtualsOf, same_splices, to_build, with_originals};
pub use traverse::{Order, reachable, traverse};
pub use write::NodeJson;

/// The version of Spack's node format that spkg writes, and the newest that it reads.
pub const SPECFILE_VERSION: u32 = 5;

pub(crate) const LANGUAGES: [&str; 3] = ["c", "cxx", "fortran"];
const SHORT_HASH: usize = 7;

/// Everything that is decided about one package.
#[derive(Clone, Debug)]
pub struct Node {
    pub name: Name,
    pub namespace: Name,
    pub version: Version,
    pub arch: Arch,
    /// `Bool`, `Single`, or `Exactly` for a multi-valued variant. [`ConcreteSpec::new`] sets `patches`.
    pub variants: Variants,
    pub flags: Flags,
    pub external: Option<External>,
    /// The sha256 of each patch, in the order of application.
    pub patches: Vec<Name>,
    /// The hash of the recipe. Nodes from before Spack 0.18 have none.
    pub package_hash: Option<Name>,
    /// [`ConcreteSpec::new`] sorts them by name.
    pub dependencies: Vec<Dependency>,
    /// For a spliced node, the spec that was really built.
    pub build_spec: Option<ConcreteSpec>,
    pub annotations: Annotations,
}

impl Node {
    /// A node with no variants, flags, patches or dependencies.
    pub fn new(
        name: impl Into<Name>,
        namespace: impl Into<Name>,
        version: Version,
        arch: Arch,
    ) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            version,
            arch,
            variants: Variants::new(),
            flags: Flags::new(),
            external: None,
            patches: Vec::new(),
            package_hash: None,
            dependencies: Vec::new(),
            build_spec: None,
            annotations: Annotations::default(),
        }
    }

    /// Whether the package was installed by other means.
    pub fn is_external(&self) -> bool {
        self.external.is_some()
    }

    /// The source folder of a package that is being developed.
    pub fn dev_path(&self) -> Option<&str> {
        Some(self.variants.value("dev_path")?.values().first()?)
    }

    /// The direct dependencies that have any of `deptypes`.
    pub fn dependencies_of(
        &self,
        deptypes: DepTypes,
    ) -> impl DoubleEndedIterator<Item = &Dependency> {
        self.dependencies
            .iter()
            .filter(move |edge| edge.has_any(deptypes))
    }

    /// The direct dependency that is called `name` or provides it.
    pub fn direct_dependency(&self, name: &str) -> Option<&ConcreteSpec> {
        let edge = self.dependencies.iter().find(|edge| edge.answers_to(name));
        edge.map(|edge| &edge.spec)
    }

    /// The compiler of the first of C, C++ and Fortran that the package uses.
    pub fn compiler(&self) -> Option<&ConcreteSpec> {
        LANGUAGES
            .iter()
            .find_map(|language| self.compiler_for(language))
    }

    /// The compiler of a language. That of a spliced node is the one that built its original.
    pub fn compiler_for(&self, language: &str) -> Option<&ConcreteSpec> {
        self.direct_dependency(language)
            .or_else(|| self.build_spec.as_ref()?.compiler_for(language))
    }

    /// The node as a request for exactly itself, without its hash or dependencies.
    pub fn to_spec(&self) -> Spec {
        Spec {
            name: Some(self.name.clone()),
            namespace: Some(self.namespace.clone()),
            versions: VersionList::exactly(self.version.clone()),
            variants: self.variants.clone(),
            flags: self.flags.clone(),
            arch: self.arch.clone().into(),
            ..Spec::default()
        }
    }

    fn normalize(&mut self) {
        if !self.patches.is_empty() {
            let checksums = VariantValue::exactly(self.patches.iter().cloned());
            self.variants.insert(Variant::new(PATCHES, checksums));
        }
        self.dependencies
            .sort_by(|a, b| (&a.spec.name, a.deptypes).cmp(&(&b.spec.name, b.deptypes)));
        for edge in &mut self.dependencies {
            edge.virtuals.sort_unstable();
            edge.virtuals.dedup();
        }
    }
}

/// An edge of a concrete graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub spec: ConcreteSpec,
    pub deptypes: DepTypes,
    /// The virtuals that `spec` provides to this parent.
    pub virtuals: Vec<Name>,
    /// Spack's mark on edges of old files and of externals. It is hashed and has no other effect.
    pub direct: bool,
}

impl Dependency {
    /// An edge that provides no virtual.
    pub fn new(spec: ConcreteSpec, deptypes: DepTypes) -> Self {
        Self {
            spec,
            deptypes,
            virtuals: Vec::new(),
            direct: false,
        }
    }

    /// Whether the edge provides the virtual `name`.
    pub fn provides(&self, name: &str) -> bool {
        self.virtuals.iter().any(|provided| provided == name)
    }

    /// Whether the dependency is called `name` or provides it.
    pub fn answers_to(&self, name: &str) -> bool {
        self.spec.name == name || self.provides(name)
    }

    /// The name of the dependency, and then the virtuals that it provides.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        std::iter::once(&self.spec.name).chain(&self.virtuals)
    }

    /// An edge with no recorded type counts as having all.
    fn has_any(&self, deptypes: DepTypes) -> bool {
        self.deptypes.intersects(deptypes) || (self.deptypes.is_empty() && !deptypes.is_empty())
    }
}

/// Where a package that spkg did not install is found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct External {
    pub path: Option<PathBuf>,
    pub modules: Vec<String>,
    /// As in `packages.yaml`: a compiler's executables, flags and environment, for example.
    pub extra_attributes: serde_json::Map<String, serde_json::Value>,
}

/// What remains of the format that a node was first written in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotations {
    pub original_specfile_version: u32,
    /// The compiler of a node from before compilers were dependencies, such as `gcc@=12.2.0`.
    pub compiler: Option<Box<Spec>>,
}

impl Default for Annotations {
    fn default() -> Self {
        Self {
            original_specfile_version: SPECFILE_VERSION,
            compiler: None,
        }
    }
}

/// An immutable, shared [`Node`] with its DAG hash. It dereferences to the node.
///
/// Equality is by hash; order is by name, version, variants and architecture. Serde reads and
/// writes the whole graph in the form of `spec.json`.
#[derive(Clone)]
pub struct ConcreteSpec(Arc<Hashed>);

struct Hashed {
    node: Node,
    hash: Name,
}

impl ConcreteSpec {
    /// Seals a node and computes the hash that Spack would give it.
    pub fn new(mut node: Node) -> Self {
        node.normalize();
        let hash = write::dag_hash(&node);
        Self(Arc::new(Hashed { node, hash }))
    }

    /// Seals a node under the hash that a file records for it.
    pub fn with_hash(mut node: Node, hash: impl Into<Name>) -> Self {
        node.normalize();
        Self(Arc::new(Hashed {
            node,
            hash: hash.into(),
        }))
    }

    pub fn node(&self) -> &Node {
        &self.0.node
    }

    /// The 32 characters that identify this node and all below it.
    pub fn dag_hash(&self) -> &str {
        &self.0.hash
    }

    /// The first seven characters of the hash.
    pub fn short_hash(&self) -> &str {
        self.hash_prefix(SHORT_HASH)
    }

    /// The first `length` characters of the hash.
    pub fn hash_prefix(&self, length: usize) -> &str {
        self.dag_hash().get(..length).unwrap_or(self.dag_hash())
    }

    /// `name@version/abcdefg`, for messages.
    pub fn label(&self) -> String {
        format!("{}@{}/{}", self.name, self.version, self.short_hash())
    }

    /// The request `name/hash`, which only this spec satisfies.
    pub fn to_hash_spec(&self) -> Spec {
        Spec {
            hash: Some(self.0.hash.clone()),
            ..Spec::named(self.name.clone())
        }
    }
}

impl std::ops::Deref for ConcreteSpec {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0.node
    }
}

impl PartialEq for ConcreteSpec {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.dag_hash() == other.dag_hash()
    }
}

impl Eq for ConcreteSpec {}

impl Hash for ConcreteSpec {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.dag_hash().hash(state);
    }
}

impl Ord for ConcreteSpec {
    fn cmp(&self, other: &Self) -> Ordering {
        fn key(spec: &ConcreteSpec) -> impl Ord {
            let node = spec.node();
            (
                &node.name,
                &node.namespace,
                &node.version,
                &node.variants,
                &node.flags,
                &node.arch,
                spec.dag_hash(),
            )
        }
        if self == other {
            Ordering::Equal
        } else {
            key(self).cmp(&key(other))
        }
    }
}

impl PartialOrd for ConcreteSpec {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// `name@version/hash`, with the whole hash.
impl fmt::Display for ConcreteSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}/{}", self.name, self.version, self.dag_hash())
    }
}

impl fmt::Debug for ConcreteSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label())
    }
}
