//! The `repos` section.

use std::path::PathBuf;

use spkg_host::secrets::Address;

use super::owned;
use crate::git_source::{GitSource, Revision};
use crate::{Node, Origin, Paths, Result};

/// What stands for the repository inside the executable, in place of a path.
pub const BUNDLED: &str = "$bundled";

/// Spack's default for `builtin`, which an entry that gives only a `tag` or the like relies on.
const SPACK_PACKAGES: &str = "https://github.com/spack/spack-packages.git";

/// The release of Spack's recipes that spkg is tested with.
pub const SPACK_PACKAGES_TAG: &str = "v2026.06.0";

/// A configured recipe repository.
#[derive(Clone, Debug)]
pub struct Repo {
    /// Its key, which need not be its namespace.
    pub name: String,
    /// Where it comes from.
    pub source: RepoSource,
    /// Where it was written.
    pub origin: Origin,
}

/// Where a recipe repository comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RepoSource {
    /// The one inside the executable.
    Bundled,
    /// The folder that holds its `repo.yaml`.
    Path(PathBuf),
    /// A git repository.
    Git {
        /// What to check out.
        source: GitSource,
        /// Where to, if that is said.
        destination: Option<PathBuf>,
        /// The recipe repositories inside it; with none, its `spack-repo-index.yaml` says.
        paths: Vec<PathBuf>,
    },
}

impl GitSource {
    pub(crate) fn read(url: &Node, entry: &Node, paths: &Paths) -> Self {
        let text = paths.substitute(url.as_str().unwrap_or_default());
        let revision = (owned(entry, "commit").map(Revision::Commit))
            .or_else(|| owned(entry, "tag").map(Revision::Tag))
            .or_else(|| owned(entry, "branch").map(Revision::Branch));
        // A colon marks a URL, or scp's `host:path`.
        let url = if text.contains(':') {
            text
        } else {
            paths.resolve(url).display().to_string()
        };
        Self {
            url: Address::new(url),
            revision,
        }
    }
}

pub(crate) fn repos(node: &Node, paths: &Paths) -> Result<Vec<Repo>> {
    let given = node.entries().filter(|(_, entry)| !entry.is_null());
    let repo = |(name, entry): (&str, &Node)| {
        Ok(Repo {
            name: name.to_owned(),
            source: source(name, entry, paths)?,
            origin: entry.origin.clone(),
        })
    };
    given.map(repo).collect()
}

/// The clone of a branch that the checkout's Spack has made. The site's packages were built from
/// its commit, and the branch may have moved on since.
fn spacks_clone(url: &Node, source: &GitSource, paths: &Paths) -> Option<PathBuf> {
    let is_branch = matches!(source.revision, None | Some(Revision::Branch(_)));
    if !(paths.context.is_spack && is_branch) {
        return None;
    }
    let hash = crate::paths::base32_sha1(url.as_str()?.as_bytes());
    let clone = paths
        .context
        .cache
        .join("package_repos")
        .join(&hash[hash.len() - 7..]);
    clone.join(".git").exists().then_some(clone)
}

fn source(name: &str, entry: &Node, paths: &Paths) -> Result<RepoSource> {
    let default = (name == "builtin").then(|| Node::text(SPACK_PACKAGES, &entry.origin));
    match (entry.as_str(), entry.get("git").or(default.as_ref())) {
        (Some(BUNDLED), _) => Ok(RepoSource::Bundled),
        (Some(_), _) => Ok(RepoSource::Path(paths.resolve_checked(entry))),
        (None, Some(url)) => {
            let mut source = GitSource::read(url, entry, paths);
            if paths.context.is_spack && entry.get("git").is_none() {
                let tested = Revision::Tag(SPACK_PACKAGES_TAG.to_owned());
                source.revision.get_or_insert(tested);
            }
            let destination = entry.get("destination").map(|it| paths.resolve_checked(it));
            Ok(RepoSource::Git {
                destination: destination.or_else(|| spacks_clone(url, &source, paths)),
                source,
                paths: entry
                    .get_strings("paths")
                    .into_iter()
                    .map(PathBuf::from)
                    .collect(),
            })
        }
        (None, None) => {
            let message = format!("the repository `{name}` needs a path or the key `git`");
            Err(entry.origin.remark(message).into())
        }
    }
}
