//! Converting the entries that Spack 0.x wrote, which are all below `build_cache`.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use spkg_fetch::address::join;
use spkg_fetch::{Algorithm, Request};
use spkg_spec::ConcreteSpec;

use crate::cache::for_each;
use crate::keys::{unverified_text, verified_text};
use crate::layout::{Media, hash_before};
use crate::{Error, Key, Listed, Problem, Publisher, Result};

const OLD: &str = "build_cache";
const LARGEST_SPEC: u64 = 64 << 20;

/// The outcome of [`Publisher::migrate`].
#[derive(Debug, Default)]
pub struct Migrated {
    /// How many of the old specs the cache now has in the current layout.
    pub specs: usize,
    pub failures: Vec<Error>,
}

impl Publisher {
    /// Enters each old spec in the current layout. With `trusted` keys, one must have signed it.
    ///
    /// With `delete_old`, the old files of each converted spec go, and the old index if all were.
    pub fn migrate(&self, trusted: Option<&[Key]>, delete_old: bool) -> Result<Migrated> {
        self.refuse_registry("old layout")?;
        let files = self.cache().list(OLD)?;
        let (mut descriptions, mut archives) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        for path in files.iter().map(|file| file.path.as_str()) {
            if let Some(hash) = hash_before(path.trim_end_matches(".sig"), ".spec.json") {
                descriptions.entry(hash).or_default().push(path);
            }
            archives.extend(hash_before(path, ".spack").map(|hash| (hash, path)));
        }
        let convert = |(hash, paths): &(&str, Vec<&str>)| {
            // A signed description sorts after an unsigned one.
            let (description, archive) = (paths[paths.len() - 1], archives.get(hash).copied());
            let lost = || {
                self.mirror()
                    .blame(description, Problem::malformed("its archive is missing"))
            };
            self.convert(description, archive.ok_or_else(lost)?, trusted)?;
            let mut old = paths.iter().copied().chain(archive).filter(|_| delete_old);
            old.try_for_each(|path| self.cache().remove(path))
        };
        let mut migrated = Migrated::default();
        for outcome in for_each(&Vec::from_iter(descriptions), convert) {
            match outcome {
                Ok(()) => migrated.specs += 1,
                Err(error) => migrated.failures.push(error),
            }
        }
        if migrated.specs > 0 {
            migrated
                .failures
                .extend(self.update_index(Listed::All)?.skipped);
            self.publish_signing_key()?;
        }
        if delete_old && migrated.failures.is_empty() {
            for index in ["index.json", "index.json.hash"] {
                self.cache().remove(&format!("{OLD}/{index}"))?;
            }
        }
        Ok(migrated)
    }

    fn convert(&self, description: &str, archive: &str, trusted: Option<&[Key]>) -> Result<()> {
        let (cache, mirror) = (self.cache(), self.mirror());
        let downloader = cache.reader().downloader;
        let malformed =
            |reason: &dyn std::fmt::Display| mirror.blame(description, Problem::malformed(reason));
        let bytes = downloader.read(&join(&mirror.url, description), LARGEST_SPEC, &());
        let bytes = bytes.map_err(|error| mirror.blame(description, error))?;
        let text = String::from_utf8_lossy(&bytes);
        let text =
            trusted.map_or_else(|| unverified_text(&text), |keys| verified_text(&text, keys));
        let text = text.map_err(|error| mirror.blame(description, error))?;
        let spec: ConcreteSpec = serde_json::from_str(&text).map_err(|error| malformed(&error))?;
        let document: Value = serde_json::from_str(&text).map_err(|error| malformed(&error))?;
        if cache.has(&spec)? {
            return Ok(());
        }
        let (Some(1..), Some(expected)) = (
            document["buildcache_layout_version"].as_u64(),
            document["binary_cache_checksum"]["hash"].as_str(),
        ) else {
            return Err(malformed(
                &"its archive has a format from before Spack 0.18",
            ));
        };
        let mut draft = cache.draft()?;
        let url = join(&mirror.url, archive);
        let downloaded = downloader.download(&url, draft.file(), &Request::default(), &());
        downloaded.map_err(|error| mirror.blame(archive, error))?;
        let actual = Algorithm::Sha256.sum(draft.file())?;
        if actual != expected {
            let expected = expected.to_owned();
            return Err(mirror.blame(archive, Problem::Checksum { expected, actual }));
        }
        let blob = cache.add_blob(Media::Archive, true, draft)?;
        self.enter_document(&spec, document, &blob)
    }
}
