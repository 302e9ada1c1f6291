//! The documents of the OCI image format, as far as spkg reads and writes them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) const CONFIG: &str = "application/vnd.oci.image.config.v1+json";
pub(crate) const LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";
pub(crate) const DOCKER_LAYER: &str = "application/vnd.docker.image.rootfs.diff.tar.gzip";
const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// An annotation that holds a signed manifest, as a folder has it, of the image's configuration
/// and its last layer.
pub(crate) const SIGNED_MANIFEST: &str = "spkg.signed-manifest";
/// An annotation that says where the last layer puts its package.
pub(crate) const PREFIX: &str = "spkg.prefix";
pub(crate) const DESCRIPTION: &str = "org.opencontainers.image.description";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ImageManifest {
    schema_version: u32,
    #[serde(default)]
    media_type: String,
    pub(crate) config: Descriptor,
    pub(crate) layers: Vec<Descriptor>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) annotations: BTreeMap<String, String>,
}

/// A reference to a blob.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Descriptor {
    pub(crate) media_type: String,
    pub(crate) digest: String,
    pub(crate) size: u64,
}

impl ImageManifest {
    pub(crate) fn new(config: Descriptor, layers: Vec<Descriptor>) -> Self {
        Self {
            schema_version: 2,
            media_type: MANIFEST.to_owned(),
            config,
            layers,
            annotations: BTreeMap::new(),
        }
    }
}

/// The name that images have for the processors of a spec.
pub(crate) fn architecture(spec: &spkg_spec::ConcreteSpec) -> String {
    match spec.arch.target.family().name() {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
    .to_owned()
}
