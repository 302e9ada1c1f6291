//! A request or a condition: any part of a package's description, with its dependencies.

mod change;
mod constrain;
mod display;
mod satisfies;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Arch, ArchSpec, DepTypes, Flags, Name, Variants, VersionList};
pub use constrain::Conflict;

/// What is asked of a package, such as `hdf5@1.14: +mpi %gcc ^mpich`. The default asks nothing.
///
/// Parse one with [`str::parse`]. In JSON and YAML it is its text; binary formats hold its fields.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Spec {
    /// A package or a virtual. A condition such as `+mpi` has none.
    pub name: Option<Name>,
    pub namespace: Option<Name>,
    pub versions: VersionList,
    pub variants: Variants,
    pub flags: Flags,
    pub arch: ArchSpec,
    /// The start of a DAG hash, from `/abc123`.
    pub hash: Option<Name>,
    /// Sorted by name. Every `^` hangs from the root, and each `%` from the node before it.
    pub dependencies: Vec<Edge>,
}

/// A dependency of a [`Spec`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edge {
    pub spec: Spec,
    /// `%` rather than `^`: the parent itself must have this dependency.
    pub direct: bool,
    /// `%%`: also preferred for the parent's dependencies.
    pub propagate: bool,
    /// Empty unless `[deptypes=...]` was given.
    pub deptypes: DepTypes,
    /// The virtuals that the dependency must provide here, sorted.
    pub virtuals: Vec<Name>,
    /// The edge applies only if the parent satisfies this.
    pub when: Option<Box<Spec>>,
}

impl Edge {
    /// `^spec`.
    pub fn transitive(spec: Spec) -> Self {
        Self {
            spec,
            ..Self::default()
        }
    }

    /// `%spec`.
    pub fn direct(spec: Spec) -> Self {
        Self {
            spec,
            direct: true,
            ..Self::default()
        }
    }

    pub(crate) fn add_virtuals(&mut self, virtuals: impl IntoIterator<Item = Name>) {
        self.virtuals.extend(virtuals);
        self.virtuals.sort_unstable();
        self.virtuals.dedup();
    }
}

impl Spec {
    /// Any version and configuration of the package `name`.
    pub fn named(name: impl Into<Name>) -> Self {
        Self {
            name: Some(name.into()),
            ..Self::default()
        }
    }

    /// The name, or the empty string.
    pub fn name_or_empty(&self) -> &str {
        self.name.as_deref().unwrap_or("")
    }

    /// Whether the spec asks nothing at all, so that everything satisfies it.
    pub fn is_empty(&self) -> bool {
        self.name.is_none() && self.is_unconstrained()
    }

    /// Whether the spec asks nothing beyond its name.
    pub fn is_unconstrained(&self) -> bool {
        self.namespace.is_none()
            && self.versions.is_any()
            && self.variants.is_empty()
            && self.flags.is_empty()
            && self.arch.is_any()
            && self.hash.is_none()
            && self.dependencies.is_empty()
    }

    /// A copy of the root node alone.
    #[must_use]
    pub fn without_dependencies(&self) -> Spec {
        Spec {
            name: self.name.clone(),
            namespace: self.namespace.clone(),
            versions: self.versions.clone(),
            variants: self.variants.clone(),
            flags: self.flags.clone(),
            arch: self.arch.clone(),
            hash: self.hash.clone(),
            dependencies: Vec::new(),
        }
    }

    /// This node and all below it, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = &Spec> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.dependencies.iter().rev().map(|edge| &edge.spec));
            Some(node)
        })
    }

    /// Replaces `os=default_os`, `target=default_target` and their synonyms, in every node.
    pub fn resolve_host_aliases(&mut self, host: &Arch) {
        self.arch.resolve_host_aliases(host);
        for edge in &mut self.dependencies {
            edge.spec.resolve_host_aliases(host);
        }
    }

    /// Replaces each `%name` that `toolchain` knows by the dependencies that it returns.
    pub fn expand_toolchains<'a>(
        &mut self,
        toolchain: &impl Fn(&str) -> Option<&'a Spec>,
    ) -> Result<(), Conflict> {
        let mut expansions = Vec::new();
        self.dependencies.retain(|edge| {
            let found = edge
                .direct
                .then(|| toolchain(edge.spec.name_or_empty()))
                .flatten();
            expansions.extend(found.map(|spec| (spec.clone(), edge.propagate)));
            found.is_none()
        });
        for edge in &mut self.dependencies {
            edge.spec.expand_toolchains(toolchain)?;
        }
        for (mut expansion, propagate) in expansions {
            expansion
                .dependencies
                .iter_mut()
                .for_each(|edge| edge.propagate |= propagate);
            self.constrain(&expansion)?;
        }
        Ok(())
    }
}

/// Compilers whose package is not called what `%` and archspec call them.
const RENAMED_COMPILERS: [(&str, &str); 5] = [
    ("arm", "acfl"),
    ("clang", "llvm"),
    ("intel", "intel-oneapi-compilers-classic"),
    ("oneapi", "intel-oneapi-compilers"),
    ("rocmcc", "llvm-amdgpu"),
];

/// The package behind a compiler's short name: `llvm` for `clang`. Other names are unchanged.
pub fn compiler_package_name(name: &str) -> &str {
    let renamed = RENAMED_COMPILERS.iter().find(|(short, _)| *short == name);
    renamed.map_or(name, |(_, package)| package)
}

/// A compiler package's short name: `clang` for `llvm`. Other names are unchanged.
pub fn legacy_compiler_name(name: &str) -> &str {
    let renamed = RENAMED_COMPILERS
        .iter()
        .find(|(_, package)| *package == name);
    renamed.map_or(name, |(short, _)| short)
}

impl Serialize for Spec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return serializer.collect_str(self);
        }
        Spec::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Spec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return Name::deserialize(deserializer)?
                .parse()
                .map_err(serde::de::Error::custom);
        }
        Spec::deserialize(deserializer)
    }
}
