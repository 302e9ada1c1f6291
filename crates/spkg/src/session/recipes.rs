//! The recipes of this run.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use spkg_recipe::{Progress, Recipes, Settings};

use super::{Lazy, Session};
use crate::{output, repositories};

/// Indexing fewer recipes than this is over before anyone could read about it.
const WORTH_MENTIONING: usize = 500;

/// The recipes, once something has asked for them.
#[derive(Default)]
pub(super) struct Opened {
    checked: Lazy<Recipes>,
    /// As the indexes had them. They stand in for `checked` if they prove to be current.
    presumed: OnceLock<Arc<Recipes>>,
    /// Whether `presumed` is handed out without waiting for that proof.
    is_presuming: AtomicBool,
}

impl Opened {
    pub(super) fn dismiss_workers(&self) {
        let presumed = self.presumed.get().map(Arc::as_ref);
        for recipes in self.checked.peek().into_iter().chain(presumed) {
            recipes.dismiss_workers();
        }
    }
}

impl Session {
    /// The recipes of the configured repositories, checked for edits.
    pub(crate) fn recipes(&self) -> Result<&Recipes> {
        let opened = &self.recipes;
        match opened.presumed.get() {
            Some(it) if opened.is_presuming.load(Ordering::Relaxed) || it.are_current() => Ok(it),
            _ => opened.checked.get(|| self.recipes_in(self.roots()?)),
        }
    }

    /// Runs `work` while another core checks the recipes for edits, which takes about as long as a
    /// solve. If there are any, its outcome and messages are dropped and it runs again.
    ///
    /// `work` may not print data, nor change anything by what recipes declare.
    pub(crate) fn while_checking_recipes<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        let opened = &self.recipes;
        if opened.checked.peek().is_none()
            && opened.presumed.get().is_none()
            && let Some(recipes) = Recipes::presume(self.recipe_settings(self.roots()?)?)
        {
            let recipes = opened.presumed.get_or_init(|| Arc::new(recipes));
            let shared = Arc::clone(recipes);
            opened.is_presuming.store(true, Ordering::Relaxed);
            let outcome = output::supposing(Arc::new(move || shared.are_current()), &work);
            opened.is_presuming.store(false, Ordering::Relaxed);
            if recipes.are_current() {
                return outcome;
            }
        }
        work()
    }

    fn roots(&self) -> Result<Vec<PathBuf>> {
        let mut roots = Vec::new();
        for repo in self.config()?.repos()? {
            let context = || format!("{}: cannot use the repository `{}`", repo.origin, repo.name);
            roots.extend(repositories::fetched_roots(&repo.source, self).with_context(context)?);
        }
        Ok(roots)
    }

    fn recipe_settings(&self, roots: Vec<PathBuf>) -> Result<Settings> {
        let mut settings = Settings::new(
            roots,
            self.cache()?.to_owned(),
            self.host()?,
            self.variables()?,
        );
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
    pub(crate) fn recipes_in(&self, roots: Vec<PathBuf>) -> Result<Recipes> {
        let mentioned = AtomicBool::new(false);
        let report = |Progress {
                          namespace, total, ..
                      }: Progress| {
            let is_news = total >= WORTH_MENTIONING && !mentioned.swap(true, Ordering::Relaxed);
            if is_news && std::io::stderr().is_terminal() {
                status!("Indexing {total} recipes of {namespace}");
            }
        };
        Ok(Recipes::open(self.recipe_settings(roots)?, &report)?)
    }
}
