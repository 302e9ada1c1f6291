//! Keeping a long-lived clone, such as a recipe repository, at a revision.

use std::path::Path;

use super::{Git, Repository, commit_id, no_such_revision, ref_name};
use crate::Error;

/// What a clone should have checked out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revision {
    /// The remote's default branch.
    Default,
    Branch(String),
    Tag(String),
    Commit(String),
}

impl Git {
    /// Clones `url` as `destination`, or updates the clone that is there, and returns its commit.
    ///
    /// A new clone appears whole or not at all. An update never discards local commits or edits:
    /// it fails instead.
    pub fn sync(
        &self,
        url: &str,
        revision: &Revision,
        destination: &Path,
    ) -> Result<String, Error> {
        if destination.join(".git").exists() {
            let clone = self.at(destination, url, &());
            clone.forget_login(url)?;
            return clone.move_to(url, revision, false);
        }
        let destination = std::path::absolute(destination)?;
        let parent = destination.parent().unwrap_or(&destination);
        fs_err::create_dir_all(parent)?;
        let scratch = tempfile::tempdir_in(parent)?;
        let clone = scratch.path().join("clone");
        let commit = self.init(&clone, url, &())?.move_to(url, revision, true)?;
        match fs_err::rename(&clone, &destination) {
            // Another process made the same clone meanwhile.
            Err(_) if destination.join(".git").exists() => self.sync(url, revision, &destination),
            outcome => Ok(outcome.map(|()| commit)?),
        }
    }
}

impl Repository<'_> {
    fn move_to(&self, url: &str, revision: &Revision, is_new: bool) -> Result<String, Error> {
        let fetch = |refspec: &str| {
            if is_new {
                self.fetch_one(&[], refspec)
            } else {
                self.fetch(&[], &[refspec])
            }
        };
        match revision {
            Revision::Default => {
                return self.move_to(url, &Revision::Branch(self.default_branch(url)?), is_new);
            }
            Revision::Branch(name) => {
                let upstream = format!("refs/remotes/origin/{}", ref_name(name)?);
                fetch(&format!("+refs/heads/{name}:{upstream}"))?;
                if self.commit_of(&format!("refs/heads/{name}")).is_some() {
                    self.run(&["checkout", "--quiet", name, "--"])?;
                    self.run(&["merge", "--quiet", "--ff-only", &upstream])?;
                } else {
                    self.run(&["checkout", "--quiet", "-b", name, &upstream, "--"])?;
                }
            }
            Revision::Tag(name) => {
                let tag = format!("refs/tags/{}", ref_name(name)?);
                fetch(&format!("+{tag}:{tag}"))?;
                self.run(&["checkout", "--quiet", "--detach", &tag, "--"])?;
            }
            Revision::Commit(id) => {
                if self.commit_with_id(commit_id(id)?).is_none() {
                    fetch(id).or_else(|_| self.fetch(&[], &super::EVERYTHING))?;
                }
                let commit = self
                    .commit_with_id(id)
                    .ok_or_else(|| no_such_revision(url, id))?;
                self.run(&["checkout", "--quiet", "--detach", &commit, "--"])?;
            }
        }
        self.run(&["rev-parse", "HEAD"])
    }

    fn default_branch(&self, url: &str) -> Result<String, Error> {
        let listing = self.run(&["ls-remote", "--symref", "origin", "HEAD"])?;
        let branch = listing
            .lines()
            .find_map(|line| line.strip_prefix("ref: refs/heads/")?.split('\t').next());
        branch
            .map(str::to_owned)
            .ok_or_else(|| no_such_revision(url, "HEAD"))
    }
}
