//! What the caches hold, for the solver.

mod compact;
mod compile;
pub(crate) mod published;

use std::path::Path;
use std::time::{Duration, Instant};

use compact::Index;
use rustc_hash::FxHashSet;
use spkg_fetch::{Algorithm, Downloader, Event, Observer};
use spkg_spec::{Arch, ConcreteSpec, Name};

use crate::layout::{self, Media};
use crate::mirror::Reader;
use crate::{Mirror, Result};

/// A mirror that fails more slowly than this is left alone for a while.
const SLOW_FAILURE: Duration = Duration::from_secs(1);

/// The specs in the indexes of some mirrors. Each is decoded when it is first asked for.
#[derive(Debug, Default)]
pub struct Catalog {
    indexes: Vec<(Mirror, Index)>,
}

impl Catalog {
    /// Checks each mirror's index, and downloads those that differ from their copies in `folder`.
    ///
    /// A mirror that cannot be read gives a notice, and its last known index is used. If it took
    /// long to fail, it is not asked again for `pause`.
    pub fn open(
        mirrors: Vec<Mirror>,
        folder: &Path,
        pause: Duration,
        downloader: &Downloader,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let mut indexes = Vec::new();
        for mirror in mirrors {
            let identity = format!(
                "{}\n{}",
                mirror.url,
                mirror.view.as_deref().unwrap_or_default()
            );
            let file = folder.join(&Algorithm::Sha256.sum(identity.as_bytes())?[..32]);
            let index = current_index(
                Reader {
                    mirror: &mirror,
                    downloader,
                    observer,
                },
                &file,
                pause,
            );
            indexes.extend(index.map(|index| (mirror, index)));
        }
        Ok(Self { indexes })
    }

    pub fn is_empty(&self) -> bool {
        self.indexes.is_empty()
    }

    /// The names of the packages, sorted, with those that occur only as dependencies.
    pub fn names(&self) -> Vec<Name> {
        let mut names: Vec<_> = self
            .indexes
            .iter()
            .flat_map(|(_, index)| index.names())
            .cloned()
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The cached specs of one package whose architecture is acceptable. No others are decoded.
    pub fn named(&self, name: &str, accept: &dyn Fn(&Arch) -> bool) -> Result<Vec<ConcreteSpec>> {
        self.select(name, &|_, arch| accept(arch))
    }

    /// The cached specs whose hashes start so.
    pub fn with_hash_prefix(&self, prefix: &str) -> Result<Vec<ConcreteSpec>> {
        let found = self
            .names()
            .into_iter()
            .map(|name| self.select(&name, &|hash, _| hash.starts_with(prefix)));
        Ok(found.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether an index lists the spec.
    pub fn contains(&self, spec: &ConcreteSpec) -> Result<bool> {
        Ok(!self
            .select(&spec.name, &|hash, _| hash == spec.dag_hash())?
            .is_empty())
    }

    fn select(
        &self,
        name: &str,
        accept: &dyn Fn(&str, &Arch) -> bool,
    ) -> Result<Vec<ConcreteSpec>> {
        let (mut specs, mut seen) = (Vec::new(), FxHashSet::default());
        for (mirror, index) in &self.indexes {
            let admitted = index
                .select(name, accept)?
                .into_iter()
                .filter(|spec| mirror.admits(spec));
            specs.extend(
                admitted.filter(|spec| self.indexes.len() == 1 || seen.insert(spec.clone())),
            );
        }
        Ok(specs)
    }
}

fn current_index(reader: Reader, file: &Path, pause: Duration) -> Option<Index> {
    let (known, failure_mark) = (Index::open(file), file.with_extension("unreachable"));
    let notice = |text| reader.observer.event(Event::Notice(text));
    let since_failure = failure_mark
        .metadata()
        .ok()
        .and_then(|mark| mark.modified().ok()?.elapsed().ok());
    if let Some(age) = since_failure.filter(|age| *age < pause) {
        notice(format!(
            "mirror `{}` was unreachable {} s ago, so its index is not checked",
            reader.mirror.name,
            age.as_secs()
        ));
        return known;
    }
    let start = Instant::now();
    match download_if_changed(reader, file, known.as_ref()) {
        Ok(Refresh::Same) => known,
        Ok(Refresh::New(index)) => Some(index),
        Ok(Refresh::Absent) => None,
        Err(error) => {
            if error.as_download().is_some() && start.elapsed() > SLOW_FAILURE {
                // Without the mark the next solve only waits again.
                let _ = spkg_host::write_cache(&failure_mark, "");
            }
            notice(format!("cannot update the index of {error}"));
            known
        }
    }
}

enum Refresh {
    Same,
    New(Index),
    Absent,
}

fn download_if_changed(reader: Reader, file: &Path, known: Option<&Index>) -> Result<Refresh> {
    let blob = match reader.sole_blob(
        &layout::index_manifest(reader.mirror.view.as_deref()),
        Media::Index,
    ) {
        Err(error) if error.is_absence() => return Ok(Refresh::Absent),
        blob => blob?,
    };
    if known.is_some_and(|index| index.checksum() == blob.checksum) {
        return Ok(Refresh::Same);
    }
    let listing = reader.document(&blob, published::read)?;
    if listing.unreadable > 0 {
        let (name, count) = (&reader.mirror.name, listing.unreadable);
        reader.observer.event(Event::Notice(format!(
            "mirror `{name}`: {count} specs in its index cannot be read and are left out"
        )));
    }
    spkg_host::write_atomic(file, compile::compile(&listing.specs, &blob.checksum)?)?;
    Ok(Refresh::New(Index::open(file).ok_or_else(|| {
        crate::Error::DamagedIndex(file.to_owned())
    })?))
}
