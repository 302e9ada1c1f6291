//! From the entries of `repos` to folders of recipes.

use std::path::{Path, PathBuf};

use crate::{Context, Error, Result, bail};
use sha2::{Digest, Sha256};
use spkg_config::{GitSource, RepoSource, Revision, yaml};
use spkg_fetch::Git;
use spkg_recipe::{Repository, bundled};

use super::Workspace;

/// Where Spack's own recipes are.
pub const UPSTREAM_URL: &str = "https://github.com/spack/spack-packages.git";
/// The release of them that spkg is tested with.
pub const UPSTREAM_TAG: &str = spkg_config::SPACK_PACKAGES_TAG;

/// The file in which a git repository lists its recipe repositories.
const INDEX_FILE: &str = "spack-repo-index.yaml";
/// Where a git repository without that file may have one: at its top, or as spack-packages and
/// Spack itself once had.
pub(crate) const USUAL_PLACES: [&str; 4] = [
    "",
    "repos/spack_repo/builtin",
    "repos/builtin",
    "var/spack/repos/builtin",
];

/// The folders that hold the `repo.yaml` files of an entry. A git repository is cloned if need be.
pub fn fetched_roots(source: &RepoSource, workspace: &Workspace) -> Result<Vec<PathBuf>> {
    if let Some(roots) = roots(source, workspace)? {
        return Ok(roots);
    }
    if workspace.options().read_only {
        bail!("it has not been cloned yet");
    }
    synchronize(source, workspace)?;
    roots(source, workspace)?.context("the clone has vanished")
}

/// Like [`fetched_roots`], but `None` for a git repository that has not been cloned.
pub fn roots(source: &RepoSource, workspace: &Workspace) -> Result<Option<Vec<PathBuf>>> {
    let folder = folder(source, workspace)?;
    let RepoSource::Git { paths, .. } = source else {
        return Ok(Some(vec![folder]));
    };
    if !folder.join(".git").exists() {
        return Ok(None);
    }
    let paths = if paths.is_empty() {
        listed_in(&folder)?
    } else {
        paths.clone()
    };
    Ok(Some(
        paths
            .iter()
            .map(|path| folder.join(path).components().collect())
            .collect(),
    ))
}

/// The folder of an entry: for a git repository, that of its clone.
pub fn folder(source: &RepoSource, workspace: &Workspace) -> Result<PathBuf> {
    Ok(match source {
        RepoSource::Bundled => unpack_bundled(workspace)?,
        RepoSource::Path(folder)
        | RepoSource::Git {
            destination: Some(folder),
            ..
        } => folder.clone(),
        RepoSource::Git { source, .. } => workspace
            .dirs()?
            .data
            .join("repos")
            .join(clone_name(source)),
    })
}

/// An index names the files of its recipes, so users share the site's only if they share its copy.
fn unpack_bundled(workspace: &Workspace) -> Result<PathBuf> {
    let mut shared = workspace
        .read_only_cache()?
        .into_iter()
        .chain([workspace.cache()?.to_owned()]);
    match shared.find_map(|cache| bundled::unpack(&cache).ok()) {
        Some(folder) => Ok(folder),
        None => Ok(bundled::unpack(&workspace.dirs()?.cache).map_err(spkg_recipe::Error::Cache)?),
    }
}

/// Clones a git repository or brings its clone up to date, and gives the commit that it is at.
pub fn synchronize(entry: &RepoSource, workspace: &Workspace) -> Result<Option<String>> {
    let RepoSource::Git { source, .. } = entry else {
        return Ok(None);
    };
    let revision = match source.revision.clone() {
        None => spkg_fetch::Revision::Default,
        Some(Revision::Branch(name)) => spkg_fetch::Revision::Branch(name),
        Some(Revision::Tag(name)) => spkg_fetch::Revision::Tag(name),
        Some(Revision::Commit(id)) => spkg_fetch::Revision::Commit(id),
    };
    workspace
        .reporter()
        .status(format_args!("Fetching {}", source.url));
    let git = Git::new(&workspace.network()?);
    let commit = git.sync(source.url.reveal(), &revision, &folder(entry, workspace)?)?;
    if is_managed(entry) {
        // A recipe that stays writable is only slower to check, so a failure here is none of the update's.
        for root in roots(entry, workspace).into_iter().flatten().flatten() {
            if let Ok(repository) = Repository::open(&root) {
                repository.make_recipes_read_only();
            }
        }
    }
    Ok(Some(commit))
}

/// Whether spkg chose the clone's place. One at a `destination` is the user's to work in.
pub(super) fn is_managed(source: &RepoSource) -> bool {
    matches!(
        source,
        RepoSource::Git {
            destination: None,
            ..
        }
    )
}

/// Each revision has a clone of its own, so that environments which pin different ones can coexist.
fn clone_name(source: &GitSource) -> String {
    let revision = match &source.revision {
        None => String::new(),
        Some(Revision::Branch(name)) => format!("branch {name}"),
        Some(Revision::Tag(name)) => format!("tag {name}"),
        Some(Revision::Commit(id)) => format!("commit {id}"),
    };
    let digest = Sha256::digest(format!("{}\n{revision}", source.url.reveal()));
    data_encoding::HEXLOWER.encode(&digest[..6])
}

fn listed_in(clone: &Path) -> Result<Vec<PathBuf>> {
    let index = clone.join(INDEX_FILE);
    if index.exists() {
        let document = yaml::read(&index)?;
        let paths = document
            .get("repo_index")
            .map(|body| body.get_strings("paths"))
            .unwrap_or_default();
        if paths.is_empty() {
            bail!("{} lists nothing under `repo_index:paths`", index.display());
        }
        return Ok(paths.into_iter().map(PathBuf::from).collect());
    }
    let root = only_repository_in(clone);
    if !root.join("repo.yaml").is_file() {
        let reason = format!("{} has neither {INDEX_FILE} nor repo.yaml", clone.display());
        return Err(
            Error::refused(reason).hint("name the folder that holds repo.yaml with `--path`")
        );
    }
    Ok(vec![root])
}

/// The repository that a checkout keeps in one of the usual places, or else the folder itself.
pub fn only_repository_in(folder: &Path) -> PathBuf {
    let mut places = USUAL_PLACES
        .iter()
        .map(|place| folder.join(place).components().collect::<PathBuf>());
    places
        .find(|root| root.join("repo.yaml").is_file())
        .unwrap_or_else(|| folder.to_owned())
}
