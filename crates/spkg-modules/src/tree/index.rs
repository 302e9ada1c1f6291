//! `module-index.yaml`, by which a downstream Spack or spkg finds the module of a hash.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use spkg_config::{Node, Origin, yaml};

pub(crate) const FILE: &str = "module-index.yaml";

/// Each module's name and absolute path, by hash.
pub(crate) type Index = BTreeMap<String, (String, PathBuf)>;

/// The index is derived from the files, so one that cannot be read counts as empty.
pub(crate) fn read(root: &Path) -> Index {
    parse(&std::fs::read_to_string(root.join(FILE)).unwrap_or_default())
}

pub(crate) fn parse(text: &str) -> Index {
    let document = yaml::parse(text, &Origin::new(FILE)).unwrap_or_default();
    let entry = |(hash, fields): (&str, &Node)| {
        Some((
            hash.to_owned(),
            (
                fields.get_str("use_name")?.to_owned(),
                fields.get_str("path")?.into(),
            ),
        ))
    };
    document
        .get_entries("module_index")
        .filter_map(entry)
        .collect()
}

pub(crate) fn text(index: &Index) -> String {
    // A JSON string is a YAML string.
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let entries = index.iter().map(|(hash, (name, path))| {
        let (hash, path, name) = (quoted(hash), quoted(&path.to_string_lossy()), quoted(name));
        format!("  {hash}:\n    path: {path}\n    use_name: {name}\n")
    });
    let head = if index.is_empty() {
        "module_index: {}\n"
    } else {
        "module_index:\n"
    };
    [head.to_owned()].into_iter().chain(entries).collect()
}
