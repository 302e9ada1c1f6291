//! The recipes of this run.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Context, Result};
use spkg_host::parallel::with_help;
use spkg_recipe::{Progress, Recipes, Repository, Seal, Sealed, Settings};

use super::{Lazy, Workspace, repositories};

/// Indexing fewer recipes than this is over before anyone could read about it.
const WORTH_MENTIONING: usize = 500;

/// The recipes, once something has asked for them.
#[derive(Default)]
pub(super) struct Opened {
    checked: Lazy<Recipes>,
    /// As the indexes had them. They stand in for `checked` if they prove to be current.
    presumed: OnceLock<Option<Recipes>>,
}

impl Opened {
    pub(super) fn dismiss_workers(&self) {
        let presumed = self.presumed.get().and_then(Option::as_ref);
        for recipes in self.checked.peek().into_iter().chain(presumed) {
            recipes.dismiss_workers();
        }
    }
}

impl Workspace {
    /// The recipes of the configured repositories, checked for edits.
    pub fn recipes(&self) -> Result<&Recipes> {
        let opened = &self.recipes;
        match opened.presumed.get() {
            Some(Some(it)) if it.are_current() => Ok(it),
            _ => opened.checked.get(|| self.recipes_in(self.roots()?)),
        }
    }

    /// The recipes, for a caller that reads only those of `packages`. No others are checked for edits.
    pub fn recipes_of<'p>(&self, packages: impl IntoIterator<Item = &'p str>) -> Result<&Recipes> {
        let mut packages = packages.into_iter();
        match self.presumed_recipes()? {
            Some(it) if packages.all(|name| it.get(name).is_ok()) && it.are_current_as_read() => {
                Ok(it)
            }
            _ => self.recipes(),
        }
    }

    /// The repositories in use, in order of precedence. No recipe is checked for edits.
    pub(crate) fn repositories(&self) -> Result<&[Repository]> {
        let recipes = self
            .presumed_recipes()?
            .map_or_else(|| self.recipes(), Ok)?;
        Ok(recipes.repositories())
    }

    /// The recipes as they were last indexed. Nothing learnt from them may be shown or kept unless
    /// they then prove current. `None` if checked recipes are at hand, or the indexes are plainly
    /// out of date.
    pub(crate) fn presumed_recipes(&self) -> Result<Option<&Recipes>> {
        let opened = &self.recipes;
        if opened.checked.peek().is_some() {
            return Ok(None);
        }
        if opened.presumed.get().is_none() {
            // Reading the tables of CPUs takes as long as reading the configuration.
            let roots = with_help(
                || drop(self.host().map(|host| host.target.is_known())),
                || {
                    self.roots()
                        .and_then(|roots| Ok((roots, self.config()?.packages()?)))
                },
            );
            let settings = self.recipe_settings(roots?.0)?;
            opened.presumed.get_or_init(|| Recipes::presume(settings));
        }
        Ok(opened.presumed.get().and_then(Option::as_ref))
    }

    fn roots(&self) -> Result<Vec<PathBuf>> {
        let mut roots = Vec::new();
        if self.options.environment_repos {
            let folder = self.require_environment("--use-env-repo")?.state_folder();
            for entry in folder.join("repos").read_dir().into_iter().flatten() {
                let entry = entry?;
                let current = entry.path().join("spack_repo").join(entry.file_name());
                let mut layouts = [current, entry.path()].into_iter();
                roots.extend(layouts.find(|root| root.join("repo.yaml").is_file()));
            }
        }
        for repo in self.config()?.repos()? {
            let context = || format!("{}: cannot use the repository `{}`", repo.origin, repo.name);
            roots.extend(repositories::fetched_roots(&repo.source, self).with_context(context)?);
        }
        Ok(roots)
    }

    /// Readies a recipe's file for an edit. In a clone that spkg manages it is read-only until then.
    pub fn open_for_editing(&self, file: &Path) -> Result<()> {
        let sealed = self.sealed_folders()?;
        if sealed
            .iter()
            .any(|it| it.seal == Seal::ReadOnlyFiles && file.starts_with(&it.folder))
        {
            let mut repositories = self.recipes()?.repositories().iter();
            if let Some(repository) = repositories.find(|it| file.starts_with(&it.packages)) {
                repository.make_writable(file)?;
            }
        }
        Ok(())
    }

    fn sealed_folders(&self) -> Result<Vec<Sealed>> {
        let (config, mut sealed) = (self.config()?, Vec::new());
        for repo in config.repos()? {
            let seal = if config.settings()?.frozen_repos.contains(&repo.name) {
                Seal::Declared
            } else if repositories::is_managed(&repo.source) {
                Seal::ReadOnlyFiles
            } else {
                continue;
            };
            let folder = repositories::folder(&repo.source, self)?;
            sealed.push(Sealed { folder, seal });
        }
        Ok(sealed)
    }

    pub(crate) fn recipe_settings(&self, roots: Vec<PathBuf>) -> Result<Settings> {
        let mut settings = Settings::new(
            roots,
            self.cache()?.to_owned(),
            self.host()?,
            self.variables()?,
        );
        settings.site_cache = self.read_only_cache()?;
        settings.sealed = self.sealed_folders()?;
        for (name, package) in &self.config()?.packages()?.by_name {
            if !package.package_attributes.is_empty() {
                settings
                    .package_attributes
                    .insert(name.clone(), package.package_attributes.clone());
            }
        }
        Ok(settings)
    }

    /// The recipes of the repositories in these folders.
    pub fn recipes_in(&self, roots: Vec<PathBuf>) -> Result<Recipes> {
        let mentioned = AtomicBool::new(false);
        let report = |Progress {
                          namespace, total, ..
                      }: Progress| {
            let is_news = total >= WORTH_MENTIONING && !mentioned.swap(true, Ordering::Relaxed);
            if is_news {
                self.reporter()
                    .progress(format_args!("Indexing {total} recipes of {namespace}"));
            }
        };
        Ok(Recipes::open(self.recipe_settings(roots)?, &report)?)
    }
}
