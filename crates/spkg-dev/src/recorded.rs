//! Reads the gzipped JSON in which Spack's behaviour is recorded.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use spkg_spec::{ConcreteSpec, Name, NodeRecord, link_nodes};

/// The one value of a `.json.gz` file.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&gunzip(path)?).with_context(|| format!("cannot read {}", path.display()))
}

/// The rows of a `.jsonl.gz` file.
pub(crate) fn read_rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let rows: Result<_, _> = gunzip(path)?.lines().map(serde_json::from_str).collect();
    rows.with_context(|| format!("cannot read {}", path.display()))
}

/// The id and file of each recorded solve, by id.
pub(crate) fn solves(conformance: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut cases = Vec::new();
    for entry in fs_err::read_dir(conformance.join("solves"))? {
        let entry = entry?;
        if let Some(id) = entry.file_name().to_string_lossy().strip_suffix(".json.gz") {
            cases.push((id.to_owned(), entry.path()));
        }
    }
    cases.sort();
    Ok(cases)
}

#[derive(Deserialize)]
struct Case {
    lock: Option<Lock>,
}

#[derive(Deserialize)]
struct Lock {
    concrete_specs: BTreeMap<Name, NodeRecord>,
}

/// Each distinct node in the recorded solves whose id starts with `only`.
pub(crate) fn nodes(conformance: &Path, only: &str) -> Result<Vec<ConcreteSpec>> {
    let mut nodes = BTreeMap::new();
    for (id, path) in solves(conformance)? {
        if id.starts_with(only)
            && let Some(lock) = read_json::<Case>(&path)?.lock
        {
            nodes.extend(link_nodes(lock.concrete_specs)?);
        }
    }
    Ok(nodes.into_values().collect())
}

fn gunzip(path: &Path) -> Result<String> {
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(fs_err::File::open(path)?).read_to_string(&mut text)?;
    Ok(text)
}
