//! `install_manifest.json`: what each file of a prefix was like when it was installed.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::{self, BufRead};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use spkg_host::tree::if_found;

use crate::Result;
use crate::files::walk;
use crate::prefix::{MANIFEST, METADATA, UNFINISHED};

/// What Spack writes in `.spack/` after the manifest, so that it is never compared.
const WRITTEN_LATER: [&str; 2] = ["install_times.json", "spack-build-out.txt.gz"];

/// How a path differs from its manifest. Serialized in Spack's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`describe` gives each meaning")]
pub enum Difference {
    Added,
    Deleted,
    Owner,
    Group,
    Mode,
    Link,
    Size,
    Time,
    Content,
    ManifestMissing,
    ManifestDamaged,
    NotOwned,
}

impl Difference {
    /// The word that Spack uses for it.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Deleted => "deleted",
            Self::Owner => "owner",
            Self::Group => "group",
            Self::Mode => "mode",
            Self::Link => "link",
            Self::Size => "size",
            Self::Time => "mtime",
            Self::Content => "hash",
            Self::ManifestMissing => "manifest missing",
            Self::ManifestDamaged => "manifest corrupted",
            Self::NotOwned => "not owned by any package",
        }
    }
}

/// The differences of each path that has any.
pub type Differences = BTreeMap<String, Vec<Difference>>;

type Manifest = BTreeMap<String, Entry>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Entry {
    mode: u32,
    owner: u32,
    group: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    dest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
}

impl Entry {
    fn of(path: &Path, metadata: &Metadata) -> io::Result<Self> {
        let (mode, owner, group) = (metadata.mode(), metadata.uid(), metadata.gid());
        let mut entry = Self {
            mode,
            owner,
            group,
            ..Self::default()
        };
        if metadata.is_symlink() {
            entry.dest = Some(key(&fs_err::read_link(path)?));
        } else if metadata.is_file() {
            entry.hash = Some(content_hash(path)?);
            // Spack compares for equality with Python's `st_mtime`, which is this very sum.
            entry.time = Some(metadata.mtime() as f64 + 1e-9 * metadata.mtime_nsec() as f64);
            entry.size = Some(metadata.len());
        }
        Ok(entry)
    }

    fn differences(&self, now: &Self) -> Vec<Difference> {
        let drift = self
            .time
            .zip(now.time)
            .map_or(0.0, |(then, now)| (then - now).abs());
        let checks = [
            (self.owner != now.owner, Difference::Owner),
            (self.group != now.group, Difference::Group),
            (
                self.mode != now.mode && now.dest.is_none(),
                Difference::Mode,
            ),
            (self.dest != now.dest, Difference::Link),
            (self.size != now.size, Difference::Size),
            (drift > 1e-6, Difference::Time),
            (self.hash != now.hash, Difference::Content),
        ];
        checks
            .into_iter()
            .filter_map(|(differs, how)| differs.then_some(how))
            .collect()
    }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn content_hash(path: &Path) -> io::Result<String> {
    let mut reader = io::BufReader::with_capacity(1 << 17, fs_err::File::open(path)?);
    let mut hasher = Sha1::new();
    loop {
        let block = reader.fill_buf()?;
        if block.is_empty() {
            return Ok(data_encoding::BASE32.encode(&hasher.finalize()));
        }
        hasher.update(block);
        let length = block.len();
        reader.consume(length);
    }
}

/// The store's own bookkeeping, which no manifest describes.
fn is_bookkeeping(prefix: &Path, path: &Path) -> bool {
    is_metadata(prefix, path, [MANIFEST, UNFINISHED])
}

fn is_metadata(prefix: &Path, path: &Path, names: [&str; 2]) -> bool {
    names
        .iter()
        .any(|name| path.ends_with(name) && *path == prefix.join(METADATA).join(name))
}

/// The text of a manifest of `prefix` as it is now.
pub(crate) fn describe(prefix: &Path) -> Result<Vec<u8>> {
    let mut manifest = Manifest::new();
    walk(prefix, &mut |path, metadata| {
        if !is_bookkeeping(prefix, path) {
            manifest.insert(key(path), Entry::of(path, metadata)?);
        }
        Ok(())
    })?;
    Ok(serde_json::to_vec(&manifest).map_err(io::Error::from)?)
}

fn read(prefix: &Path) -> Result<Result<Manifest, Difference>> {
    Ok(
        match if_found(fs_err::read(prefix.join(METADATA).join(MANIFEST)))? {
            Some(text) => serde_json::from_slice(&text).map_err(|_| Difference::ManifestDamaged),
            None => Err(Difference::ManifestMissing),
        },
    )
}

fn only(path: &Path, differences: Vec<Difference>) -> Differences {
    Some((key(path), differences))
        .filter(|(_, found)| !found.is_empty())
        .into_iter()
        .collect()
}

/// Compares every file of `prefix` with its manifest.
pub fn check_prefix(prefix: &Path) -> Result<Differences> {
    let mut manifest = match read(prefix)? {
        Ok(manifest) => manifest,
        Err(problem) => return Ok(only(prefix, vec![problem])),
    };
    let mut found = Differences::new();
    walk(prefix, &mut |path, metadata| {
        let recorded = manifest.remove(&key(path));
        if !is_bookkeeping(prefix, path) && !is_metadata(prefix, path, WRITTEN_LATER) {
            let differences = match recorded {
                Some(entry) => entry.differences(&Entry::of(path, metadata)?),
                None => vec![Difference::Added],
            };
            found.extend(only(path, differences));
        }
        Ok(())
    })?;
    found.extend(
        manifest
            .into_keys()
            .map(|path| (path, vec![Difference::Deleted])),
    );
    Ok(found)
}

/// Compares one file, given by its absolute path, with the manifest of the prefix that holds it.
pub fn check_file(path: &Path) -> Result<Differences> {
    let is_prefix = |folder: &&Path| folder.join(METADATA).join(crate::prefix::SPEC).exists();
    let Some(prefix) = path.ancestors().find(is_prefix) else {
        return Ok(only(path, vec![Difference::NotOwned]));
    };
    let differences = match read(prefix)?.map(|mut manifest| manifest.remove(&key(path))) {
        Err(problem) => vec![problem],
        Ok(None) => vec![Difference::NotOwned],
        Ok(Some(entry)) => match if_found(fs_err::symlink_metadata(path))? {
            Some(metadata) => entry.differences(&Entry::of(path, &metadata)?),
            None => vec![Difference::Deleted],
        },
    };
    Ok(only(path, differences))
}
