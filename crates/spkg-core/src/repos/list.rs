//! What the entries of `repos` lead to.

use std::path::PathBuf;

use serde_json::{Value, json};
use spkg_config::Repo;
use spkg_recipe::Repository;

use crate::workspace::repositories;
use crate::{Error, Result, Workspace};

/// One repository of an entry. A git repository may hold several.
#[derive(Debug)]
pub struct Listed {
    /// The entry's key in `repos`.
    pub name: String,
    pub path: PathBuf,
    pub state: State,
}

#[derive(Debug)]
pub enum State {
    Usable(Repository),
    NotCloned,
    Broken(Error),
}

impl Listed {
    /// The repository's namespace or, if that cannot be read, the entry's name.
    pub fn namespace(&self) -> &str {
        match &self.state {
            State::Usable(repository) => &repository.namespace,
            _ => &self.name,
        }
    }

    /// The version of its recipes' format, such as `v2.2`. It is empty if that cannot be read.
    pub fn api_version(&self) -> String {
        match &self.state {
            State::Usable(repository) => format!("v{}.{}", repository.api.0, repository.api.1),
            _ => String::new(),
        }
    }

    /// With the keys of `spack repo list --json`.
    pub fn to_json(&self) -> Value {
        let (status, error) = match &self.state {
            State::Usable(_) => ("installed", None),
            State::NotCloned => ("uninitialized", None),
            State::Broken(error) => ("error", Some(error.to_string())),
        };
        json!({
            "name": self.name,
            "namespace": self.namespace(),
            "path": self.path.to_string_lossy(),
            "api_version": self.api_version(),
            "status": status,
            "error": error,
        })
    }
}

/// The keys of `repos`, in one scope or in all, from the first in precedence on.
pub fn names(workspace: &Workspace, scope: Option<&str>) -> Result<Vec<String>> {
    let entries = entries(workspace, scope)?.into_iter();
    Ok(entries.map(|repo| repo.name.to_string()).collect())
}

/// The repositories of those entries. Nothing is cloned.
pub fn list(workspace: &Workspace, scope: Option<&str>) -> Result<Vec<Listed>> {
    let entries = entries(workspace, scope)?;
    Ok(entries
        .iter()
        .flat_map(|repo| of_entry(repo, workspace))
        .collect())
}

fn entries(workspace: &Workspace, scope: Option<&str>) -> Result<Vec<Repo>> {
    let config = workspace.config()?;
    Ok(scope.map_or_else(|| config.repos(), |name| config.only(name)?.repos())?)
}

pub(super) fn of_entry(repo: &Repo, workspace: &Workspace) -> Vec<Listed> {
    let listed = |path, state| Listed {
        name: repo.name.to_string(),
        path,
        state,
    };
    let open = |root: PathBuf| {
        let opened = Repository::open(&root);
        listed(
            root,
            opened.map_or_else(|error| State::Broken(error.into()), State::Usable),
        )
    };
    let folder = repositories::folder(&repo.source, workspace).unwrap_or_default();
    match repositories::roots(&repo.source, workspace) {
        Ok(Some(roots)) => roots.into_iter().map(open).collect(),
        Ok(None) => vec![listed(folder, State::NotCloned)],
        Err(error) => vec![listed(folder, State::Broken(error))],
    }
}
