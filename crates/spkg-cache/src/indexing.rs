//! Writing the indexes of a cache's specs and keys, while others may be doing the same.

use std::collections::HashSet;
use std::io;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde_json::json;
use spkg_fetch::address::local_path;
use spkg_spec::ConcreteSpec;

use crate::cache::for_each;
use crate::index::published;
use crate::layout::{self, KeyIndex, Media};
use crate::oci::{self, ImageManifest};
use crate::{Error, Publisher, Result};

/// How often an index follows a cache that keeps growing, where its writers are kept apart.
const MOST_ROUNDS: usize = 3;

/// Which of a cache's specs an index is to list.
#[derive(Debug, Clone, Copy)]
pub enum Listed<'a> {
    All,
    Only(&'a HashSet<ConcreteSpec>),
    /// These, and those that it lists already.
    Also(&'a HashSet<ConcreteSpec>),
}

/// The outcome of [`Publisher::update_index`].
#[derive(Debug, Default)]
pub struct Indexed {
    pub specs: usize,
    /// Why entries were left out.
    pub skipped: Vec<Error>,
}

impl Publisher {
    /// Lists the cache's keys, since a web server cannot.
    pub fn update_key_index(&self) -> Result<()> {
        if self.mirror().is_registry() {
            return Ok(());
        }
        let list = || {
            let files = self.cache().list(layout::KEYS)?;
            let names = files.iter().filter_map(|file| file.path.rsplit('/').next());
            let fingerprints = names.filter_map(|name| name.strip_suffix(layout::KEY_SUFFIX));
            Ok(fingerprints.map(str::to_owned).collect())
        };
        self.until_settled(layout::KEY_INDEX, list, |fingerprints| {
            let keys = fingerprints
                .iter()
                .map(|it| (it.clone(), json!({})))
                .collect();
            let index = serde_json::to_vec(&KeyIndex { keys }).map_err(io::Error::from)?;
            Ok((self.document(Media::KeyIndex, &index)?, ()))
        })
    }

    /// Lists the cache's specs in its index, from which solvers learn what they may reuse.
    /// If the mirror has a view, that index is written.
    pub fn update_index(&self, listed: Listed) -> Result<Indexed> {
        let cache = self.cache();
        let nodes = Mutex::default();
        let read = |path: &&String| {
            let spec = cache.spec_at(path)?;
            Ok(shared(
                &spec,
                &mut nodes.lock().unwrap_or_else(PoisonError::into_inner),
            ))
        };
        let mut known = FxHashMap::<String, ConcreteSpec>::default();
        let is_server = local_path(&self.mirror().url).is_none();
        let make = |paths: &[String]| {
            let earlier = match listed {
                Listed::Also(_) => cache.indexed()?.unwrap_or_default(),
                Listed::All | Listed::Only(_) => Vec::new(),
            };
            let mut paths = Vec::from_iter(paths);
            if let Listed::Only(specs) | Listed::Also(specs) = listed {
                let wanted: HashSet<_> = specs
                    .iter()
                    .chain(&earlier)
                    .map(|it| it.dag_hash())
                    .collect();
                paths.retain(|it| {
                    cache
                        .layout()
                        .hash_in(it)
                        .is_some_and(|it| wanted.contains(it))
                });
            }
            let mut new = paths.clone();
            new.retain(|path| !known.contains_key(*path));
            let mut skipped = Vec::new();
            let outcomes: Vec<Result<ConcreteSpec>> = for_each(&new, read);
            for (path, outcome) in new.into_iter().zip(outcomes) {
                match outcome {
                    Ok(spec) => drop(known.insert(path.clone(), spec)),
                    // A sound entry must not drop out of the index because its server was busy.
                    Err(error) if is_server && error.is_outage() => return Err(error),
                    Err(error) => skipped.push(error),
                }
            }
            let specs = paths.into_iter().filter_map(|path| known.get(path));
            let specs: Vec<_> = specs.cloned().collect();
            let (text, specs) = (self.index_manifest(&specs)?, specs.len());
            Ok((text, Indexed { specs, skipped }))
        };
        self.until_settled(&cache.index_path(), || cache.spec_manifests(), make)
    }

    /// Replaces the index by one that says that the cache has `specs`.
    pub fn write_index(&self, specs: &[ConcreteSpec]) -> Result<()> {
        let make = || Ok((self.index_manifest(specs)?, ()));
        self.cache()
            .replace_manifest(&self.cache().index_path(), make)
    }

    /// Stores an index of `specs`, and returns the text of its manifest.
    fn index_manifest(&self, specs: &[ConcreteSpec]) -> Result<String> {
        let index = published::write(specs).map_err(io::Error::from)?;
        if self.mirror().view.is_some() {
            self.refuse_registry("views")?;
        }
        if !self.mirror().is_registry() {
            return self.document(Media::Index, &index);
        }
        // Registries keep only the blobs of images, so the index poses as a layer.
        let layer = self.cache().add_plain_blob(Media::Index, &index)?;
        let config = self.cache().add_plain_blob(Media::Spec, b"{}")?;
        let layers = vec![layer.descriptor(oci::LAYER)];
        let image = ImageManifest::new(config.descriptor(oci::CONFIG), layers);
        Ok(serde_json::to_string(&image).map_err(io::Error::from)?)
    }

    /// Writes the manifest that `make` derives from what `list` gives, and again if that has changed
    /// meanwhile. Even where writers are not kept apart, the last one thus lists the entries of all.
    fn until_settled<T: Default>(
        &self,
        path: &str,
        list: impl Fn() -> Result<Vec<String>>,
        mut make: impl FnMut(&[String]) -> Result<(String, T)>,
    ) -> Result<T> {
        let (mut listed, mut rounds) = (Vec::new(), 0);
        loop {
            let outcome = self.cache().replace_manifest(path, || {
                listed = list()?;
                make(&listed)
            })?;
            rounds += 1;
            if list()? == listed || rounds == MOST_ROUNDS && self.cache().orders_writers(path)? {
                return Ok(outcome);
            }
        }
    }
}

/// The same spec, made of the nodes in `known`. Thousands of separate graphs would not fit in memory.
fn shared(spec: &ConcreteSpec, known: &mut FxHashMap<String, ConcreteSpec>) -> ConcreteSpec {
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
