//! Where the index of a repository is kept.

use std::path::PathBuf;

use super::{Context, stamp};
use crate::{Repository, bundled};

/// The files that may hold one repository's index.
pub(super) struct Place {
    /// The one that this user writes.
    pub(super) own: PathBuf,
    /// The site's, if this user can only read its cache.
    site: Option<PathBuf>,
}

impl Place {
    pub(super) fn of(context: &Context, position: usize) -> Self {
        let name = file_name(&context.repositories[position], context);
        let file_in = |cache: &PathBuf| cache.join("index").join(&name);
        Self {
            own: file_in(&context.settings.cache),
            site: context.settings.site_cache.as_ref().map(file_in),
        }
    }

    /// The one that was written last is the likelier to be current.
    pub(super) fn newest_first(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.site.iter().chain([&self.own]).cloned());
        files.sort_by_key(|file| {
            std::cmp::Reverse(file.metadata().and_then(|it| it.modified()).ok())
        });
        files
    }
}

/// Recipes choose versions by platform and machine, so each host has its own index. An overlay takes
/// its base classes from the other repositories, so it has one for each choice of those too.
fn file_name(repository: &Repository, context: &Context) -> String {
    let settings = context.settings;
    let namespace = repository.namespace.as_str();
    let namesakes = context
        .repositories
        .iter()
        .filter(|it| it.namespace == namespace);
    let stands_alone =
        ["builtin", bundled::NAMESPACE].contains(&namespace) && namesakes.count() == 1;
    let others = (!stands_alone).then(|| context.layout());
    let version = env!("CARGO_PKG_VERSION");
    let distinction = format!("{repository:?} {others:?} {:?} {version}", settings.host);
    let key = stamp::key(&repository.root, &distinction);
    format!("{namespace}-{key}")
}
