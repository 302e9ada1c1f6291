//! The files of a cache: blobs named by their checksum, and manifests that list blobs.

use serde::{Deserialize, Serialize};
use spkg_fetch::Algorithm;
use spkg_fetch::address::polite_name;
use spkg_spec::ConcreteSpec;

use crate::Problem;

const VERSION: u32 = 3;

pub(crate) const LAYOUT: &str = "v3/layout.json";
pub(crate) const SPECS: &str = "v3/manifests/spec";
pub(crate) const SPEC_SUFFIX: &str = ".spec.manifest.json";
pub(crate) const KEYS: &str = "v3/manifests/key";
pub(crate) const KEY_SUFFIX: &str = ".key.manifest.json";
pub(crate) const KEY_INDEX: &str = "v3/manifests/key/keys.manifest.json";

/// What a blob is.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Media {
    Archive,
    Spec,
    Index,
    Key,
    KeyIndex,
}

impl Media {
    /// The media types that spkg reads. It writes the first.
    pub(crate) fn names(self) -> &'static [&'static str] {
        match self {
            // The first Spacks with this layout gave the same archives the number 1.
            Self::Archive => &[
                "application/vnd.spack.install.v2.tar+gzip",
                "application/vnd.spack.install.v1.tar+gzip",
            ],
            Self::Spec => &["application/vnd.spack.spec.v5+json"],
            Self::Index => &["application/vnd.spack.db.v8+json"],
            Self::Key => &["application/pgp-keys"],
            Self::KeyIndex => &["application/vnd.spack.keyindex.v1+json"],
        }
    }
}

pub(crate) fn spec_manifest(spec: &ConcreteSpec) -> String {
    let file = polite_name(&format!(
        "{}-{}-{}",
        spec.name,
        spec.version,
        spec.dag_hash()
    ));
    format!(
        "{SPECS}/{}/{file}{SPEC_SUFFIX}",
        polite_name(&spec.name).replace("..", "__")
    )
}

pub(crate) fn key_manifest(fingerprint: &str) -> String {
    format!("{KEYS}/{}{KEY_SUFFIX}", polite_name(fingerprint))
}

pub(crate) fn index_manifest(view: Option<&str>) -> String {
    let view = view.map(|view| format!("{view}/")).unwrap_or_default();
    format!("v3/manifests/index/{view}index.manifest.json")
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u32,
    data: Vec<Blob>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Blob {
    pub(crate) content_length: u64,
    pub(crate) media_type: String,
    pub(crate) compression: String,
    pub(crate) checksum_algorithm: String,
    pub(crate) checksum: String,
}

impl Manifest {
    pub(crate) fn new(data: Vec<Blob>) -> Self {
        Self {
            version: VERSION,
            data,
        }
    }

    pub(crate) fn parse(text: &str) -> Result<Self, Problem> {
        let manifest: Self = serde_json::from_str(text)
            .map_err(|error| Problem::malformed(format!("not a manifest: {error}")))?;
        if manifest.version != VERSION {
            return Err(Problem::malformed(format!(
                "its layout is version {}, not {VERSION}",
                manifest.version
            )));
        }
        Ok(manifest)
    }

    /// The blob of one kind, whose checksum is known to be well-formed and strong.
    pub(crate) fn blob(&self, media: Media) -> Result<Blob, Problem> {
        let blob = self
            .data
            .iter()
            .find(|blob| media.names().contains(&blob.media_type.as_str()));
        let blob =
            blob.ok_or_else(|| Problem::malformed(format!("it lists no `{}`", media.names()[0])))?;
        blob.algorithm()?;
        Ok(blob.clone())
    }
}

impl Blob {
    pub(crate) fn algorithm(&self) -> Result<Algorithm, Problem> {
        match Algorithm::of_checksum(&self.checksum) {
            Ok(found @ (Algorithm::Sha256 | Algorithm::Sha384 | Algorithm::Sha512))
                if found.name() == self.checksum_algorithm =>
            {
                Ok(found)
            }
            _ => Err(Problem::malformed(
                "a blob's checksum is not a SHA-256, SHA-384 or SHA-512 sum",
            )),
        }
    }

    pub(crate) fn path(&self) -> String {
        let start = self.checksum.get(..2).unwrap_or_default();
        format!(
            "blobs/{}/{start}/{}",
            self.checksum_algorithm, self.checksum
        )
    }
}

/// The list of the keys that a cache offers, by fingerprint.
#[derive(Serialize, Deserialize)]
pub(crate) struct KeyIndex {
    pub(crate) keys: serde_json::Map<String, serde_json::Value>,
}
