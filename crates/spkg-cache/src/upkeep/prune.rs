//! Removing entries that are not wanted, and blobs that no manifest names.
//!
//! A push may be running. It writes its blobs before its manifest, so a blob without a manifest
//! goes only if it is old, or is no newer than a manifest that named it and goes too. Each file's
//! time is looked at again just before it is removed.

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use spkg_fetch::storage::{ABANDONED_AFTER, Stored};

use crate::cache::for_each;
use crate::layout::{self, Layout, Media};
use crate::{Cache, Listed, Publisher, Result};

/// What pruning would remove.
#[derive(Debug, Default)]
pub struct Pruning {
    /// The manifests of specs.
    pub entries: Vec<Stored>,
    pub blobs: Vec<Stored>,
    /// How many specs stay only because they were pushed after the index was written.
    pub recent: usize,
    has_index: bool,
}

impl Cache {
    /// If there are hashes to `keep`, all other specs are to go. Entries that lack a blob always are.
    pub fn plan_pruning(&self, keep: Option<&HashSet<String>>) -> Result<Pruning> {
        let (layout, indexed) = (self.layout(), self.indexed()?);
        let mut plan = Pruning {
            has_index: indexed.is_some(),
            ..Pruning::default()
        };
        let indexed: HashSet<_> = indexed.iter().flatten().map(|it| it.dag_hash()).collect();
        let mut is_unwanted = |path: &str| {
            let unlisted = layout
                .hash_in(path)
                .filter(|it| keep.is_some_and(|keep| !keep.contains(*it)));
            let is_recent = plan.has_index && unlisted.is_some_and(|hash| !indexed.contains(hash));
            plan.recent += usize::from(is_recent);
            unlisted.is_some() && !is_recent
        };
        if layout == Layout::Images {
            let tags = self.list(layout.specs_folder())?.into_iter();
            let (mut specs, others): (Vec<_>, _) = tags.partition(|it| layout.is_spec(&it.path));
            specs.retain(|file| is_unwanted(&file.path));
            plan.entries = self.without_other_tags(specs, &others)?;
            return Ok(plan);
        }

        // In this order, the blobs of every listed manifest are listed too.
        let mut manifests = self.list(layout::MANIFESTS)?;
        manifests.retain(|file| file.path.ends_with(".manifest.json"));
        if manifests.is_empty() {
            // They are more likely out of reach than gone, and then all blobs would be lost.
            return Ok(plan);
        }
        let mut blobs = self.list("blobs")?;
        blobs.retain(|file| layout::is_blob(&file.path));
        let present: HashSet<_> = blobs.iter().map(|file| file.path.as_str()).collect();
        let (mut needed, mut freed_at) = (HashSet::new(), HashMap::new());
        let contents = for_each(&manifests, |file| self.reader().manifest(&file.path));
        for (file, manifest) in manifests.into_iter().zip(contents) {
            let is_unwanted = is_unwanted(&file.path);
            // Without all manifests there is no telling which blobs are needed.
            let manifest = match manifest {
                Err(error) if error.is_missing() => continue,
                Err(error) if is_unwanted && error.as_download().is_none() => {
                    plan.entries.push(file);
                    continue;
                }
                manifest => manifest?,
            };
            let paths: Vec<_> = manifest
                .data
                .iter()
                .map(|it| layout.blob_path(it))
                .collect();
            let is_broken = manifest.blob(Media::Spec).is_ok()
                && paths.iter().any(|path| !present.contains(path.as_str()))
                && !self.missing_blobs(&manifest)?.is_empty();
            if is_unwanted || is_broken {
                freed_at.extend(paths.into_iter().map(|path| (path, file.modified)));
                plan.entries.push(file);
            } else {
                needed.extend(paths);
            }
        }
        let long_ago = SystemTime::now().checked_sub(ABANDONED_AFTER);
        blobs.retain(|file| {
            let limit = long_ago.max(freed_at.get(&file.path).copied().flatten());
            !needed.contains(&file.path) && file.modified.is_some() && file.modified <= limit
        });
        plan.blobs = blobs;
        Ok(plan)
    }

    /// Removing an image removes all its tags, so one that a user has given another name stays.
    fn without_other_tags(&self, images: Vec<Stored>, others: &[Stored]) -> Result<Vec<Stored>> {
        if images.is_empty() {
            return Ok(images);
        }
        let texts = |files| for_each(files, |it: &Stored| self.reader().manifest_text(&it.path));
        let named = texts(others).into_iter().collect::<Result<HashSet<_>>>()?;
        let mut unnamed = Vec::new();
        for (image, text) in images.iter().zip(texts(&images)) {
            unnamed.extend((!named.contains(&text?)).then(|| image.clone()));
        }
        Ok(unnamed)
    }
}

impl Publisher {
    /// Removes what the plan lists and nobody has written since, and brings the index into line.
    /// Returns what was removed.
    pub fn prune(&self, mut plan: Pruning) -> Result<Pruning> {
        plan.entries = self.remove_unchanged(plan.entries)?;
        plan.blobs = self.remove_unchanged(plan.blobs)?;
        if plan.has_index && !plan.entries.is_empty() {
            self.update_index(Listed::All)?;
        }
        self.cache().sweep();
        Ok(plan)
    }

    fn remove_unchanged(&self, files: Vec<Stored>) -> Result<Vec<Stored>> {
        let remove = |listed: &Stored| {
            let Some(now) = self.cache().find(&listed.path)? else {
                return Ok(None);
            };
            if listed.modified.is_some() && now.modified > listed.modified {
                return Ok(None);
            }
            self.cache().remove(&listed.path).map(|()| Some(now))
        };
        for_each(&files, remove)
            .into_iter()
            .filter_map(Result::transpose)
            .collect()
    }
}
