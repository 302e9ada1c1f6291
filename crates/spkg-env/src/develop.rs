//! Packages that are built from a working copy.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use spkg_config::{Config, Origin, Section};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, Spec, Variant, VariantValue};

use crate::Result;

const DEV_PATH: &str = "dev_path";

/// One entry of `develop`.
#[derive(Clone, Debug)]
pub struct Develop {
    /// The package.
    pub name: Name,
    /// What every node of that package must satisfy.
    pub spec: Spec,
    /// The absolute folder of the source.
    pub path: PathBuf,
    /// Where it was written.
    pub origin: Origin,
}

impl Develop {
    /// The spec with its `dev_path`.
    pub fn constraint(&self) -> Spec {
        let mut spec = self.spec.clone();
        spec.variants.insert(self.variant());
        spec
    }

    fn variant(&self) -> Variant {
        Variant::new(
            DEV_PATH,
            VariantValue::Single(self.path.to_string_lossy().into()),
        )
    }
}

pub(crate) fn read(config: &Config, folder: &Path) -> Result<Vec<Develop>> {
    let mut entries = Vec::new();
    for (name, entry) in config.section(Section::Develop)?.entries() {
        let Some(written) = entry.get("spec") else {
            continue;
        };
        let mut spec: Spec = written.parse()?;
        if *spec.name.get_or_insert(name.into()) != name {
            let message = format!("the `develop` entry `{name}` has a spec of another package");
            return Err(written.origin.remark(message).into());
        }
        entries.push(Develop {
            name: name.into(),
            spec,
            path: config
                .paths()
                .resolve_from(folder, entry.get_str("path").unwrap_or(name)),
            origin: entry.origin.clone(),
        });
    }
    Ok(entries)
}

/// A locked graph with its `dev_path`s as `develop` now has them, and all else as it was. `None`
/// if a node no longer satisfies its entry, so that the root must be solved again.
pub(crate) fn apply(
    develop: &[Develop],
    request: &Spec,
    root: &ConcreteSpec,
) -> Option<ConcreteSpec> {
    let mut changed: FxHashMap<&ConcreteSpec, ConcreteSpec> = FxHashMap::default();
    for spec in root.traverse(Order::Post, DepTypes::ALL) {
        let entry = develop.iter().find(|entry| entry.name == spec.name);
        if entry.is_some_and(|entry| spec.is_external() || !spec.satisfies(&entry.spec)) {
            return None;
        }
        let requested = || {
            request
                .nodes()
                .any(|node| node.variants.get(DEV_PATH).is_some())
        };
        let moved = match entry {
            Some(entry) => spec.dev_path().map(Path::new) != Some(&entry.path),
            None => spec.dev_path().is_some() && !requested(),
        };
        if moved
            || spec
                .dependencies
                .iter()
                .any(|edge| changed.contains_key(&edge.spec))
        {
            let mut node = spec.node().clone();
            if moved {
                node.variants.remove(DEV_PATH);
                entry.map(|entry| node.variants.insert(entry.variant()));
            }
            for edge in &mut node.dependencies {
                edge.spec = changed.get(&edge.spec).unwrap_or(&edge.spec).clone();
            }
            changed.insert(spec, ConcreteSpec::new(node));
        }
    }
    Some(changed.remove(root).unwrap_or_else(|| root.clone()))
}
