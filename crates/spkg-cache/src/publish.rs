//! Writing to a cache in a folder.
//!
//! A manifest is written after its blobs, and every file aside and renamed, so a reader never
//! meets half an entry. Blobs are never removed: an install may be downloading the old ones.

use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use spkg_fetch::{Algorithm, Downloader, Network};
use spkg_host::tree::Walk;
use spkg_host::{AtomicFile, FileMode};
use spkg_spec::{ConcreteSpec, DepTypes, Order};
use spkg_store::{Store, create_like_parent};

use crate::build_info::BuildInfo;
use crate::index::published;
use crate::layout::{self, Blob, KeyIndex, Manifest, Media};
use crate::mirror::Reader;
use crate::{Error, Key, Mirror, Result, Signer, archive};

/// The version of the archive's layout, which Spack looks for in the spec.
const ARCHIVE_LAYOUT: u32 = 2;

/// Where every file is written before it gets its name.
const ASIDE: &str = "blobs";

/// Adds to one cache. It can be shared by threads.
pub struct Publisher {
    mirror: Mirror,
    root: PathBuf,
    signer: Option<Signer>,
    files: Downloader,
}

/// The outcome of [`Publisher::update_index`].
#[derive(Debug)]
pub struct Indexed {
    pub specs: usize,
    /// Why entries were left out.
    pub skipped: Vec<Error>,
}

impl Publisher {
    /// Specs are signed if there is a signer. The mirror must be a folder.
    pub fn new(mirror: Mirror, signer: Option<Signer>) -> Result<Self> {
        let root = spkg_fetch::address::local_path(&mirror.url)
            .ok_or_else(|| Error::NotAFolder(mirror.name.clone()))?;
        Ok(Self {
            mirror,
            root,
            signer,
            files: Downloader::new(Network::default()),
        })
    }

    pub fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    /// Removes the partial files that killed pushes left.
    pub fn sweep(&self) {
        spkg_host::sweep(&self.root.join(ASIDE));
    }

    /// Whether the cache has the spec's manifest and both its blobs.
    pub fn has(&self, spec: &ConcreteSpec) -> bool {
        let manifest = layout::spec_manifest(spec);
        let has = |media| {
            self.reader()
                .sole_blob(&manifest, media)
                .is_ok_and(|blob| self.root.join(blob.path()).is_file())
        };
        has(Media::Archive) && has(Media::Spec)
    }

    /// Adds or replaces a spec, which is in `prefix` and whose dependencies are in `store`.
    pub fn push(&self, spec: &ConcreteSpec, prefix: &Path, store: &Store) -> Result<()> {
        let info = build_info(spec, prefix, store)?;
        let archive = self.add_blob(Media::Archive, true, |output| {
            archive::pack(prefix, info, output)
        })?;
        let mut document = serde_json::to_value(spec).map_err(io::Error::from)?;
        document["buildcache_layout_version"] = ARCHIVE_LAYOUT.into();
        let description = self.add_blob(Media::Spec, true, |output| {
            output.write_all(document.to_string().as_bytes())
        })?;
        let mut text = manifest_text(vec![archive, description])?;
        if let Some(signer) = &self.signer {
            text = signer.sign(&text)?;
        }
        self.add_manifest(&layout::spec_manifest(spec), &text)
    }

    /// Offers the signer's public key to the cache's users.
    pub fn publish_signing_key(&self) -> Result<()> {
        self.signer
            .iter()
            .try_for_each(|signer| self.publish_key(signer.key()))
    }

    /// Offers a public key to the cache's users.
    pub fn publish_key(&self, key: &Key) -> Result<()> {
        self.add_document(
            &layout::key_manifest(&key.fingerprint()),
            Media::Key,
            key.public_armor()?.as_bytes(),
        )?;
        self.update_key_index()
    }

    /// Lists the cache's keys, since a web server cannot.
    pub fn update_key_index(&self) -> Result<()> {
        let manifests = self.manifests(layout::KEYS, layout::KEY_SUFFIX)?;
        let fingerprints = manifests
            .iter()
            .filter_map(|path| path.rsplit('/').next()?.strip_suffix(layout::KEY_SUFFIX));
        let keys = fingerprints
            .map(|fingerprint| (fingerprint.to_owned(), serde_json::json!({})))
            .collect();
        self.add_document(
            layout::KEY_INDEX,
            Media::KeyIndex,
            &serde_json::to_vec(&KeyIndex { keys }).map_err(io::Error::from)?,
        )
    }

    /// Lists the cache's specs in its index, from which solvers learn what they may reuse.
    ///
    /// If the mirror has a view, that index is written, with the specs that `keep` accepts.
    pub fn update_index(&self, keep: &dyn Fn(&ConcreteSpec) -> bool) -> Result<Indexed> {
        let (mut specs, mut skipped) = (Vec::new(), Vec::new());
        let mut known = rustc_hash::FxHashMap::default();
        for manifest in self.manifests(layout::SPECS, layout::SPEC_SUFFIX)? {
            match self
                .reader()
                .sole_blob(&manifest, Media::Spec)
                .and_then(|blob| self.reader().spec(&blob))
            {
                Ok(spec) => specs.push(shared(&spec, &mut known)),
                Err(error) => skipped.push(error),
            }
        }
        specs.retain(keep);
        self.write_index(&specs)?;
        Ok(Indexed {
            specs: specs.len(),
            skipped,
        })
    }

