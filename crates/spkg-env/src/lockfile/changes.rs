//! How one lockfile differs from an earlier one, package by package.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use spkg_spec::{ConcreteSpec, Name};

use super::Lockfile;

/// What became of one concrete spec.
#[derive(Debug)]
pub enum Change<'a> {
    /// The first gave way to the second, which has another version or configuration.
    Updated(&'a ConcreteSpec, &'a ConcreteSpec),
    /// It is new.
    Added(&'a ConcreteSpec),
    /// It is no longer needed.
    Removed(&'a ConcreteSpec),
    /// The first gave way to the second, which differs only in its recipe or dependencies.
    Rehashed(&'a ConcreteSpec, &'a ConcreteSpec),
}

impl Lockfile {
    /// The changes from `earlier` to this, by package name.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> Vec<Change<'a>> {
        let (before, after) = (earlier.specs(), self.specs());
        let mut packages: BTreeMap<&Name, [Vec<&ConcreteSpec>; 2]> = BTreeMap::new();
        for (side, (own, other)) in [(&before, &after), (&after, &before)].iter().enumerate() {
            let other: FxHashSet<_> = other.iter().collect();
            for &spec in own.iter().filter(|spec| !other.contains(spec)) {
                packages.entry(&spec.name).or_default()[side].push(spec);
            }
        }
        let paired = |[gone, come]: [Vec<_>; 2]| pair(gone, come);
        packages.into_values().flat_map(paired).collect()
    }
}

impl Change<'_> {
    /// The packages among the direct dependencies of `old` and `new` that differ between the two.
    pub fn changed_dependencies<'s>(old: &'s ConcreteSpec, new: &'s ConcreteSpec) -> Vec<&'s Name> {
        let below = |spec: &'s ConcreteSpec| -> FxHashSet<&'s ConcreteSpec> {
            spec.dependencies.iter().map(|edge| &edge.spec).collect()
        };
        let (before, after) = (below(old), below(new));
        let differing = before.symmetric_difference(&after);
        let mut names: Vec<_> = differing.map(|&spec| &spec.name).collect();
        names.sort();
        names.dedup();
        names
    }

    /// The attributes that `spec` has and `other` lacks, as they are written in a spec.
    pub fn peculiarities(spec: &ConcreteSpec, other: &ConcreteSpec) -> Vec<String> {
        let (mut own, others) = (attributes(spec), attributes(other));
        own.retain(|attribute| !others.contains(attribute));
        own
    }

    /// What it takes to make this change, in a word.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Updated(..) => "update",
            Self::Added(_) => "add",
            Self::Removed(_) => "remove",
            Self::Rehashed(_, new) if new.build_spec.is_some() => "rewire",
            Self::Rehashed(..) => "rebuild",
        }
    }

    pub fn to_json(&self) -> Value {
        let side = |spec: &ConcreteSpec, other: Option<&ConcreteSpec>| {
            let attributes = other.map(|other| Self::peculiarities(spec, other));
            let attributes = attributes.unwrap_or_default();
            json!({"version": spec.version, "hash": spec.dag_hash(), "attributes": attributes})
        };
        let (old, new) = match *self {
            Self::Updated(old, new) | Self::Rehashed(old, new) => (Some(old), Some(new)),
            Self::Added(new) => (None, Some(new)),
            Self::Removed(old) => (Some(old), None),
        };
        let below = (old.zip(new)).map(|(old, new)| Self::changed_dependencies(old, new));
        let is_recipe_changed =
            matches!(self, Self::Rehashed(old, new) if old.package_hash != new.package_hash);
        json!({
            "change": self.verb(),
            "name": old.or(new).map(|spec| &spec.name),
            "old": old.map(|old| side(old, new)),
            "new": new.map(|new| side(new, old)),
            "changed_dependencies": below.unwrap_or_default(),
            "recipe_changed": is_recipe_changed,
        })
    }
}

/// The package, and what is different about it.
impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = |spec: &ConcreteSpec| format!("{}@{}", spec.name, spec.version);
        let against = |spec: &ConcreteSpec, other| {
            let words = [vec![plain(spec)], Self::peculiarities(spec, other)];
            words.concat().join(" ")
        };
        match *self {
            Self::Updated(old, new) => write!(f, "{} -> {}", against(old, new), against(new, old)),
            Self::Added(spec) | Self::Removed(spec) => f.write_str(&plain(spec)),
            Self::Rehashed(old, new) => {
                let recipe = (old.package_hash != new.package_hash).then_some("its recipe");
                let below = Self::changed_dependencies(old, new).into_iter();
                let causes = Vec::from_iter(recipe.into_iter().chain(below.map(Name::as_str)));
                match causes.is_empty() {
                    true => f.write_str(&plain(new)),
                    false => write!(f, "{} ({} changed)", plain(new), causes.join(", ")),
                }
            }
        }
    }
}

/// Matches the old copies of a package with the new ones, the most alike first.
fn pair<'a>(mut gone: Vec<&'a ConcreteSpec>, mut come: Vec<&'a ConcreteSpec>) -> Vec<Change<'a>> {
    let distance = |old: &ConcreteSpec, new: &ConcreteSpec| {
        let attributes =
            Change::peculiarities(old, new).len() + Change::peculiarities(new, old).len();
        attributes + usize::from(old.version != new.version)
    };
    let mut changes = Vec::new();
    come.retain(|&new| {
        let twin = gone.iter().position(|old| distance(old, new) == 0);
        changes.extend(twin.map(|at| Change::Rehashed(gone.remove(at), new)));
        twin.is_none()
    });
    for new in come {
        let nearest = (0..gone.len()).min_by_key(|&at| distance(gone[at], new));
        changes.push(nearest.map_or(Change::Added(new), |at| {
            Change::Updated(gone.remove(at), new)
        }));
    }
    changes.extend(gone.into_iter().map(Change::Removed));
    changes
}

fn attributes(spec: &ConcreteSpec) -> Vec<String> {
    let mut all: Vec<_> = spec.variants.iter().map(ToString::to_string).collect();
    all.push(spec.flags.to_string().trim().to_owned());
    all.push(format!("os={}", spec.arch.os));
    all.push(format!("target={}", spec.arch.target));
    all.extend(
        spec.compiler()
            .map(|it| format!("%{}@{}", it.name, it.version)),
    );
    all.extend(spec.external.as_ref().map(|external| match &external.path {
        Some(path) => format!("(external in {})", path.display()),
        None => "(external)".to_owned(),
    }));
    all.retain(|attribute| !attribute.is_empty());
    all
}
