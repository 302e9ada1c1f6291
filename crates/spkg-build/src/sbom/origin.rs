//! Where one package comes from, in the terms that all standards share.

use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use spkg_fetch::{PatchLocation, Source, Sources, VcsTool};
use spkg_host::secrets::{redact, without_logins};
use spkg_recipe::Recipes;
use spkg_spec::ConcreteSpec;

use crate::Result;

/// What recipes may write in an address, and a validator refuses.
const NOT_IN_URLS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// A package in a document.
pub(super) struct Listed<'a> {
    pub(super) spec: &'a ConcreteSpec,
    pub(super) origin: Arc<Origin>,
}

/// What a recipe says about one build. Prefixes keep it as JSON, so fields may only be added.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Origin {
    /// As the recipe writes them. A user may choose among several.
    pub(super) licenses: Vec<String>,
    pub(super) supplier: Option<String>,
    pub(super) homepage: Option<String>,
    pub(super) source: Download,
    pub(super) resources: Vec<Download>,
    pub(super) patches: Vec<Download>,
}

/// An archive, a checkout or a patch.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Download {
    pub(super) name: String,
    /// Without credentials. A file of the building machine has none.
    pub(super) url: Option<String>,
    /// For a checkout, the tool, such as `git`.
    pub(super) tool: Option<String>,
    pub(super) revision: Option<String>,
    /// In hexadecimal. For a git checkout it is the commit.
    pub(super) checksum: Option<String>,
}

impl Origin {
    pub(super) fn new(
        spec: &ConcreteSpec,
        recipes: &Recipes,
        sources: Option<&Sources>,
    ) -> Result<Self> {
        let details = recipes.details_of(spec)?;
        let licenses = details.licenses.into_iter();
        let applying = licenses.filter(|license| spec.satisfies(&license.when));
        let mut origin = Self {
            licenses: applying.map(|license| license.identifier).collect(),
            supplier: details.about.supplier,
            homepage: details.about.homepage.as_deref().and_then(public),
            ..Self::default()
        };
        if let Some(sources) = sources {
            let main = sources.main.as_ref();
            origin.source = main.map(|it| Download::of("", it)).unwrap_or_default();
            let resources = sources.resources.iter();
            origin.resources = resources
                .map(|it| Download::of(&it.name, &it.source))
                .collect();
            origin.patches = sources.patches.iter().map(Download::of_patch).collect();
        }
        Ok(origin)
    }

    /// A spec knows the checksums of its patches, and nothing else of its sources.
    pub(super) fn of_spec_alone(spec: &ConcreteSpec) -> Self {
        let patch = |sha256: &spkg_spec::Name| Download {
            name: sha256.to_string(),
            checksum: Some(sha256.to_string()),
            ..Download::default()
        };
        Self {
            patches: spec.patches.iter().map(patch).collect(),
            ..Self::default()
        }
    }
}

impl Download {
    fn of(name: &str, source: &Source) -> Self {
        let (url, tool, revision, checksum) = match source {
            Source::Url(file) => (&file.url, None, None, file.checksum.as_ref()),
            Source::Git(git) => {
                let revision = [&git.commit, &git.tag, &git.branch]
                    .into_iter()
                    .flatten()
                    .next();
                (&git.url, Some("git"), revision, git.commit.as_ref())
            }
            Source::Vcs(vcs) => {
                let tool = match vcs.tool {
                    VcsTool::Svn => "svn",
                    VcsTool::Hg => "hg",
                    // No standard has a spelling for these.
                    VcsTool::Cvs | VcsTool::Go => return Self::named(name),
                };
                (&vcs.url, Some(tool), vcs.revision.as_ref(), None)
            }
        };
        Self {
            name: name.to_owned(),
            url: public(url),
            tool: tool.map(str::to_owned),
            revision: revision.cloned(),
            checksum: checksum.map(|sum| sum.to_lowercase()),
        }
    }

    fn of_patch(patch: &spkg_fetch::Patch) -> Self {
        let (name, url) = match &patch.location {
            PatchLocation::File(path) => (path.to_string_lossy().into_owned(), None),
            PatchLocation::Url { url, .. } => (url.clone(), public(url)),
        };
        let path = name.split('?').next().unwrap_or_default();
        Self {
            url,
            checksum: Some(patch.sha256.clone()),
            ..Self::named(path.rsplit('/').next().unwrap_or_default())
        }
    }

    fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    /// The address as SPDX and package URLs spell it, such as `git+https://host/path@commit`.
    pub(super) fn location(&self) -> Option<String> {
        let url = self.url.as_ref()?;
        Some(match (&self.tool, &self.revision) {
            (Some(tool), Some(revision)) => format!("{tool}+{url}@{revision}"),
            (Some(tool), None) => format!("{tool}+{url}"),
            (None, _) => url.clone(),
        })
    }

    /// The algorithm, as SPDX names it, and the sum.
    pub(super) fn sum(&self) -> Option<(&'static str, &str)> {
        let sum = self.checksum.as_deref()?;
        let algorithm = match sum.len() {
            32 => "MD5",
            40 => "SHA1",
            56 => "SHA224",
            64 => "SHA256",
            96 => "SHA384",
            128 => "SHA512",
            _ => return None,
        };
        Some((algorithm, sum))
    }
}

/// An address as others may see it, if it leads anywhere from their machines.
fn public(address: &str) -> Option<String> {
    let url = match address
        .strip_prefix("git@")
        .and_then(|it| it.split_once(':'))
    {
        Some((host, path)) => format!("ssh://{host}/{}", path.trim_start_matches('/')),
        None => redact(&without_logins(address.trim())),
    };
    let (scheme, _) = url.split_once("://")?;
    (scheme != "file").then(|| utf8_percent_encode(&url, NOT_IN_URLS).to_string())
}
