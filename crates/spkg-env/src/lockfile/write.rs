//! Writes a lockfile as Spack 1.2 does.

use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde_json::json;
use spkg_spec::{ConcreteSpec, DepTypes, NodeJson, Order, SPECFILE_VERSION, traverse};

use super::commits::Extension;
use super::{Lockfile, VERSION_WITH_GROUPS};
use crate::{DEFAULT_GROUP, Result};

#[derive(Serialize)]
struct File<'a> {
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spack: Option<serde_json::Value>,
    roots: Vec<Root<'a>>,
    concrete_specs: IndexMap<&'a str, NodeJson<'a>, FxBuildHasher>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    include_concrete: IndexMap<&'a Path, File<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spkg: Option<Extension>,
}

#[derive(Serialize)]
struct Root<'a> {
    hash: &'a str,
    spec: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<&'a str>,
}

impl Lockfile {
    /// The release of Spack whose formats these are.
    pub const SPACK_VERSION: &str = "1.2.0";

    /// The content of the file. `grouped` says whether the manifest has groups.
    pub fn to_json(&self, grouped: bool) -> Result<Vec<u8>> {
        let version = if grouped {
            VERSION_WITH_GROUPS
        } else {
            VERSION_WITH_GROUPS - 1
        };
        let file = File {
            meta: Some(json!({
                "file-type": "spack-lockfile",
                "lockfile-version": version,
                "specfile-version": SPECFILE_VERSION,
            })),
            spack: Some(json!({"version": Self::SPACK_VERSION, "type": "release"})),
            ..self.to_file(grouped)
        };
        Ok(serde_json::to_vec(&file).map_err(std::io::Error::from)?)
    }

    fn to_file(&self, grouped: bool) -> File<'_> {
        let grouped = grouped || self.roots.iter().any(|root| root.group != DEFAULT_GROUP);
        let roots = self.roots.iter().map(|root| Root {
            hash: root.concrete.dag_hash(),
            spec: root.spec.to_string(),
            group: grouped.then_some(&root.group),
        });
        let specs = traverse(
            self.roots.iter().map(|root| &root.concrete),
            Order::Pre,
            DepTypes::ALL,
        );
        let with_builds = specs.into_iter().flat_map(|spec| {
            let built_as = spec
                .build_spec
                .iter()
                .flat_map(ConcreteSpec::nodes_to_record);
            [spec].into_iter().chain(built_as)
        });
        let concrete_specs: IndexMap<_, _, FxBuildHasher> = with_builds
            .map(|spec| (spec.dag_hash(), spec.node_json()))
            .collect();
        let included = self.included.iter();
        File {
            meta: None,
            spack: None,
            roots: roots.collect(),
            spkg: self.extension(|hash| concrete_specs.contains_key(hash)),
            concrete_specs,
            include_concrete: included
                .map(|other| (&*other.folder, other.lockfile.to_file(false)))
                .collect(),
        }
    }
}
