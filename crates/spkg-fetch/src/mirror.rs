//! Adding sources to a mirror, or to the source cache, which has the same layout.

use std::io;
use std::path::{Path, PathBuf};

use spkg_host::tree::is_present;
use spkg_host::{create_shared_folder, replace_link};

use crate::keep::store;
use crate::layout::{BY_CONTENT, Item, Items};
use crate::storage::{Draft, Storage};
use crate::{Error, Fetcher, Observer, Source, Sources, checksum};

/// How many files [`Fetcher::mirror`] added, and how many it found in place.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mirrored {
    pub added: usize,
    pub present: usize,
}

impl Fetcher {
    /// Adds a package's source, resources and remote patches to the mirror in the folder `mirror`.
    pub fn mirror(
        &self,
        sources: &Sources,
        mirror: &Path,
        observer: &dyn Observer,
    ) -> Result<Mirrored, Error> {
        self.check_consent(sources)?;
        let mut counts = Mirrored::default();
        create_shared_folder(mirror)?;
        for item in Items::of(sources)?.iter() {
            let file = mirror.join(item.by_content.as_ref().unwrap_or(&item.by_name));
            if is_intact(item, &file) {
                counts.present += 1;
            } else {
                let scratch = spkg_host::scratch_in(mirror)?;
                store(&self.obtain(item, scratch.path(), observer)?, &file)?;
                counts.added += 1;
            }
            let name = mirror.join(&item.by_name);
            if let Some(by_content) = &item.by_content
                && is_for_a_link(&name)?
            {
                replace_link(&name, &Path::new("..").join(by_content))?;
            }
        }
        Ok(counts)
    }

    /// As [`Self::mirror`], for a bucket. That has no links, so each file gets only the path that
    /// is looked for first. A file arrives there whole or not at all, and so is not read back.
    pub fn mirror_in(
        &self,
        sources: &Sources,
        bucket: &dyn Storage,
        observer: &dyn Observer,
    ) -> Result<Mirrored, Error> {
        self.check_consent(sources)?;
        let mut counts = Mirrored::default();
        for item in Items::of(sources)?.iter() {
            let path = item.by_content.as_ref().unwrap_or(&item.by_name);
            if bucket.find(path)?.is_some() {
                counts.present += 1;
                continue;
            }
            let scratch = tempfile::tempdir()?;
            let file = scratch.path().join(".upload");
            store(&self.obtain(item, scratch.path(), observer)?, &file)?;
            bucket.put(path, Draft::Apart(fs_err::File::open(file)?.into_file()))?;
            counts.added += 1;
        }
        Ok(counts)
    }
}

/// A file or link that somebody put in a mirror by hand stays, since it may be the only copy.
fn is_for_a_link(name: &Path) -> io::Result<bool> {
    let is_ours = |target: PathBuf| target.iter().any(|part| part == BY_CONTENT);
    Ok(!is_present(name)? || name.read_link().is_ok_and(is_ours))
}

fn is_intact(item: &Item, file: &Path) -> bool {
    match &item.source {
        Source::Url(source) if let Some(expected) = &source.checksum => {
            checksum::verify(file, expected).is_ok()
        }
        _ => file.is_file(),
    }
}
