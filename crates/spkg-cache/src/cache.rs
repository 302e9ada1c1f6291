//! One cache: what it holds, and the few ways in which its files change.

use std::io::{self, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use spkg_fetch::storage::{self, Draft, Storage, Stored};
use spkg_fetch::{Algorithm, DownloadError, Downloader, Network};
use spkg_host::parallel::map_in_order;
use spkg_host::{AtomicFile, FileMode};
use spkg_spec::ConcreteSpec;

use crate::index::published;
use crate::layout::{self, Blob, Layout, Manifest, Media};
use crate::mirror::Reader;
use crate::{Mirror, Result};

/// How many small requests are under way at once.
const REQUESTS_AT_ONCE: usize = 16;

/// A cache in any storage. It can be shared by threads.
pub struct Cache {
    mirror: Mirror,
    downloader: Arc<Downloader>,
    storage: Box<dyn Storage>,
    has_layout_file: AtomicBool,
}

impl Cache {
    /// Asks no server yet.
    pub fn open(mirror: Mirror, mut network: Network) -> Self {
        network
            .accounts
            .configured
            .insert(0, mirror.account.clone());
        let downloader = Arc::new(Downloader::new(network));
        Self {
            storage: storage::open(&mirror.url, Arc::clone(&downloader)),
            has_layout_file: AtomicBool::new(mirror.is_registry()),
            mirror,
            downloader,
        }
    }

    pub fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    /// Whether it has the spec's manifest and both its blobs. A damaged manifest counts as none.
    pub fn has(&self, spec: &ConcreteSpec) -> Result<bool> {
        match self.reader().manifest(&self.layout().spec_manifest(spec)) {
            Ok(manifest) => {
                let is_whole = [Media::Archive, Media::Spec].map(|it| manifest.blob(it).is_ok());
                Ok(is_whole == [true; 2] && self.missing_blobs(&manifest)?.is_empty())
            }
            Err(error) if error.is_absence() || error.as_download().is_none() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// The answer of [`Self::has`] for each spec.
    pub fn has_each(&self, specs: &[ConcreteSpec]) -> Vec<Result<bool>> {
        for_each(specs, |spec| self.has(spec))
    }

    /// The specs that its index offers, or `None` if it has no index.
    pub fn indexed(&self) -> Result<Option<Vec<ConcreteSpec>>> {
        let blob = match self.reader().sole_blob(&self.index_path(), Media::Index) {
            Err(error) if error.is_absence() => return Ok(None),
            blob => blob?,
        };
        let specs = self.reader().document(&blob, published::read)?.specs;
        let offered = specs.into_iter().filter(|(_, is_cached)| *is_cached);
        Ok(Some(offered.map(|(spec, _)| spec).collect()))
    }

    /// Saves the archive and the description of a spec in `folder`, each under its checksum.
    pub fn download(&self, spec: &ConcreteSpec, folder: &Path) -> Result<()> {
        let path = self.layout().spec_manifest(spec);
        let manifest = self.reader().manifest(&path)?;
        for media in [Media::Archive, Media::Spec] {
            let blob = manifest
                .blob(media)
                .map_err(|it| self.mirror.blame(&path, it))?;
            let mut file = AtomicFile::with_mode(folder.join(&blob.checksum), FileMode::New)?;
            self.reader().download(&blob, file.file())?;
            file.commit()?;
        }
        Ok(())
    }

    /// How far the uploads to it have come, if it is on a server.
    pub fn sent(&self) -> Option<&storage::Sent> {
        self.storage.sent()
    }

    /// The spec whose manifest is at this path.
    pub fn spec_at(&self, path: &str) -> Result<ConcreteSpec> {
        self.reader()
            .spec(&self.reader().sole_blob(path, Media::Spec)?)
    }

    /// Removes what killed pushes left.
    pub fn sweep(&self) {
        self.storage.sweep();
    }

    pub(crate) fn layout(&self) -> Layout {
        self.mirror.layout()
    }

    pub(crate) fn network(&self) -> &Network {
        self.downloader.network()
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader {
            mirror: &self.mirror,
            downloader: &self.downloader,
            observer: &(),
            is_prompt: false,
        }
    }

    /// The blobs of a spec's manifest that are not there.
    pub(crate) fn missing_blobs(&self, manifest: &Manifest) -> Result<Vec<Blob>> {
        let mut missing = Vec::new();
        for blob in [Media::Archive, Media::Spec]
            .map(|it| manifest.blob(it))
            .into_iter()
            .flatten()
        {
            if self.find(&self.layout().blob_path(&blob))?.is_none() {
                missing.push(blob);
            }
        }
        Ok(missing)
    }

    /// The paths of the specs' manifests, in order.
    pub(crate) fn spec_manifests(&self) -> Result<Vec<String>> {
        let listed = self.list(self.layout().specs_folder())?.into_iter();
        let mut paths: Vec<_> = listed.map(|file| file.path).collect();
        paths.retain(|path| self.layout().is_spec(path));
        Ok(paths)
    }

    /// The files below a folder, in order.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<Stored>> {
        let mut files = self.blaming(folder, self.storage.list(folder))?;
        files.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Ok(files)
    }

    pub(crate) fn find(&self, path: &str) -> Result<Option<Stored>> {
        self.blaming(path, self.storage.find(path))
    }

    pub(crate) fn remove(&self, path: &str) -> Result<()> {
        self.blaming(path, self.storage.remove(path))
    }

    pub(crate) fn draft(&self) -> io::Result<Draft> {
        self.storage.draft()
    }

    /// Stores a filled draft under its checksum.
    pub(crate) fn add_blob(&self, media: Media, is_gzip: bool, mut draft: Draft) -> Result<Blob> {
        draft.file().rewind()?;
        let blob = Blob {
            content_length: draft.file().metadata()?.len(),
            media_type: media.names()[0].to_owned(),
            compression: if is_gzip { "gzip" } else { "none" }.to_owned(),
            checksum_algorithm: Algorithm::Sha256.name().to_owned(),
            checksum: Algorithm::Sha256.sum(draft.file())?,
        };
        let path = self.layout().blob_path(&blob);
        self.blaming(&path, self.storage.put(&path, draft))?;
        Ok(blob)
    }

    /// As [`Self::add_blob`], for content that is in memory and is not to be compressed.
    pub(crate) fn add_plain_blob(&self, media: Media, content: &[u8]) -> Result<Blob> {
        let mut draft = self.draft()?;
        io::Write::write_all(draft.file(), content)?;
        self.add_blob(media, false, draft)
    }

    /// Verifies a blob of another cache with the same layout, and stores it here.
    ///
    /// A folder or a bucket gets it even if it has it. The new time keeps `prune` from removing it.
    pub(crate) fn copy_blob(&self, source: &Self, blob: &Blob) -> Result<()> {
        blob.algorithm().map_err(|it| source.mirror.blame("", it))?;
        let path = self.layout().blob_path(blob);
        if self.mirror.is_registry() && self.find(&path)?.is_some() {
            return Ok(());
        }
        let mut draft = self.draft()?;
        source.reader().download(blob, draft.file())?;
        self.blaming(&path, self.storage.put(&path, draft))
    }

    /// This must come after the manifest's blobs, so that a reader never meets half an entry.
    pub(crate) fn add_manifest(&self, path: &str, text: &str) -> Result<()> {
        self.mark_layout()?;
        self.blaming(path, self.storage.write(path, text.as_bytes()))
    }

    /// Replaces a manifest by the text that `make` derives from the cache, and returns the rest
    /// of its result. Other writers are kept apart if the storage can do that.
    pub(crate) fn replace_manifest<T: Default>(
        &self,
        path: &str,
        mut make: impl FnMut() -> Result<(String, T)>,
    ) -> Result<T> {
        self.mark_layout()?;
        let mut outcome = Ok(T::default());
        let replaced = self.storage.replace(path, &mut || {
            let mut content = None;
            outcome = make().map(|(text, rest)| {
                content = Some(text.into_bytes());
                rest
            });
            content
        });
        self.blaming(path, replaced).and(outcome)
    }

    pub(crate) fn orders_writers(&self, path: &str) -> Result<bool> {
        self.blaming(path, self.storage.orders_writers(path))
    }

    /// Whether several commands can add to its index at once, with nothing lost.
    pub fn can_append(&self) -> Result<bool> {
        self.orders_writers(&self.index_path())
    }

    pub(crate) fn index_path(&self) -> String {
        self.layout().index_manifest(self.mirror.view.as_deref())
    }

    fn mark_layout(&self) -> Result<()> {
        if !self.has_layout_file.load(Ordering::Relaxed) && self.find(layout::LAYOUT)?.is_none() {
            let written = self.storage.write(layout::LAYOUT, br#"{"signing": "gpg"}"#);
            self.blaming(layout::LAYOUT, written)?;
        }
        self.has_layout_file.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn blaming<T>(&self, path: &str, outcome: Result<T, DownloadError>) -> Result<T> {
        outcome.map_err(|error| self.mirror.blame(path, error))
    }
}

/// Does something that takes a few small requests for each item, for many items at once.
pub(crate) fn for_each<Item: Sync, Output: Send>(
    items: &[Item],
    work: impl Fn(&Item) -> Output + Sync,
) -> Vec<Output> {
    map_in_order(items, REQUESTS_AT_ONCE, || (), |(), item| work(item))
}
