//! Installing specs from caches.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use spkg_fetch::address::local_path;
use spkg_fetch::{Downloader, Event, Observer};
use spkg_host::parallel::map_in_order;
use spkg_spec::{ConcreteSpec, DepTypes, Order};
use spkg_store::Store;
use tempfile::NamedTempFile;

use crate::build_info::BuildInfo;
use crate::layout::Media;
use crate::mirror::Reader;
use crate::relocate::{PrefixMap, relocate, spliced_paths};
use crate::{Error, Key, Keyring, Mirror, Problem, Result, archive, is_cacheable};

const CONCURRENT_REQUESTS: usize = 8;

/// Finds, verifies and unpacks binaries. It can be shared by threads.
///
/// It asks mirrors for each spec's manifest, so it needs no index and is not misled by a stale one.
pub struct Installer {
    sources: Vec<Source>,
    downloader: Downloader,
    keyring: Keyring,
    trusted: OnceLock<Vec<Key>>,
    store: Store,
    /// By hash.
    archives: Mutex<HashMap<String, Archive>>,
}

/// A mirror, and what it has said so far.
struct Source {
    mirror: Mirror,
    is_unreachable: AtomicBool,
    /// The text of each manifest that was asked for, by hash.
    manifests: Mutex<HashMap<String, Option<String>>>,
}

/// A verified download, with the mirror and path that it came from.
struct Archive {
    file: tempfile::TempPath,
    mirror: Mirror,
    path: String,
}

impl Installer {
    pub fn new(
        mirrors: Vec<Mirror>,
        downloader: Downloader,
        keyring: Keyring,
        store: Store,
    ) -> Self {
        let sources = mirrors.into_iter().map(|mirror| Source {
            mirror,
            is_unreachable: AtomicBool::new(false),
            manifests: Mutex::default(),
        });
        Self {
            sources: sources.collect(),
            downloader,
            keyring,
            trusted: OnceLock::new(),
            store,
            archives: Mutex::default(),
        }
    }

    /// Whether a mirror claims to have the spec. One that cannot be reached gives a notice, once.
    pub fn has(&self, spec: &ConcreteSpec, observer: &dyn Observer) -> bool {
        let found = self
            .offers(self.archived(spec, observer), observer)
            .next()
            .is_some();
        self.look_ahead(
            spec,
            if found {
                DepTypes::LINK | DepTypes::RUN
            } else {
                DepTypes::all()
            },
        );
        found
    }

    /// The dependencies will be asked about next, so servers are asked about many at once.
    fn look_ahead(&self, spec: &ConcreteSpec, needed: DepTypes) {
        let is_server = |source: &&Source| local_path(&source.mirror.url).is_none();
        for source in self.sources.iter().filter(is_server) {
            let Ok(installs) = self.store.installs() else {
                return;
            };
            let mut unknown = spec.traverse(Order::Breadth, needed);
            unknown.retain(|node| {
                is_cacheable(node)
                    && source.mirror.admits(node)
                    && !installs.is_installed(node.dag_hash())
            });
            unknown.retain(|node| !lock(&source.manifests).contains_key(node.dag_hash()));
            // A failure is left for the question itself to meet and report.
            let has_failed = AtomicBool::new(source.is_unreachable.load(Ordering::Relaxed));
            map_in_order(
                &unknown,
                CONCURRENT_REQUESTS,
                || (),
                |(), node| {
                    if !has_failed.load(Ordering::Relaxed) && self.ask(source, node, &()).is_err() {
                        has_failed.store(true, Ordering::Relaxed);
                    }
                },
            );
        }
    }

    /// Downloads the spec's archive from the first mirror whose copy passes every check. It
    /// waits in `folder`, to which nobody else may write.
    pub fn download(
        &self,
        spec: &ConcreteSpec,
        folder: &Path,
        observer: &dyn Observer,
    ) -> Result<()> {
        if lock(&self.archives).contains_key(spec.dag_hash()) {
            return Ok(());
        }
        let mut failures = Vec::new();
        let archived = self.archived(spec, observer);
        for (mirror, manifest) in self.offers(archived, observer) {
            let reader = Reader {
                mirror,
                downloader: &self.downloader,
                observer,
                is_prompt: true,
            };
            match self.download_from(reader, archived, &manifest, folder) {
                Ok(archive) => {
                    failures.iter().for_each(|failure| {
                        observer.event(Event::Notice(format!("skipped {failure}")))
                    });
                    lock(&self.archives).insert(spec.dag_hash().to_owned(), archive);
                    return Ok(());
                }
                Err(error) => failures.push(error),
            }
        }
        Err(failures
            .into_iter()
            .next()
            .unwrap_or_else(|| Error::NotCached(spec.label())))
    }

    /// Unpacks the archive that [`Self::download`] got into `prefix`, and relocates it.
    pub fn unpack(
        &self,
        spec: &ConcreteSpec,
        prefix: &Path,
        observer: &dyn Observer,
    ) -> Result<()> {
        let archive = lock(&self.archives).remove(spec.dag_hash());
        let Archive { file, mirror, path } =
            archive.ok_or_else(|| Error::NotCached(spec.label()))?;
        let unpacked = archive::unpack(&file, prefix, observer);
        let info = unpacked.map_err(|error| {
            mirror.blame(
                &path,
                Problem::malformed(format!("cannot unpack it: {error}")),
            )
        })?;
        Ok(relocate(
            prefix,
            &info,
            &self.prefix_map(spec, prefix, &info)?,
        )?)
    }

