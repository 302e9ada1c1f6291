//! Changing the entries of `repos`, and the clones behind them.

use std::path::{Path, PathBuf};

use serde_json::json;
use spkg_config::{Config, Position, Repo, RepoSource, Revision, Section};
use spkg_recipe::Repository;

use super::entry::{Wanted, entry, key_and_value};
use super::list::{self, Listed};
use crate::workspace::repositories;
use crate::{Context, Error, Result, WithHint, Workspace, bail};

const REVISION_KEYS: [&str; 3] = ["commit", "tag", "branch"];

/// An entry that was taken out of a scope.
#[derive(Debug)]
pub struct Removed {
    pub name: String,
    pub scope: String,
}

/// A git repository, and the commit that its clone is now at.
#[derive(Debug)]
pub struct Updated {
    pub name: String,
    pub commit: String,
}

/// Puts a repository before those in use, after cloning it if need be. Gives the entry's name.
pub fn add(workspace: &Workspace, scope: Option<&str>, mut wanted: Wanted) -> Result<String> {
    let config = workspace.config()?;
    config.writable_scope(scope)?;
    let name = wanted.name.take();
    let source = wanted.source()?;
    let roots = repositories::fetched_roots(&source, workspace)?;
    let opened: Vec<_> = roots
        .iter()
        .map(|root| Repository::open(root))
        .collect::<Result<_, _>>()?;
    let name = match (name, &opened[..]) {
        (Some(name), _) => name,
        (None, [only]) => only.namespace.to_string(),
        (None, _) => {
            return Err(Error::refused("it holds several repositories")
                .hint("give the entry a name with `--name`"));
        }
    };
    config.edit(scope, Section::Repos, |document| {
        // The same git repository again only moves to another revision.
        let url = document.get(&[&name, "git"]).and_then(|url| url.as_str());
        if url.is_some() && url == entry(&source)["git"].as_str() {
            document.remove(&[&name])?;
        }
        if document.get(&[&name]).is_some() {
            return Err(
                Error::refused(format!("a repository named `{name}` is there already")).hint(
                    format!("run `spkg repo remove {name}` first, or choose another `--name`"),
                ),
            );
        }
        Ok(document.set_at(&[&name], entry(&source), Position::First)?)
    })?;
    Ok(name)
}

/// Takes the entry with this name, namespace or folder out of the highest scope that has it, or
/// out of all. Its files stay.
pub fn remove(
    workspace: &Workspace,
    scope: Option<&str>,
    wanted: &str,
    all_scopes: bool,
) -> Result<Vec<Removed>> {
    let config = workspace.config()?;
    let real = |path: &Path| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()
    };
    let is_wanted = |repo: &Repo| {
        let is_it = |listed: &Listed| {
            listed.namespace() == wanted || real(&listed.path) == real(Path::new(wanted))
        };
        list::of_entry(repo, workspace).iter().any(is_it)
    };
    let mut removed = Vec::new();
    for scope in config.writable_scopes(scope)? {
        let own = config.only(&scope.name)?.repos()?;
        let Some(repo) = own
            .iter()
            .find(|repo| repo.name == wanted)
            .or(own.iter().find(|repo| is_wanted(repo)))
        else {
            continue;
        };
        config.edit(Some(&scope.name), Section::Repos, |document| {
            // Older files list bare paths.
            let is_its_line = |item: &spkg_config::Node| item.origin == repo.origin;
            Ok::<_, spkg_config::Error>(
                document.remove(&[&repo.name])? || document.remove_items(&[], is_its_line)? > 0,
            )
        })?;
        removed.push(Removed {
            name: repo.name.to_string(),
            scope: scope.name.clone(),
        });
        if !all_scopes {
            break;
        }
    }
    if removed.is_empty() {
        return Err(Error::refused(format!(
            "no scope that can be changed has the repository `{wanted}`"
        ))
        .hint("`spkg config blame repos` shows where each is defined"));
    }
    Ok(removed)
}

fn git_repo(name: &str, config: &Config) -> Result<Repo> {
    let repo = config.repos()?.into_iter().find(|repo| repo.name == name);
    let repo = repo
        .with_context(|| format!("no repository is named `{name}`"))
        .hint("`spkg repo list --names` shows them")?;
    match repo.source {
        RepoSource::Git { .. } => Ok(repo),
        RepoSource::Bundled => Err(Error::refused(format!(
            "`{name}` is the repository inside spkg"
        ))
        .hint("`spkg repo add builtin` gets Spack's own")),
        RepoSource::Path(_) => bail!("`{name}` is a folder, not a git repository"),
    }
}

/// Changes where a git repository is cloned to, or which of its folders are used.
pub fn set(
    workspace: &Workspace,
    scope: Option<&str>,
    name: &str,
    destination: Option<PathBuf>,
    paths: &[String],
) -> Result<()> {
    let config = workspace.config()?;
    git_repo(name, config)?;
    config.edit(scope, Section::Repos, |document| {
        if let Some(folder) = destination {
            document.set(
                &[name, "destination"],
                &*std::path::absolute(folder)?.to_string_lossy(),
            )?;
        }
        if !paths.is_empty() {
            document.set(&[name, "paths"], json!(paths))?;
        }
        Ok(())
    })
}

/// Fetches what is new in the named git repositories, or in all, and perhaps moves one to another
/// revision. `updated` hears of each as soon as it is done, since a later one may fail.
pub fn update(
    workspace: &Workspace,
    scope: Option<&str>,
    names: &[String],
    revision: Option<Revision>,
    mut updated: impl FnMut(Updated),
) -> Result<()> {
    let config = workspace.config()?;
    if revision.is_some() && names.len() != 1 {
        return Err(Error::usage(
            "a branch, tag or commit needs the name of one repository",
        ));
    }
    let repos = match names {
        [] => config.repos()?,
        _ => names
            .iter()
            .map(|name| git_repo(name, config))
            .collect::<Result<_>>()?,
    };
    for mut repo in repos {
        if let (Some(revision), RepoSource::Git { source, .. }) = (&revision, &mut repo.source) {
            source.revision = Some(revision.clone());
        }
        let Some(commit) = repositories::synchronize(&repo.source, workspace)? else {
            continue;
        };
        if revision.is_some() {
            // The whole entry, marked to override, so that no lower scope's revision outranks it.
            config.edit(scope, Section::Repos, |document| {
                if document.get(&[&repo.name, "git"]).is_none() {
                    document.remove(&[&repo.name])?;
                    let mut whole = entry(&repo.source);
                    // A variable in the URL may stand for a password, so it is not expanded.
                    let written = config.section(Section::Repos)?.at(&[&repo.name, "git"]);
                    if let Some(url) = written
                        .and_then(|url| url.as_str())
                        .filter(|url| url.contains("://"))
                    {
                        whole["git"] = url.into();
                    }
                    return document.set(&[&format!("{}:", repo.name)], whole);
                }
                for key in REVISION_KEYS {
                    document.remove(&[&repo.name, key])?;
                }
                revision
                    .iter()
                    .map(key_and_value)
                    .try_for_each(|(key, value)| document.set(&[&repo.name, key], value))
            })?;
        }
        updated(Updated {
            name: repo.name.to_string(),
            commit,
        });
    }
    Ok(())
}
