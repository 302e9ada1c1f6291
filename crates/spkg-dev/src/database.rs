//! Writes the database of a generated store, as Spack would.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;
use spkg_spec::{ConcreteSpec, NodeJson};

#[derive(Serialize)]
struct Record<'a> {
    spec: NodeJson<'a>,
    ref_count: usize,
    path: PathBuf,
    installed: bool,
    explicit: bool,
    installation_time: f64,
}

/// Records `specs` as installed in the store at `root`. Those that nothing depends on are
/// explicit, unless they are garbage.
pub(crate) fn write<'a>(
    root: &Path,
    specs: impl Iterator<Item = &'a ConcreteSpec> + Clone,
    is_garbage: impl Fn(&ConcreteSpec) -> bool,
) -> Result<()> {
    let mut references: HashMap<&ConcreteSpec, usize> = HashMap::new();
    for edge in specs.clone().flat_map(|spec| &spec.dependencies) {
        *references.entry(&edge.spec).or_default() += 1;
    }
    let mut installs = IndexMap::new();
    for spec in specs {
        let ref_count = references.get(spec).copied().unwrap_or(0);
        let record = Record {
            spec: spec.node_json(),
            ref_count,
            path: prefix(root, spec),
            installed: true,
            explicit: ref_count == 0 && !is_garbage(spec),
            installation_time: 1.7e9,
        };
        installs.insert(spec.dag_hash(), record);
    }
    let installs = serde_json::to_string(&installs)?;
    let index = format!(r#"{{"database":{{"version":"8","installs":{installs}}}}}"#);
    fs_err::create_dir_all(root.join(".spack-db"))?;
    Ok(fs_err::write(root.join(".spack-db/index.json"), index)?)
}

/// Where Spack's default layout has `spec`.
pub(crate) fn prefix(root: &Path, spec: &ConcreteSpec) -> PathBuf {
    let (arch, hash) = (&spec.arch, spec.dag_hash());
    let own = || {
        root.join(format!("{}-{}", arch.platform, arch.target))
            .join(format!("{}-{}-{hash}", spec.name, spec.version))
    };
    let external = spec.external.as_ref().and_then(|it| it.path.clone());
    external.unwrap_or_else(own)
}
