//! Which repository a command that writes recipes means.

use std::path::{Path, PathBuf};

use spkg_config::RepoSource;
use spkg_core::workspace::repositories;
use spkg_core::{Error, Result, Workspace};
use spkg_recipe::Repository;

const OWN_REPOSITORY: &str =
    "make a repository of your own with `spkg repo create DIR NAMESPACE` and `spkg repo add`";

/// Names a repository; use it with `#[command(flatten)]`.
#[derive(Debug, clap::Args)]
pub(crate) struct RepositoryArgs {
    /// The folder of the repository
    #[arg(short, long, value_name = "FOLDER")]
    repo: Option<PathBuf>,
    /// The namespace of the repository
    #[arg(short = 'N', long)]
    namespace: Option<String>,
}

impl RepositoryArgs {
    /// The repositories that the flags and a name's own `namespace` leave, in order.
    pub(crate) fn candidates(
        &self,
        namespace: Option<&str>,
        workspace: &Workspace,
    ) -> Result<Vec<Repository>> {
        let mut found = match &self.repo {
            Some(folder) => vec![Repository::open(&repositories::only_repository_in(folder))?],
            None => workspace.recipes()?.repositories().to_vec(),
        };
        for wanted in namespace.into_iter().chain(self.namespace.as_deref()) {
            found.retain(|repository| repository.namespace == wanted);
            if found.is_empty() {
                return Err(spkg_recipe::Error::UnknownNamespace(wanted.to_owned()).into());
            }
        }
        Ok(found)
    }

    /// The first of them that is the user's to change.
    pub(crate) fn to_write(&self, workspace: &Workspace) -> Result<Repository> {
        for repository in self.candidates(None, workspace)? {
            if !is_bundled(&repository.root, workspace)? {
                return Ok(repository);
            }
        }
        Err(
            Error::refused("the bundled recipes are part of spkg, and cannot be changed")
                .hint(OWN_REPOSITORY),
        )
    }
}

/// Refuses a file of the bundled repository, whose unpacked copy would not keep the change.
pub(crate) fn editable(file: PathBuf, workspace: &Workspace) -> Result<PathBuf> {
    if is_bundled(&file, workspace)? {
        return Err(Error::refused(format!(
            "{} is part of spkg, and cannot be changed",
            file.display()
        ))
        .hint(format!("{OWN_REPOSITORY}, and copy it there")));
    }
    Ok(file)
}

fn is_bundled(path: &Path, workspace: &Workspace) -> Result<bool> {
    let repos = workspace.config()?.repos()?;
    let is_in_use = repos
        .iter()
        .any(|repo| matches!(repo.source, RepoSource::Bundled));
    Ok(is_in_use && path.starts_with(repositories::folder(&RepoSource::Bundled, workspace)?))
}
