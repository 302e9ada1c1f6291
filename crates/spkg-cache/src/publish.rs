//! Adding specs, images and keys to a cache.
//!
//! A push removes nothing: an install may be downloading the blobs that it replaces.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use spkg_fetch::ImageName;
use spkg_fetch::address::local_path;
use spkg_fetch::storage::Draft;
use spkg_shell::Changes;
use spkg_spec::{ConcreteSpec, DepTypes, Order};
use spkg_store::Store;

use crate::build_info::BuildInfo;
use crate::images::{self, Images, Layer};
use crate::layout::{self, Blob, Layout, Manifest, Media};
use crate::oci::{self, ImageManifest};
use crate::{Cache, Error, Key, Mirror, Result, Signer, archive};

/// The version of the archive's layout, which Spack looks for in the spec.
const ARCHIVE_LAYOUT: u32 = 2;

/// Adds to one cache. It can be shared by threads.
pub struct Publisher {
    cache: Cache,
    signer: Option<Signer>,
    images: Images,
}

/// An archive that is in the cache, but that no manifest lists yet.
#[derive(Debug)]
pub struct Uploaded {
    blob: Blob,
    prefix: String,
}

impl Publisher {
    /// Specs are signed if there is a signer. A web server cannot be written to.
    pub fn new(cache: Cache, signer: Option<Signer>) -> Result<Self> {
        let mirror = cache.mirror();
        if local_path(&mirror.url).is_none()
            && !mirror.is_registry()
            && !mirror.url.starts_with("s3://")
        {
            return Err(Error::ReadOnly(mirror.name.clone()));
        }
        Ok(Self {
            cache,
            signer,
            images: Images::default(),
        })
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    pub fn mirror(&self) -> &Mirror {
        self.cache.mirror()
    }

    /// Puts the images of a registry on top of `base`, and copies its layers for these specs.
    pub fn set_base_image(&mut self, base: ImageName, specs: &[ConcreteSpec]) -> Result<()> {
        self.images.base = Some(base);
        specs
            .iter()
            .try_for_each(|spec| self.images.base_for(&self.cache, spec).map(drop))
    }

    /// Adds or replaces a spec, which is in `prefix` and whose dependencies are in `store`.
    pub fn push(&self, spec: &ConcreteSpec, prefix: &Path, store: &Store) -> Result<()> {
        self.enter(spec, &self.upload(spec, prefix, store)?, &Changes::new())
    }

    /// The first half of [`Self::push`], which packs the prefix and stores its archive.
    pub fn upload(&self, spec: &ConcreteSpec, prefix: &Path, store: &Store) -> Result<Uploaded> {
        let info = build_info(spec, prefix, store)?;
        let (draft, sum) = self.compressed(|output| archive::pack(prefix, info, output))?;
        let blob = self.cache.add_blob(Media::Archive, true, draft)?;
        if let Some(sum) = sum {
            let layer = Layer {
                descriptor: blob.descriptor(oci::LAYER),
                prefix: Some(prefix.to_owned()),
                diff_id: format!("sha256:{sum}"),
            };
            self.images.remember(spec, Some(layer));
        }
        let prefix = prefix.display().to_string();
        Ok(Uploaded { blob, prefix })
    }

    /// The second half, after which the spec can be installed.
    ///
    /// In a registry the entry is an image, with the dependencies that have been uploaded so far,
    /// and with `changes` to its variables.
    pub fn enter(&self, spec: &ConcreteSpec, archive: &Uploaded, changes: &Changes) -> Result<()> {
        let mut document = serde_json::to_value(spec).map_err(io::Error::from)?;
        let Uploaded { blob, prefix } = archive;
        if !self.mirror().is_registry() {
            return self.enter_document(spec, document, blob);
        }
        let layers = self
            .images
            .layers(&self.cache, &images::contents(std::slice::from_ref(spec)))?;
        let base = self.images.base_for(&self.cache, spec)?;
        let mut image = base.with(layers.into_iter().flatten(), changes);
        image.config["spec"] = document["spec"].take();
        image.config["buildcache_layout_version"] = ARCHIVE_LAYOUT.into();
        image.config["binary_cache_checksum"] =
            json!({"hash_algorithm": "sha256", "hash": blob.checksum});
        image.config["archive_size"] = blob.content_length.into();
        image.config["archive_compression"] = "gzip".into();
        let (config, mut manifest) = image.store_config(&self.cache)?;
        let mut annotate = |key: &str, text| manifest.annotations.insert(key.to_owned(), text);
        annotate(oci::DESCRIPTION, spec.label());
        annotate(oci::PREFIX, prefix.clone());
        if self.signer.is_some() {
            annotate(
                oci::SIGNED_MANIFEST,
                self.signed_text(vec![blob.clone(), config])?,
            );
        }
        self.add_image(&Layout::Images.spec_manifest(spec), &manifest)
    }

    /// Enters a spec, which `document` describes, in a folder or a bucket.
    pub(crate) fn enter_document(
        &self,
        spec: &ConcreteSpec,
        mut document: Value,
        archive: &Blob,
    ) -> Result<()> {
        document["buildcache_layout_version"] = ARCHIVE_LAYOUT.into();
        let (draft, _) =
            self.compressed(|output| output.write_all(document.to_string().as_bytes()))?;
        let description = self.cache.add_blob(Media::Spec, true, draft)?;
        let text = self.signed_text(vec![archive.clone(), description])?;
        self.cache
            .add_manifest(&Layout::Files.spec_manifest(spec), &text)
    }

    /// Makes an image of `roots` and all that they need to run, whose layers the registry must have.
    pub fn tag(
        &self,
        tag: &str,
        roots: &[ConcreteSpec],
        changes: &Changes,
        store: &Store,
    ) -> Result<()> {
        let (specs, installs) = (images::contents(roots), store.installs()?);
        let mut layers = Vec::new();
        for (spec, layer) in specs.iter().zip(self.images.layers(&self.cache, &specs)?) {
            let layer = layer.ok_or_else(|| Error::NoLayer(spec.label()))?;
            let here = installs.prefix(spec)?;
            if let Some(prefix) = layer.prefix.clone().filter(|there| *there != here) {
                return Err(Error::LayerElsewhere(spec.label(), prefix));
            }
            layers.push(layer);
        }
        let first = specs.first().ok_or(Error::EmptyImage)?;
        let image = self
            .images
            .base_for(&self.cache, first)?
            .with(layers, changes);
        let (_, manifest) = image.store_config(&self.cache)?;
        self.add_image(&format!("manifests/{tag}"), &manifest)
    }

    /// Offers the signer's public key to the cache's users. A registry has no place for it.
    pub fn publish_signing_key(&self) -> Result<()> {
        match &self.signer {
            Some(signer) if !self.mirror().is_registry() => self.publish_key(signer.key()),
            _ => Ok(()),
        }
    }

    /// Offers a public key to the cache's users.
    pub fn publish_key(&self, key: &Key) -> Result<()> {
        self.refuse_registry("keys")?;
        let path = layout::key_manifest(&key.fingerprint());
        let text = self.document(Media::Key, key.public_armor()?.as_bytes())?;
        self.cache.add_manifest(&path, &text)?;
        self.update_key_index()
    }

    pub(crate) fn refuse_registry(&self, what: &'static str) -> Result<()> {
        match self.mirror().is_registry() {
            true => Err(Error::NotInRegistry(self.mirror().name.clone(), what)),
            false => Ok(()),
        }
    }

    /// Stores a blob, and returns the text of a manifest that lists only it.
    pub(crate) fn document(&self, media: Media, content: &[u8]) -> Result<String> {
        Ok(manifest_text(vec![
            self.cache.add_plain_blob(media, content)?,
        ])?)
    }

    fn add_image(&self, path: &str, manifest: &ImageManifest) -> Result<()> {
        let text = serde_json::to_string(manifest).map_err(io::Error::from)?;
        self.cache.add_manifest(path, &text)
    }

    fn signed_text(&self, blobs: Vec<Blob>) -> Result<String> {
        let text = manifest_text(blobs)?;
        Ok(match &self.signer {
            Some(signer) => signer.sign(&text)?,
            None => text,
        })
    }

    /// An image also names each layer by the checksum of its content, which a registry gets too.
    fn compressed(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<(Draft, Option<String>)> {
        let mut draft = self.cache.draft()?;
        let mut output = archive::Gzip::new(draft.file(), self.mirror().is_registry())?;
        write(&mut output)?;
        let sum = output.finish()?;
        Ok((draft, sum))
    }
}

/// On short lines, since GnuPG cuts long ones when it verifies.
fn manifest_text(blobs: Vec<Blob>) -> io::Result<String> {
    Ok(serde_json::to_string_pretty(&Manifest::new(blobs))?)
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
