//! The files of a cache: blobs named by their checksum, and manifests that list blobs.

use serde::{Deserialize, Serialize};
use spkg_fetch::Algorithm;
use spkg_fetch::address::polite_name;
use spkg_spec::ConcreteSpec;

use crate::Problem;
use crate::keys::{Key, unverified_text, verified_text};
use crate::oci::{self, Descriptor, ImageManifest};

const VERSION: u32 = 3;

pub(crate) const LAYOUT: &str = "v3/layout.json";
pub(crate) const MANIFESTS: &str = "v3/manifests";
pub(crate) const SPECS: &str = "v3/manifests/spec";
const SPEC_SUFFIX: &str = ".spec.manifest.json";
pub(crate) const KEYS: &str = "v3/manifests/key";
pub(crate) const KEY_SUFFIX: &str = ".key.manifest.json";
pub(crate) const KEY_INDEX: &str = "v3/manifests/key/keys.manifest.json";
const TAG_SUFFIX: &str = ".spack";
const LONGEST_TAG: usize = 128;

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

/// How a cache arranges its entries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// In a folder, in a bucket or on a web server.
    Files,
    /// In a registry. A spec is an image whose configuration describes it, and whose last layer is
    /// its archive.
    Images,
}

impl Layout {
    pub(crate) fn spec_manifest(self, spec: &ConcreteSpec) -> String {
        let name = polite_name(&format!(
            "{}-{}-{}",
            spec.name,
            spec.version,
            spec.dag_hash()
        ));
        if self == Self::Files {
            let folder = polite_name(&spec.name).replace("..", "__");
            return format!("{SPECS}/{folder}/{name}{SPEC_SUFFIX}");
        }
        let mut tag = name.replace('+', "_") + TAG_SUFFIX;
        if tag.len() > LONGEST_TAG {
            tag.replace_range(LONGEST_TAG / 2..tag.len() - LONGEST_TAG / 2, "");
        }
        format!("manifests/{tag}")
    }

    pub(crate) fn specs_folder(self) -> &'static str {
        match self {
            Self::Files => SPECS,
            Self::Images => "manifests",
        }
    }

    /// The hash in the path of a spec's manifest, or `None` for any other path.
    pub(crate) fn hash_in(self, path: &str) -> Option<&str> {
        match self {
            Self::Files => path.strip_suffix(SPEC_SUFFIX)?.rsplit(['-', '/']).next(),
            Self::Images => hash_before(path, TAG_SUFFIX),
        }
    }

    pub(crate) fn is_spec(self, path: &str) -> bool {
        self.hash_in(path).is_some()
    }

    /// A registry has no views.
    pub(crate) fn index_manifest(self, view: Option<&str>) -> String {
        let view = view.map(|view| format!("{view}/")).unwrap_or_default();
        match self {
            Self::Files => format!("v3/manifests/index/{view}index.manifest.json"),
            Self::Images => format!("manifests/index{TAG_SUFFIX}"),
        }
    }

    pub(crate) fn blob_path(self, blob: &Blob) -> String {
        let (algorithm, checksum) = (&blob.checksum_algorithm, &blob.checksum);
        let start = checksum.get(..2).unwrap_or_default();
        match self {
            Self::Files => format!("blobs/{algorithm}/{start}/{checksum}"),
            Self::Images => format!("blobs/{algorithm}:{checksum}"),
        }
    }

    /// What the text of a manifest lists. If there are `trusted` keys, one must have signed it.
    pub(crate) fn manifest(self, text: &str, trusted: Option<&[Key]>) -> Result<Manifest, Problem> {
        let image = || serde_json::from_str::<ImageManifest>(text).map_err(not_a_manifest);
        match (self, trusted) {
            (Self::Files, Some(keys)) => Manifest::parse(&verified_text(text, keys)?),
            (Self::Files, None) => Manifest::parse(&unverified_text(text)?),
            (Self::Images, Some(_)) => {
                let signed = image()?.annotations.remove(oci::SIGNED_MANIFEST);
                Self::Files.manifest(&signed.unwrap_or_default(), trusted)
            }
            (Self::Images, None) => {
                let ImageManifest { config, layers, .. } = image()?;
                let parts = [
                    (Some(&config), Media::Spec),
                    (layers.last(), Media::Archive),
                    (layers.first(), Media::Index),
                ];
                let blobs = parts.map(|(part, media)| Some(Blob::described(part?, media)));
                Ok(Manifest::new(blobs.into_iter().flatten().collect()))
            }
        }
    }
}

/// The hash in a path that ends in `-HASH` and then in `suffix`.
pub(crate) fn hash_before<'a>(path: &'a str, suffix: &str) -> Option<&'a str> {
    Some(path.strip_suffix(suffix)?.rsplit_once('-')?.1)
}

/// Whether a file in a folder or a bucket is named as blobs are.
pub(crate) fn is_blob(path: &str) -> bool {
    let ["blobs", algorithm, start, checksum] = path.split('/').collect::<Vec<_>>()[..] else {
        return false;
    };
    Algorithm::of_checksum(checksum).is_ok_and(|it| it.name() == algorithm)
        && checksum.starts_with(start)
}

pub(crate) fn key_manifest(fingerprint: &str) -> String {
    format!("{KEYS}/{}{KEY_SUFFIX}", polite_name(fingerprint))
}

fn not_a_manifest(error: serde_json::Error) -> Problem {
    Problem::malformed(format!("not a manifest: {error}"))
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u32,
    pub(crate) data: Vec<Blob>,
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

    fn parse(text: &str) -> Result<Self, Problem> {
        let manifest: Self = serde_json::from_str(text).map_err(not_a_manifest)?;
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

    /// The blob that an image refers to. Nothing is known about its checksum yet.
    pub(crate) fn described(descriptor: &Descriptor, media: Media) -> Self {
        let (algorithm, checksum) = descriptor.digest.split_once(':').unwrap_or_default();
        let is_gzip = matches!(media, Media::Archive);
        Self {
            content_length: descriptor.size,
            media_type: media.names()[0].to_owned(),
            compression: if is_gzip { "gzip" } else { "none" }.to_owned(),
            checksum_algorithm: algorithm.to_owned(),
            checksum: checksum.to_owned(),
        }
    }

    pub(crate) fn descriptor(&self, media_type: &str) -> Descriptor {
        Descriptor {
            media_type: media_type.to_owned(),
            digest: format!("{}:{}", self.checksum_algorithm, self.checksum),
            size: self.content_length,
        }
    }
}

/// The list of the keys that a cache offers, by fingerprint.
#[derive(Serialize, Deserialize)]
pub(crate) struct KeyIndex {
    pub(crate) keys: serde_json::Map<String, serde_json::Value>,
}
