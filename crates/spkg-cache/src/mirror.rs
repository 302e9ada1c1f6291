//! Reading the manifests and blobs of one cache.

use std::fs::File;
use std::io::{Read, Seek};

use spkg_fetch::address::{is_registry, join, redact};
use spkg_fetch::unpack::decompress;
use spkg_fetch::{Account, Downloader, Observer, Request};
use spkg_spec::{ConcreteSpec, Spec};

use crate::keys::Key;
use crate::layout::{self, Blob, KeyIndex, Layout, Manifest, Media};
use crate::{Error, Problem, Result};

const LARGEST_MANIFEST: u64 = 1 << 20;
/// Bounds the memory that a blob other than an archive may take, compressed or not.
const LARGEST_DOCUMENT: u64 = 2 << 30;

/// One direction, reading or writing, of a mirror that holds binaries.
#[derive(Debug, Clone, Default)]
pub struct Mirror {
    pub name: String,
    pub url: String,
    pub account: Account,
    /// The name of an index that lists only part of the cache.
    pub view: Option<String>,
    /// Whether its manifests carry signatures that must be verified.
    pub signed: bool,
    /// If there are any, only specs that satisfy one are used.
    pub include: Vec<Spec>,
    /// Specs that satisfy one are not used.
    pub exclude: Vec<Spec>,
}

impl Mirror {
    pub fn is_registry(&self) -> bool {
        is_registry(&self.url)
    }

    pub(crate) fn layout(&self) -> Layout {
        if self.is_registry() {
            Layout::Images
        } else {
            Layout::Files
        }
    }

    /// The address of a spec's manifest, with no credentials.
    pub fn manifest_url(&self, spec: &ConcreteSpec) -> String {
        spkg_host::secrets::without_logins(&join(&self.url, &self.layout().spec_manifest(spec)))
    }

    /// The address of the cache and the path in it, for what [`Self::manifest_url`] gives.
    pub fn split_manifest_url(url: &str) -> Option<(&str, &str)> {
        let layout = if is_registry(url) {
            Layout::Images
        } else {
            Layout::Files
        };
        let at = url.rfind(&format!("/{}/", layout.specs_folder()))?;
        Some((&url[..at], &url[at + 1..]))
    }

    /// Whether the mirror's filters let the spec through.
    pub fn admits(&self, spec: &ConcreteSpec) -> bool {
        let matches = |patterns: &[Spec]| patterns.iter().any(|pattern| spec.satisfies(pattern));
        (self.include.is_empty() || matches(&self.include)) && !matches(&self.exclude)
    }

    /// The public keys that the cache offers. Nothing vouches for them.
    pub fn keys(&self, downloader: &Downloader) -> Result<Vec<Key>> {
        if self.is_registry() {
            return Ok(Vec::new());
        }
        let reader = Reader {
            mirror: self,
            downloader,
            observer: &(),
            is_prompt: true,
        };
        let blob = match reader.sole_blob(layout::KEY_INDEX, Media::KeyIndex) {
            Err(error) if error.is_absence() => return Ok(Vec::new()),
            blob => blob?,
        };
        let index: KeyIndex = reader.document(&blob, |text| serde_json::from_slice(text))?;
        let mut keys = Vec::new();
        for fingerprint in index.keys.keys() {
            let blob = reader.sole_blob(&layout::key_manifest(fingerprint), Media::Key)?;
            // A blob must not bring along keys that the index does not show.
            let found = reader.document(&blob, Key::parse_all)?.into_iter();
            keys.extend(
                found
                    .filter(|key| key.fingerprint().eq_ignore_ascii_case(fingerprint))
                    .map(Key::into_public),
            );
        }
        Ok(keys)
    }

    pub(crate) fn blame(&self, path: &str, problem: impl Into<Problem>) -> Error {
        let file = redact(&join(&self.url, path));
        Error::Mirror {
            mirror: self.name.clone(),
            file,
            problem: Box::new(problem.into()),
        }
    }
}

/// A mirror and the means to reach it. Every error names the mirror and the file.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(crate) mirror: &'a Mirror,
    pub(crate) downloader: &'a Downloader,
    pub(crate) observer: &'a dyn Observer,
    /// Whether somebody waits for its manifests before they start anything, as an install does.
    pub(crate) is_prompt: bool,
}

impl Reader<'_> {
    /// The text of a manifest, with its signature if it has one.
    pub(crate) fn manifest_text(&self, path: &str) -> Result<String> {
        let request = Request {
            limit: Some(LARGEST_MANIFEST),
            promptly: self.is_prompt,
            ..Request::default()
        };
        let read =
            self.downloader
                .read_with(&join(&self.mirror.url, path), &request, self.observer);
        let (bytes, _) = read.map_err(|error| self.mirror.blame(path, error))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// What a manifest lists, with no regard to its signature.
    pub(crate) fn manifest(&self, path: &str) -> Result<Manifest> {
        let manifest = self
            .mirror
            .layout()
            .manifest(&self.manifest_text(path)?, None);
        manifest.map_err(|problem| self.mirror.blame(path, problem))
    }

    /// The blob of one kind that a manifest lists, with no regard to its signature.
    pub(crate) fn sole_blob(&self, path: &str, media: Media) -> Result<Blob> {
        let blob = self.manifest(path)?.blob(media);
        blob.map_err(|problem| self.mirror.blame(path, problem))
    }

    /// Downloads a blob into an empty file and verifies it.
    pub(crate) fn download(&self, blob: &Blob, file: &mut File) -> Result<()> {
        let request = Request {
            limit: Some(blob.content_length),
            ..Request::default()
        };
        let url = join(&self.mirror.url, &self.path(blob));
        let outcome = self
            .downloader
            .download(&url, file, &request, self.observer);
        outcome.map_err(|error| self.mirror.blame(&self.path(blob), error))?;
        self.verify(blob, &*file)?;
        Ok(file.rewind()?)
    }

    /// Downloads, verifies, decompresses and parses a blob that fits in memory.
    pub(crate) fn document<T, E: std::fmt::Display>(
        &self,
        blob: &Blob,
        parse: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<T> {
        let path = self.path(blob);
        let malformed =
            |reason: &dyn std::fmt::Display| self.mirror.blame(&path, Problem::malformed(reason));
        let limit = blob.content_length.min(LARGEST_DOCUMENT);
        let bytes = self
            .downloader
            .read(&join(&self.mirror.url, &path), limit, self.observer);
        let mut bytes = bytes.map_err(|error| self.mirror.blame(&path, error))?;
        self.verify(blob, &bytes[..])?;
        if blob.compression != "none" {
            let mut plain = Vec::new();
            let read = decompress(&bytes[..])
                .and_then(|content| content.take(LARGEST_DOCUMENT).read_to_end(&mut plain));
            read.map_err(|error| malformed(&error))?;
            bytes = plain;
        }
        parse(&bytes).map_err(|error| malformed(&error))
    }

    pub(crate) fn spec(&self, blob: &Blob) -> Result<ConcreteSpec> {
        self.document(blob, |text| serde_json::from_slice(text))
    }

    pub(crate) fn path(&self, blob: &Blob) -> String {
        self.mirror.layout().blob_path(blob)
    }

    fn verify(&self, blob: &Blob, content: impl Read) -> Result<()> {
        let blame = |problem| self.mirror.blame(&self.path(blob), problem);
        let actual = blob.algorithm().map_err(blame)?.sum(content)?;
        if !actual.eq_ignore_ascii_case(&blob.checksum) {
            return Err(blame(Problem::Checksum {
                expected: blob.checksum.clone(),
                actual,
            }));
        }
        Ok(())
    }
}
