//! What the caches hold, for the solver.

mod compact;
mod compile;
pub(crate) mod published;
mod refresh;

use std::path::Path;
use std::sync::Arc;

use compact::Index;
pub use refresh::Patience;
use refresh::Refresh;
use rustc_hash::FxHashSet;
use spkg_fetch::{Downloader, Observer};
use spkg_spec::{Arch, ConcreteSpec, Name};

use crate::{Mirror, Result};

/// The specs in the indexes of some mirrors. Each is decoded when it is first asked for.
#[derive(Debug, Default)]
pub struct Catalog {
    indexes: Vec<(Mirror, Index)>,
}

impl Catalog {
    /// Checks each mirror's index, and downloads those that differ from their copies in `folder`.
    ///
    /// All are asked at once. One that cannot be read gives a notice, and its last known index is used.
    pub fn open(
        mirrors: Vec<Mirror>,
        folder: &Path,
        patience: Patience,
        downloader: Downloader,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let downloader = Arc::new(downloader);
        let start = |mirror| Refresh::start(mirror, folder, patience, Arc::clone(&downloader));
        let started = mirrors.into_iter().map(start).collect::<Result<Vec<_>>>()?;
        let indexes = started.into_iter().filter_map(|it| it.finish(observer));
        Ok(Self {
            indexes: indexes.collect(),
        })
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
