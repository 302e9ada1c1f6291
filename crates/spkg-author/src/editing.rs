//! Which repository, and which file of it, a user means to change.

use std::path::{Path, PathBuf};

use spkg_config::RepoSource;
use spkg_core::workspace::repositories;
use spkg_core::{Context, Error, Result, Workspace, bail};
use spkg_recipe::Repository;

const OWN_REPOSITORY: &str =
    "make a repository of your own with `spkg repo create DIR NAMESPACE` and `spkg repo add`";

/// Names a repository. The default is any that is in use.
#[derive(Debug, Clone, Default)]
pub struct RepositoryChoice {
    pub folder: Option<PathBuf>,
    pub namespace: Option<String>,
}

/// The kinds of file in a repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Recipe,
    BuildSystem,
}

impl RepositoryChoice {
    /// The file for `name` or `namespace.name`. This goes by files alone, since a recipe that does
    /// not load is the one most in need of editing.
    pub fn locate(&self, workspace: &Workspace, subject: Subject, given: &str) -> Result<PathBuf> {
        let (namespace, name) = given.rsplit_once('.').unzip();
        let name = name.unwrap_or(given);
        let file_in = |repository: &Repository| match subject {
            Subject::BuildSystem => repository.build_systems().join(format!("{name}.py")),
            Subject::Recipe => repository.recipe_file(name),
        };
        let repositories = self.candidates(namespace, workspace)?;
        if let Some(file) = repositories.iter().map(file_in).find(|file| file.is_file()) {
            return editable(file, workspace);
        }
        if subject == Subject::Recipe {
            workspace
                .recipes()?
                .get(name)
                .with_context(|| format!("cannot edit `{given}`"))?;
        }
        let namespaces: Vec<_> = repositories
            .iter()
            .map(|it| it.namespace.as_str())
            .collect();
        bail!("there is no `{name}` in `{}`", namespaces.join("` or `"))
    }

    /// The folder that holds all such files, in the first repository that the user may change.
    pub fn folder_of(&self, workspace: &Workspace, subject: Subject) -> Result<PathBuf> {
        let repository = self.to_write(workspace)?;
        Ok(match subject {
            Subject::Recipe => repository.packages,
            Subject::BuildSystem => repository.build_systems(),
        })
    }

    /// The repositories that this choice and a name's own `namespace` leave, in order.
    fn candidates(
        &self,
        namespace: Option<&str>,
        workspace: &Workspace,
    ) -> Result<Vec<Repository>> {
        let mut found = match &self.folder {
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

/// Readies a file for an edit. One of the bundled repository is refused, since its unpacked copy
/// would not keep the change.
pub(crate) fn editable(file: PathBuf, workspace: &Workspace) -> Result<PathBuf> {
    if is_bundled(&file, workspace)? {
        return Err(Error::refused(format!(
            "{} is part of spkg, and cannot be changed",
            file.display()
        ))
        .hint(format!("{OWN_REPOSITORY}, and copy it there")));
    }
    workspace.open_for_editing(&file)?;
    Ok(file)
}

fn is_bundled(path: &Path, workspace: &Workspace) -> Result<bool> {
    let repos = workspace.config()?.repos()?;
    let is_in_use = repos
        .iter()
        .any(|repo| matches!(repo.source, RepoSource::Bundled));
    Ok(is_in_use && path.starts_with(repositories::folder(&RepoSource::Bundled, workspace)?))
}
