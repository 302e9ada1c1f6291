//! From what a user names to an entry of `repos`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use spkg_config::{BUNDLED, GitSource, RepoSource, Revision};
use spkg_host::secrets::Address;

use crate::workspace::repositories::{self, UPSTREAM_TAG, UPSTREAM_URL};
use crate::{Error, Result};

/// A repository to add.
#[derive(Debug, Clone, Default)]
pub struct Wanted {
    /// A folder, a git URL, `builtin` for Spack's own recipes, or `bundled` for spkg's.
    pub repository: String,
    /// Its key in `repos`, if not its namespace.
    pub name: Option<String>,
    /// Where to clone a git repository to.
    pub destination: Option<PathBuf>,
    /// The folders inside a git repository that hold `repo.yaml`.
    pub paths: Vec<PathBuf>,
    pub revision: Option<Revision>,
}

impl Wanted {
    pub(super) fn source(self) -> Result<RepoSource> {
        let text = self.repository.as_str();
        let is_word = |word: &str| text == word && !Path::new(word).join("repo.yaml").exists();
        let has_host = text
            .split_once(':')
            .is_some_and(|(start, _)| start.len() > 1 && !start.contains('/'));
        let revision = self.revision;
        let source = if is_word("builtin") {
            GitSource {
                url: Address::new(UPSTREAM_URL),
                revision: revision.or(Some(Revision::Tag(UPSTREAM_TAG.to_owned()))),
            }
        } else if has_host {
            GitSource {
                url: Address::new(text),
                revision,
            }
        } else if revision.is_some() || self.destination.is_some() || !self.paths.is_empty() {
            let advice =
                "a destination, path or revision needs a git URL, such as file:///srv/recipes.git";
            return Err(Error::usage(advice));
        } else if is_word(spkg_recipe::bundled::NAMESPACE) || text == BUNDLED {
            return Ok(RepoSource::Bundled);
        } else {
            return Ok(RepoSource::Path(repositories::only_repository_in(
                &fs_err::canonicalize(text)?,
            )));
        };
        let destination = self.destination.map(std::path::absolute).transpose()?;
        Ok(RepoSource::Git {
            source,
            destination,
            paths: self.paths,
        })
    }
}

/// What `repos` says for a source.
pub(super) fn entry(source: &RepoSource) -> Value {
    match source {
        RepoSource::Bundled => json!(BUNDLED),
        RepoSource::Path(folder) => json!(folder.to_string_lossy()),
        RepoSource::Git {
            source,
            destination,
            paths,
        } => {
            let mut entry = json!({ "git": source.url.reveal() });
            if let Some((key, value)) = source.revision.as_ref().map(key_and_value) {
                entry[key] = json!(value);
            }
            if let Some(folder) = destination {
                entry["destination"] = json!(folder.to_string_lossy());
            }
            if !paths.is_empty() {
                entry["paths"] = paths.iter().map(|path| path.to_string_lossy()).collect();
            }
            entry
        }
    }
}

pub(super) fn key_and_value(revision: &Revision) -> (&'static str, &str) {
    match revision {
        Revision::Commit(id) => ("commit", id),
        Revision::Tag(name) => ("tag", name),
        Revision::Branch(name) => ("branch", name),
    }
}