    /// Whose archive to install. A spliced spec that was never pushed is made from its original's.
    fn archived<'s>(&self, spec: &'s ConcreteSpec, observer: &dyn Observer) -> &'s ConcreteSpec {
        match spec.build_spec.is_some() && self.offers(spec, observer).next().is_none() {
            true => spec.as_built(),
            false => spec,
        }
    }

    /// Each mirror that has a manifest for the spec, with its text. Later ones are asked lazily.
    fn offers(
        &self,
        spec: &ConcreteSpec,
        observer: &dyn Observer,
    ) -> impl Iterator<Item = (&Mirror, String)> {
        let sources = self
            .sources
            .iter()
            .filter(|source| is_cacheable(spec) && source.mirror.admits(spec));
        sources.filter_map(move |source| {
            Some((&source.mirror, self.manifest(source, spec, observer)?))
        })
    }

    fn manifest(
        &self,
        source: &Source,
        spec: &ConcreteSpec,
        observer: &dyn Observer,
    ) -> Option<String> {
        if let Some(known) = lock(&source.manifests).get(spec.dag_hash()) {
            return known.clone();
        }
        if source.is_unreachable.load(Ordering::Relaxed) {
            return None;
        }
        self.ask(source, spec, observer).unwrap_or_else(|error| {
            if !source.is_unreachable.swap(true, Ordering::Relaxed) {
                observer.event(Event::Notice(format!(
                    "cannot look for binaries in {error}"
                )));
            }
            None
        })
    }

    /// Requests a manifest and remembers the answer.
    fn ask(
        &self,
        source: &Source,
        spec: &ConcreteSpec,
        observer: &dyn Observer,
    ) -> Result<Option<String>> {
        let reader = Reader {
            mirror: &source.mirror,
            downloader: &self.downloader,
            observer,
            is_prompt: true,
        };
        let text = match reader.manifest_text(&source.mirror.layout().spec_manifest(spec)) {
            Err(error) if error.is_absence() => None,
            text => Some(text?),
        };
        lock(&source.manifests).insert(spec.dag_hash().to_owned(), text.clone());
        Ok(text)
    }

    fn download_from(
        &self,
        reader: Reader,
        spec: &ConcreteSpec,
        text: &str,
        folder: &Path,
    ) -> Result<Archive> {
        let layout = reader.mirror.layout();
        let blame = |problem: Problem| reader.mirror.blame(&layout.spec_manifest(spec), problem);
        let trusted = reader.mirror.signed.then(|| self.trusted()).transpose()?;
        let manifest = layout.manifest(text, trusted).map_err(blame)?;
        // The signature covers neither the manifest's name nor the index, so only the signed
        // spec shows that this is what was asked for.
        let signed = reader.spec(&manifest.blob(Media::Spec).map_err(blame)?)?;
        if !is_same(&signed, spec) {
            return Err(blame(Problem::OtherSpec(signed.label())));
        }
        let blob = manifest.blob(Media::Archive).map_err(blame)?;
        let mut file = NamedTempFile::new_in(folder)?;
        reader.download(&blob, file.as_file_mut())?;
        Ok(Archive {
            file: file.into_temp_path(),
            mirror: reader.mirror.clone(),
            path: reader.path(&blob),
        })
    }

    fn trusted(&self) -> Result<&[Key]> {
        if let Some(keys) = self.trusted.get() {
            return Ok(keys);
        }
        let keys = self.keyring.trusted()?;
        Ok(self.trusted.get_or_init(|| keys))
    }

    fn prefix_map(
        &self,
        spec: &ConcreteSpec,
        prefix: &Path,
        info: &BuildInfo,
    ) -> Result<PrefixMap> {
        let installs = self.store.installs()?;
        let mut pairs = vec![(info.buildpath.clone(), self.store.root().to_owned())];
        pairs.extend(
            info.sbang_install_path
                .clone()
                .map(|old| (old, sbang_of(&self.store))),
        );
        let archived = match info.hash_to_prefix.contains_key(spec.dag_hash()) {
            true => spec,
            false => spec.as_built(),
        };
        for built in archived.traverse(Order::Pre, DepTypes::all()) {
            let external = built
                .external
                .as_ref()
                .and_then(|external| external.path.as_ref());
            // An external is where it was, even if that is below the old store.
            let external = external.filter(|path| path.starts_with(&info.buildpath));
            let Some(old) = info.hash_to_prefix.get(built.dag_hash()).or(external) else {
                continue;
            };
            pairs.push((
                old.clone(),
                if built == archived {
                    prefix.to_owned()
                } else {
                    installs.prefix(built)?
                },
            ));
        }
        let old_prefix = |old: &ConcreteSpec| info.hash_to_prefix.get(old.dag_hash()).cloned();
        pairs.extend(spliced_paths(
            archived, spec, prefix, &installs, old_prefix,
        )?);
        Ok(PrefixMap::new(pairs)?)
    }
}

/// Recorded hashes are only claims, so the content of the nodes is compared as well.
fn is_same(one: &ConcreteSpec, other: &ConcreteSpec) -> bool {
    one == other && ConcreteSpec::new(one.node().clone()) == ConcreteSpec::new(other.node().clone())
}

/// The script that starts those whose first line is too long for the kernel.
pub(crate) fn sbang_of(store: &Store) -> PathBuf {
    store.unpadded_root().join("bin/sbang")
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