    /// Replaces the index by one that says that the cache has `specs`.
    pub fn write_index(&self, specs: &[ConcreteSpec]) -> Result<()> {
        let index = published::write(specs).map_err(io::Error::from)?;
        self.add_document(
            &layout::index_manifest(self.mirror.view.as_deref()),
            Media::Index,
            &index,
        )
    }

    fn reader(&self) -> Reader<'_> {
        Reader {
            mirror: &self.mirror,
            downloader: &self.files,
            observer: &(),
        }
    }

    /// The paths, from the root, of the manifests of one kind.
    fn manifests(&self, folder: &str, suffix: &str) -> io::Result<Vec<String>> {
        let mut paths = Vec::new();
        for entry in Walk::below(&self.root.join(folder)) {
            let entry = entry?;
            let path = entry.relative_to(&self.root).to_str();
            paths.extend(
                path.filter(|path| path.ends_with(suffix))
                    .map(str::to_owned),
            );
        }
        Ok(paths)
    }

    fn add_document(&self, manifest: &str, media: Media, content: &[u8]) -> Result<()> {
        let blob = self.add_blob(media, false, |output| output.write_all(content))?;
        self.add_manifest(manifest, &manifest_text(vec![blob])?)
    }

    fn add_manifest(&self, path: &str, text: &str) -> Result<()> {
        let write = |path, text: &str| {
            let mut aside = self.start_file()?;
            aside.write_all(text.as_bytes())?;
            self.put(aside, path)
        };
        if !self.root.join(layout::LAYOUT).exists() {
            write(layout::LAYOUT, r#"{"signing": "gpg"}"#)?;
        }
        Ok(write(path, text)?)
    }

    /// Whoever may read the cache's folder may read the file, whatever our umask is.
    fn start_file(&self) -> io::Result<AtomicFile> {
        let folder = self.root.join(ASIDE);
        spkg_host::create_shared_folder(&self.root)?;
        create_like_parent(&folder)?;
        let mode = fs_err::metadata(&self.root)?.mode() & 0o644;
        AtomicFile::with_mode(folder.join("new"), FileMode::Exactly(mode))
    }

    fn put(&self, aside: AtomicFile, path: &str) -> io::Result<()> {
        let path = self.root.join(path);
        create_like_parent(path.parent().unwrap_or(&self.root))?;
        aside.commit_as(path)
    }

    fn add_blob(
        &self,
        media: Media,
        compress: bool,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Blob> {
        let mut aside = self.start_file()?;
        if compress {
            let mut output = BufWriter::with_capacity(
                1 << 17,
                GzEncoder::new(&mut aside, Compression::default()),
            );
            write(&mut output)?;
            output.into_inner()?.finish()?;
        } else {
            write(&mut aside)?;
        }
        let content_length = aside.file().stream_position()?;
        aside.file().rewind()?;
        let blob = Blob {
            content_length,
            media_type: media.names()[0].to_owned(),
            compression: if compress { "gzip" } else { "none" }.to_owned(),
            checksum_algorithm: Algorithm::Sha256.name().to_owned(),
            checksum: Algorithm::Sha256.sum(aside.file())?,
        };
        self.put(aside, &blob.path())?;
        Ok(blob)
    }
}

/// On short lines, since GnuPG cuts long ones when it verifies.
fn manifest_text(blobs: Vec<Blob>) -> io::Result<String> {
    Ok(serde_json::to_string_pretty(&Manifest::new(blobs))?)
}

/// The same spec, made of the nodes in `known`. Thousands of separate graphs would not fit in memory.
fn shared(
    spec: &ConcreteSpec,
    known: &mut rustc_hash::FxHashMap<String, ConcreteSpec>,
) -> ConcreteSpec {
    if let Some(found) = known.get(spec.dag_hash()) {
        return found.clone();
    }
    let mut node = spec.node().clone();
    for child in node
        .dependencies
        .iter_mut()
        .map(|edge| &mut edge.spec)
        .chain(&mut node.build_spec)
    {
        *child = shared(child, known);
    }
    let joined = ConcreteSpec::with_hash(node, spec.dag_hash());
    known.insert(spec.dag_hash().to_owned(), joined.clone());
    joined
}

fn build_info(spec: &ConcreteSpec, prefix: &Path, store: &Store) -> Result<BuildInfo> {
    let installs = store.installs()?;
    let mut info = BuildInfo {
        sbang_install_path: Some(crate::install::sbang_of(store)),
        buildpath: store.root().to_owned(),
        relative_prefix: prefix
            .strip_prefix(store.root())
            .unwrap_or(prefix)
            .to_owned(),
        hardlinks_deduped: true,
        ..BuildInfo::default()
    };
    for node in spec
        .traverse(Order::Pre, DepTypes::all())
        .into_iter()
        .filter(|node| !node.is_external())
    {
        let path = if node == spec {
            prefix.to_owned()
        } else {
            installs.prefix(node)?
        };
        info.hash_to_prefix.insert(node.dag_hash().to_owned(), path);
    }
    Ok(info)
}
