//! CPU microarchitectures, from archspec's tables.

use std::fmt;
use std::sync::LazyLock;

use archspec::schema::{Compiler, CompilerSet, Microarchitecture, MicroarchitecturesSchema};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Name;

const GENERIC_VENDOR: &str = "generic";

/// A microarchitecture such as `x86_64_v3` or `zen4`.
///
/// It holds only the name; the tables are read on the first question about it. A name that they
/// lack is a generic target with no relatives. `Ord` is by name: for ancestry use [`Self::can_run`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Target(Name);

/// A compiler is too old, or of the wrong kind, to build for a target.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{compiler}@{version} cannot build for {target}")]
pub struct UnsupportedTarget {
    pub target: Target,
    pub compiler: String,
    pub version: String,
}

struct Entry {
    data: &'static Microarchitecture,
    ancestors: Vec<Target>,
}

static TABLE: LazyLock<FxHashMap<&'static str, Entry>> = LazyLock::new(|| {
    let all = &MicroarchitecturesSchema::schema().microarchitectures;
    let mut table = FxHashMap::default();
    all.keys().for_each(|name| add_entry(name, &mut table));
    table
});

fn add_entry(name: &'static str, table: &mut FxHashMap<&'static str, Entry>) {
    let all = &MicroarchitecturesSchema::schema().microarchitectures;
    let Some(data) = all.get(name).filter(|_| !table.contains_key(name)) else {
        return;
    };
    let mut ancestors: Vec<Target> = data.from.iter().map(Target::new).collect();
    for parent in &data.from {
        add_entry(parent, table);
        for older in table
            .get(parent.as_str())
            .iter()
            .flat_map(|entry| &entry.ancestors)
        {
            if !ancestors.contains(older) {
                ancestors.push(older.clone());
            }
        }
    }
    table.insert(name, Entry { data, ancestors });
}

impl Target {
    /// The target called `name`, known or not.
    pub fn new(name: impl Into<Name>) -> Self {
        Self(name.into())
    }

    /// Every target in the tables, by name.
    pub fn known() -> Vec<Target> {
        let mut all: Vec<Target> = TABLE.keys().copied().map(Self::new).collect();
        all.sort();
        all
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// Whether the tables describe this target.
    pub fn is_known(&self) -> bool {
        self.entry().is_some()
    }

    /// `GenuineIntel`, `AuthenticAMD` and so on, or `generic`.
    pub fn vendor(&self) -> &'static str {
        self.entry()
            .map_or(GENERIC_VENDOR, |entry| &entry.data.vendor)
    }

    /// Whether this is a level of an instruction set rather than one vendor's design.
    pub fn is_generic(&self) -> bool {
        self.vendor() == GENERIC_VENDOR
    }

    /// The POWER generation, and otherwise 0.
    pub fn generation(&self) -> usize {
        self.entry()
            .and_then(|entry| entry.data.generation)
            .unwrap_or(0)
    }

    /// The Arm part number, and otherwise empty.
    pub fn cpu_part(&self) -> &'static str {
        self.entry()
            .and_then(|entry| entry.data.cpupart.as_deref())
            .unwrap_or("")
    }

    /// The targets that this one directly extends.
    pub fn parents(&self) -> &'static [Target] {
        self.entry()
            .map_or(&[], |entry| &entry.ancestors[..entry.data.from.len()])
    }

    /// Every target that this one extends: its parents, then theirs, in archspec's order.
    pub fn ancestors(&self) -> &'static [Target] {
        self.entry().map_or(&[], |entry| &entry.ancestors)
    }

    /// Whether this CPU runs code built for `other`: archspec's `self >= other`.
    pub fn can_run(&self, other: &Target) -> bool {
        self == other || self.ancestors().contains(other)
    }

    /// The oldest ancestor, such as `x86_64`.
    pub fn family(&self) -> Target {
        let mut ancestors = self.ancestors().iter();
        ancestors
            .find(|target| target.ancestors().is_empty())
            .unwrap_or(self)
            .clone()
    }

    /// The best generic target that this one can run.
    pub fn generic(&self) -> Target {
        let generic = std::iter::once(self)
            .chain(self.ancestors())
            .filter(|t| t.is_generic());
        let best = generic.min_by_key(|target| std::cmp::Reverse(target.ancestors().len()));
        best.unwrap_or(self).clone()
    }

    /// The instruction set extensions, sorted.
    pub fn features(&self) -> Vec<&'static str> {
        let listed = self
            .entry()
            .into_iter()
            .flat_map(|entry| &entry.data.features);
        let mut features: Vec<&str> = listed.map(String::as_str).collect();
        // Linux calls SSE3 `pni`, so archspec infers it.
        if features.contains(&"ssse3") {
            features.push("sse3");
        }
        features.sort_unstable();
        features.dedup();
        features
    }

    /// Whether the target has a feature, by its own name or an alias such as `avx512` or `neon`.
    pub fn has_feature(&self, feature: &str) -> bool {
        let features = self.features();
        if features.contains(&feature) {
            return true;
        }
        let aliases = &MicroarchitecturesSchema::schema().feature_aliases;
        aliases.get(feature).is_some_and(|alias| {
            let has_any =
                |names: &Vec<String>| names.iter().any(|n| features.contains(&n.as_str()));
            let in_family = |names: &Vec<String>| names.iter().any(|n| n == self.family().name());
            alias.any_of.as_ref().is_none_or(has_any)
                && alias.families.as_ref().is_none_or(in_family)
        })
    }

    /// The options that make a compiler build for this target: none if the tables do not know it.
    ///
    /// `compiler` is archspec's name (`gcc`, `clang`, `oneapi`; see [`crate::legacy_compiler_name`]).
    /// Only the leading numbers of `version` count.
    pub fn optimization_flags(
        &self,
        compiler: &str,
        version: &str,
    ) -> Result<String, UnsupportedTarget> {
        if self.family().compiler_rules(compiler).is_empty() {
            return Ok(String::new());
        }
        let numbers = leading_numbers(version);
        let mut rules = self.compiler_rules(compiler).iter();
        let rule = rules.find(|rule| covers(&rule.versions, &numbers));
        let rule = rule.ok_or_else(|| UnsupportedTarget {
            target: self.clone(),
            compiler: compiler.to_owned(),
            version: version.to_owned(),
        })?;
        Ok(rule
            .flags
            .replace("{name}", rule.name.as_deref().unwrap_or(self.name())))
    }

    /// Whether [`Self::optimization_flags`] would succeed.
    pub fn is_supported_by(&self, compiler: &str, version: &str) -> bool {
        self.optimization_flags(compiler, version).is_ok()
    }

    fn compiler_rules(&self, compiler: &str) -> &'static [Compiler] {
        match self
            .entry()
            .and_then(|entry| entry.data.compilers.as_ref()?.get(compiler))
        {
            Some(CompilerSet::Several(rules)) => rules,
            Some(CompilerSet::Single(rule)) => std::slice::from_ref(rule),
            None => &[],
        }
    }

    fn entry(&self) -> Option<&'static Entry> {
        TABLE.get(self.name())
    }
}

fn leading_numbers(version: &str) -> Vec<u64> {
    let numeric = version
        .split(|c: char| c != '.' && !c.is_ascii_digit())
        .next();
    numeric
        .unwrap_or("")
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect()
}

/// archspec compares plain tuples, so here `:4.8` does not take in `4.8.5`.
fn covers(range: &str, version: &[u64]) -> bool {
    let (low, high) = range.split_once(':').unwrap_or((range, range));
    *leading_numbers(low) <= *version && (high.is_empty() || *version <= *leading_numbers(high))
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
