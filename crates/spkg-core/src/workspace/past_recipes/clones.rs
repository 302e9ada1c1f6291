//! The git clones that the repositories in use are part of.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;

use spkg_config::{Repo, RepoSource};
use spkg_fetch::{Git, GitHistory};
use spkg_recipe::Repository;

use crate::workspace::repositories;
use crate::{Result, Workspace};

pub(super) struct Clones<'a> {
    pub(super) workspace: &'a Workspace,
    /// Every repository, in order of precedence.
    pub(super) repositories: Vec<(&'a Repository, Option<GitHistory>)>,
    /// The clones that have been fetched into, or that could not be.
    fetched: RefCell<HashSet<PathBuf>>,
}

impl<'a> Clones<'a> {
    pub(super) fn of(workspace: &'a Workspace) -> Result<Self> {
        let git = Git::new(&workspace.network()?);
        let with_history = |it: &'a Repository| (it, git.history_of(&it.root.join("repo.yaml")));
        Ok(Self {
            workspace,
            repositories: workspace.repositories()?.iter().map(with_history).collect(),
            fetched: RefCell::default(),
        })
    }

    /// The repositories that are in git.
    pub(super) fn all(&self) -> impl Iterator<Item = (&'a Repository, &GitHistory)> {
        self.repositories
            .iter()
            .filter_map(|(repository, git)| Some((*repository, git.as_ref()?)))
    }

    pub(super) fn named(&self, namespace: &str) -> Option<(&'a Repository, &GitHistory)> {
        self.all()
            .find(|(repository, _)| repository.namespace == namespace)
    }

    /// The entry of `repos` that had spkg make this clone. A user's own clone has none.
    pub(super) fn entry_of(&self, git: &GitHistory) -> Option<Repo> {
        let is_it = |repo: &Repo| {
            let folder = || {
                repositories::folder(&repo.source, self.workspace)
                    .ok()?
                    .canonicalize()
                    .ok()
            };
            matches!(repo.source, RepoSource::Git { .. }) && folder().as_ref() == Some(&git.top)
        };
        self.workspace
            .config()
            .ok()?
            .repos()
            .ok()?
            .into_iter()
            .find(is_it)
    }

    /// Fetches the whole history of one of spkg's clones, which are made without it.
    pub(super) fn deepen(&self, git: &GitHistory) {
        if !self.fetched.borrow_mut().insert(git.top.clone()) {
            return;
        }
        let reporter = self.workspace.reporter();
        let Some(RepoSource::Git { source, .. }) = self.entry_of(git).map(|repo| repo.source)
        else {
            let top = git.top.display();
            return reporter.warn(format_args!(
                "the clone in {top} lacks commits that may have the recipes; fetch them with git"
            ));
        };
        reporter.status(format_args!("Fetching the history of {}", source.url));
        if let Err(error) = git.fetch_all(source.url.reveal()) {
            reporter.warn_of("earlier recipes may not be found", error);
        }
    }
}

/// Where the folders of a repository's packages are, from the top of its clone.
pub(super) fn packages_in(repository: &Repository, git: &GitHistory) -> PathBuf {
    let below = repository.packages.strip_prefix(&repository.root);
    git.folder
        .iter()
        .chain(below.into_iter().flatten())
        .collect()
}

/// The start of a commit's id, as people write it.
pub(super) fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
