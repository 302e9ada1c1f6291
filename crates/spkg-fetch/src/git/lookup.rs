//! Questions about the branches and tags of a remote repository.

use std::path::Path;

use regex_lite::Regex;

use super::{EVERYTHING, Git, Repository, is_hexadecimal, no_such_revision, ref_name};
use crate::process::operand;
use crate::{Algorithm, Error};

/// A tag that ends in a semantic version is a version, whether or not the recipe lists it.
const SEMANTIC_VERSION: &str =
    r"\d+\.\d+\.\d+(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$";

/// Where a commit stands among a package's versions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ancestry {
    pub commit: String,
    /// The nearest version that is tagged on the commit or an ancestor of it.
    pub version: Option<String>,
    /// The number of commits since that version, or else since the first commit.
    pub distance: u64,
}

impl Git {
    /// The commit of a branch or, failing that, of a tag. An unreachable server is an error.
    pub fn resolve(&self, url: &str, reference: &str) -> Result<Option<String>, Error> {
        let name = ref_name(reference)?;
        let candidates = [
            format!("refs/heads/{name}"),
            format!("refs/tags/{name}^{{}}"),
            format!("refs/tags/{name}"),
        ];
        let references = self.list_remote(url, &candidates.each_ref().map(String::as_str))?;
        let find = |wanted: &String| references.iter().find(|(_, name)| name == wanted);
        Ok(candidates
            .iter()
            .find_map(find)
            .map(|(commit, _)| commit.clone()))
    }

    /// The names of the tags of a remote repository.
    pub fn tags(&self, url: &str) -> Result<Vec<String>, Error> {
        let references = self.list_remote(url, &["refs/tags/*"])?;
        let names = references
            .iter()
            .filter_map(|(_, name)| name.strip_prefix("refs/tags/"));
        Ok(names
            .filter(|name| !name.ends_with("^{}"))
            .map(str::to_owned)
            .collect())
    }

    /// Places a branch, tag or commit among the tagged versions.
    ///
    /// `versions` are those of the recipe. The history is kept in a clone under `clones`, which
    /// answers alone for a commit that it has, and for anything while the server is unreachable.
    pub fn locate(
        &self,
        url: &str,
        reference: &str,
        versions: &[String],
        clones: &Path,
    ) -> Result<Ancestry, Error> {
        let name = ref_name(reference)?;
        let repository = self.history(url, clones)?;
        let by_id = || {
            is_hexadecimal(name)
                .then(|| repository.commit_with_id(name))
                .flatten()
        };
        let commit = match by_id() {
            Some(commit) => commit,
            None => {
                let fetched = repository.fetch(&["--prune", "--filter=blob:none"], &EVERYTHING);
                let by_name = |prefix| repository.commit_of(&format!("refs/{prefix}/{name}"));
                match by_name("remotes/origin")
                    .or_else(|| by_name("tags"))
                    .or_else(by_id)
                {
                    Some(commit) => commit,
                    None => {
                        return Err(fetched.err().unwrap_or_else(|| no_such_revision(url, name)));
                    }
                }
            }
        };
        repository.ancestry(commit, versions)
    }

    fn history(&self, url: &str, clones: &Path) -> Result<Repository<'_>, Error> {
        let folder = clones.join(&Algorithm::Sha256.sum(url.as_bytes())?[..16]);
        if !folder.exists() {
            fs_err::create_dir_all(clones)?;
            let scratch = tempfile::tempdir_in(clones)?;
            self.init(scratch.path(), url, &())?;
            fs_err::rename(scratch.path(), &folder)
                .or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
        }
        let clone = self.at(&folder, url, &());
        clone.forget_login(url)?;
        Ok(clone)
    }

    /// The object id and full name of each matching reference.
    fn list_remote(&self, url: &str, patterns: &[&str]) -> Result<Vec<(String, String)>, Error> {
        let here = self.at(Path::new("."), operand("git URL", url)?, &());
        let listing = here.run(&[&["ls-remote", "--", &here.remote.url], patterns].concat())?;
        let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(pairs
            .map(|(id, name)| (id.to_owned(), name.to_owned()))
            .collect())
    }
}

impl Repository<'_> {
    fn ancestry(&self, commit: String, versions: &[String]) -> Result<Ancestry, Error> {
        let mut nearest: Option<(u64, String, String)> = None;
        for (object, version) in self.versions_before(&commit, versions)? {
            let distance = self.count(&format!("{object}..{commit}"))?;
            // Of two names for one object the later wins, and of two objects the earlier.
            if nearest
                .as_ref()
                .is_none_or(|(best, other, _)| distance < *best || object == *other)
            {
                nearest = Some((distance, object, version));
            }
        }
        Ok(match nearest {
            Some((distance, _, version)) => Ancestry {
                commit,
                version: Some(version),
                distance,
            },
            None => Ancestry {
                distance: self.count(&commit)?.saturating_sub(1),
                commit,
                version: None,
            },
        })
    }

    /// The object and version of each version tag that `commit` descends from, oldest first.
    fn versions_before(
        &self,
        commit: &str,
        versions: &[String],
    ) -> Result<Vec<(String, String)>, Error> {
        let format = "--format=%(objectname) %(refname:strip=2)";
        let listing = self.run(&[
            "for-each-ref",
            "--sort=creatordate",
            format,
            "--merged",
            commit,
            "refs/tags",
        ])?;
        let semantic = Regex::new(SEMANTIC_VERSION).map_err(std::io::Error::other)?;
        let tagged = listing.lines().filter_map(|line| {
            let (object, tag) = line.split_once(' ')?;
            let listed = versions
                .iter()
                .find(|version| *version == tag || tag.strip_prefix('v') == Some(version));
            let version = listed
                .map(String::as_str)
                .or_else(|| Some(semantic.find(tag)?.as_str()))?;
            Some((object.to_owned(), version.to_owned()))
        });
        Ok(tagged.collect())
    }

    fn count(&self, range: &str) -> Result<u64, Error> {
        Ok(self
            .run(&["rev-list", "--count", range, "--"])?
            .parse()
            .map_err(std::io::Error::other)?)
    }
}
