//! Where a source lies in a mirror or in the source cache, by Spack's rules.

use crate::address::{archive_extension, path_of, polite_name};
use crate::git::commit_id;
use crate::{
    Algorithm, Error, GitSource, PatchLocation, Source, Sources, UrlSource, VcsSource, VcsTool,
};

/// The folder of a mirror or a source cache in which files are named after their content.
pub(crate) const BY_CONTENT: &str = "_source-cache";

/// One thing to fetch, with its paths relative to the top of a mirror.
#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub(crate) source: Source,
    /// Names it in messages.
    pub(crate) label: String,
    /// Named by checksum or revision, if there is one.
    pub(crate) by_content: Option<String>,
    /// Named by package and version; a link to the former where both exist.
    pub(crate) by_name: String,
}

/// The things to fetch for one package, in the order of its [`Sources`].
pub(crate) struct Items {
    pub(crate) main: Option<Item>,
    pub(crate) resources: Vec<Item>,
    /// `None` for a patch that is a file of the recipe.
    pub(crate) patches: Vec<Option<Item>>,
}

impl Items {
    pub(crate) fn of(sources: &Sources) -> Result<Self, Error> {
        let Sources { name, version, .. } = sources;
        let item = |source: &Source, stem: &str, label| {
            Item::new(
                source.clone(),
                label,
                name,
                &polite_name(&format!("{stem}-{version}")),
            )
        };
        let resources = sources.resources.iter().map(|resource| {
            item(
                &resource.source,
                &resource.name,
                format!("{name} resource {}", resource.name),
            )
        });
        let patches = sources.patches.iter().map(|patch| {
            let PatchLocation::Url {
                url,
                archive_sha256,
                owner,
            } = &patch.location
            else {
                return Ok(None);
            };
            let checksum = archive_sha256.as_ref().unwrap_or(&patch.sha256);
            let file = UrlSource {
                url: url.clone(),
                checksum: Some(checksum.clone()),
                expand: archive_sha256.is_some(),
                ..UrlSource::default()
            };
            let base = url.rsplit('/').next().unwrap_or_default();
            let stem = format!(
                "{}-{}",
                crate::address::redact_query(base),
                checksum.get(..7).unwrap_or_default()
            );
            let owner = owner.rsplit('.').next().unwrap_or(owner);
            Item::new(
                Source::Url(file),
                format!("{name} patch {stem}"),
                owner,
                &stem,
            )
            .map(Some)
        });
        Ok(Self {
            main: sources
                .main
                .as_ref()
                .map(|main| item(main, name, format!("{name}@{version}")))
                .transpose()?,
            resources: resources.collect::<Result<_, _>>()?,
            patches: patches.collect::<Result<_, _>>()?,
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Item> {
        self.main
            .iter()
            .chain(&self.resources)
            .chain(self.patches.iter().flatten())
    }
}

impl Item {
    fn new(source: Source, label: String, package: &str, stem: &str) -> Result<Self, Error> {
        let (id, extension) = match &source {
            Source::Url(file) => (file_id(file)?, mirror_extension(file)),
            Source::Git(git) => (git_id(git)?, Some("tar.gz")),
            Source::Vcs(vcs) => (vcs_id(vcs), Some("tar.gz")),
        };
        let suffix = extension
            .map(|extension| format!(".{extension}"))
            .unwrap_or_default();
        let by_content = id.map(|id| format!("{BY_CONTENT}/{id}{suffix}"));
        let by_name = format!("{package}/{stem}{suffix}");
        if let Some(path) = by_content
            .iter()
            .chain([&by_name])
            .find(|path| leaves_mirror(path))
        {
            return Err(Error::BadArgument {
                kind: "path in a mirror",
                text: path.clone(),
            });
        }
        Ok(Self {
            source,
            label,
            by_content,
            by_name,
        })
    }

    /// The paths at which a mirror may have it.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &String> {
        self.by_content.iter().chain([&self.by_name])
    }

    /// Its path in the source cache, which holds only what cannot change.
    pub(crate) fn cache_path(&self) -> Option<&String> {
        let no_cache = match &self.source {
            Source::Url(file) => file.no_cache,
            Source::Git(git) => git.no_cache,
            Source::Vcs(_) => false,
        };
        self.by_content.as_ref().filter(|_| !no_cache)
    }
}

fn leaves_mirror(path: &str) -> bool {
    path.starts_with('/') || path.split('/').any(|part| part == "..")
}

/// A declared extension is used as written, with any leading dot, because Spack does so.
fn mirror_extension(file: &UrlSource) -> Option<&str> {
    file.extension
        .as_deref()
        .or_else(|| archive_extension(&file.url).filter(|_| file.expand))
}

fn file_id(file: &UrlSource) -> Result<Option<String>, Error> {
    let Some(checksum) = &file.checksum else {
        return Ok(None);
    };
    Algorithm::of_checksum(checksum)?;
    Ok(Some(format!("archive/{}/{checksum}", &checksum[..2])))
}

fn git_id(git: &GitSource) -> Result<Option<String>, Error> {
    let Some(commit) = &git.commit else {
        return Ok(None);
    };
    let mut id = format!("git/{}/{}", repository_path(&git.url), commit_id(commit)?);
    if !git.sparse_paths.is_empty() {
        id = format!(
            "{id}_{}",
            Algorithm::Sha1.sum(git.sparse_paths.join("_").as_bytes())?
        );
    }
    Ok(Some(id))
}

fn vcs_id(vcs: &VcsSource) -> Option<String> {
    if vcs.tool != VcsTool::Cvs {
        return Some(format!(
            "{}/{}/{}",
            vcs.tool.program(),
            repository_path(&vcs.url),
            vcs.revision.as_ref()?
        ));
    }
    let (_, path) = vcs.url.rsplit(':').next()?.split_once('/')?;
    let pins = [("branch", &vcs.revision), ("date", &vcs.date)];
    let pins: String = pins
        .iter()
        .filter_map(|(key, value)| Some(format!("%{key}={}", value.as_ref()?)))
        .collect();
    (!pins.is_empty()).then(|| format!("cvs/{path}{pins}"))
}

fn repository_path(url: &str) -> String {
    path_of(url)
        .split('/')
        .filter(|part| *part != "..")
        .collect::<Vec<_>>()
        .join("/")
}
