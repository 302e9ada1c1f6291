//! What to fetch, as plain data. Recipes produce these values; nothing here does I/O.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::address::redact;

/// Everything that goes into the source folder of one package.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sources {
    /// The package's name, which with the version names its files in a mirror.
    pub name: String,
    pub version: String,
    /// `None` for a package without code, or one built from a developer's folder.
    pub main: Option<Source>,
    pub resources: Vec<Resource>,
    /// In the order in which they apply.
    pub patches: Vec<Patch>,
    /// What to tell a user who must download the main source by hand.
    pub manual_download: Option<String>,
}

/// One archive, file or checkout.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Url(UrlSource),
    Git(GitSource),
    Vcs(VcsSource),
}

/// A file to download.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct UrlSource {
    pub url: String,
    /// Other addresses of the same file, tried in order after `url`.
    pub alternatives: Vec<String>,
    /// Hexadecimal. Its length tells the algorithm, from MD5 to SHA-512.
    pub checksum: Option<String>,
    /// Whether the file is an archive to unpack.
    pub expand: bool,
    /// The archive's extension, where the URL does not show it.
    pub extension: Option<String>,
    pub cookie: Option<String>,
    /// Seconds to wait for a server that is known to be slow.
    pub timeout: Option<u64>,
    pub no_cache: bool,
}

impl Default for UrlSource {
    fn default() -> Self {
        Self {
            url: String::new(),
            alternatives: Vec::new(),
            checksum: None,
            expand: true,
            extension: None,
            cookie: None,
            timeout: None,
            no_cache: false,
        }
    }
}

/// A git checkout: of the commit if there is one, else the tag, the branch or the remote's `HEAD`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitSource {
    pub url: String,
    pub commit: Option<String>,
    pub tag: Option<String>,
    pub branch: Option<String>,
    pub submodules: Submodules,
    pub submodules_delete: Vec<String>,
    /// The only folders to check out; empty for all.
    pub sparse_paths: Vec<String>,
    /// Fetch all history and tags, for builds that run `git describe`.
    pub get_full_repo: bool,
    pub no_cache: bool,
}

/// Which submodules of a git checkout are needed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Submodules {
    #[default]
    None,
    All,
    Only(Vec<String>),
}

/// A checkout from a version control system other than git.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct VcsSource {
    pub tool: VcsTool,
    /// For CVS, `ROOT%module=NAME`.
    pub url: String,
    /// A revision, or for CVS a branch.
    #[serde(default)]
    pub revision: Option<String>,
    /// CVS only.
    #[serde(default)]
    pub date: Option<String>,
}

/// The program that makes a [`VcsSource`] checkout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VcsTool {
    Svn,
    Hg,
    Cvs,
    Go,
}

/// A further source, placed inside the main one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub source: Source,
    /// The folder that receives it, relative to the source folder.
    #[serde(default)]
    pub destination: String,
    /// Pairs of a path in the resource (empty for all of it) and its name in the destination.
    /// Without any, the resource keeps the name of its top folder.
    #[serde(default)]
    pub placement: Vec<(String, String)>,
}

/// A patch, with the arguments that `patch` would be given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch {
    pub location: PatchLocation,
    /// Of the patch itself, after any decompression.
    pub sha256: String,
    /// How many leading folders to drop from the names in the patch.
    pub level: usize,
    /// Where to apply it, relative to the source folder.
    pub working_dir: String,
    pub reverse: bool,
}

/// Where a patch is kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PatchLocation {
    File(PathBuf),
    Url {
        url: String,
        /// Of the download, if that is compressed.
        #[serde(default)]
        archive_sha256: Option<String>,
        /// The package whose recipe declares the patch.
        owner: String,
    },
}

impl Sources {
    /// The sources whose content nothing vouches for. Fetching them needs the user's consent.
    pub fn unverifiable(&self) -> impl Iterator<Item = &Source> {
        let resources = self.resources.iter().map(|resource| &resource.source);
        self.main
            .iter()
            .chain(resources)
            .filter(|source| !source.is_verifiable())
    }
}

impl Source {
    /// Whether a checksum or a commit fixes the content.
    pub fn is_verifiable(&self) -> bool {
        match self {
            Self::Url(file) => file.checksum.is_some(),
            Self::Git(git) => git.commit.is_some(),
            Self::Vcs(vcs) => vcs.revision.is_some() || vcs.date.is_some(),
        }
    }
}

impl VcsTool {
    pub(crate) fn program(self) -> &'static str {
        match self {
            Self::Svn => "svn",
            Self::Hg => "hg",
            Self::Cvs => "cvs",
            Self::Go => "go",
        }
    }
}

/// Shows the address without credentials.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (url, kind, revision) = match self {
            Self::Url(file) => (&file.url, "", &None),
            Self::Git(git) if git.commit.is_some() => (&git.url, "commit", &git.commit),
            Self::Git(git) if git.tag.is_some() => (&git.url, "tag", &git.tag),
            Self::Git(git) => (&git.url, "branch", &git.branch),
            Self::Vcs(vcs) => (&vcs.url, "revision", &vcs.revision),
        };
        f.write_str(&redact(url))?;
        revision
            .iter()
            .try_for_each(|revision| write!(f, " at {kind} {revision}"))
    }
}

/// Shows the path, or the address without credentials.
impl fmt::Display for PatchLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Url { url, .. } => f.write_str(&redact(url)),
        }
    }
}
