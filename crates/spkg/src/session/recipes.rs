//! The recipes of this run.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use spkg_recipe::{Progress, Recipes, Settings};

use super::Session;
use crate::repositories;

/// Indexing fewer recipes than this is over before anyone could read about it.
const WORTH_MENTIONING: usize = 500;

impl Session {
    /// The recipes of the configured repositories, checked for edits.
    pub(crate) fn recipes(&self) -> Result<&Recipes> {
        self.recipes.get(|| {
            let mut roots = Vec::new();
            for repo in self.config()?.repos()? {
                let context =
                    || format!("{}: cannot use the repository `{}`", repo.origin, repo.name);
                roots
                    .extend(repositories::fetched_roots(&repo.source, self).with_context(context)?);
            }
            self.recipes_in(roots)
        })
    }

    /// The recipes of the repositories in these folders.
    pub(crate) fn recipes_in(&self, roots: Vec<PathBuf>) -> Result<Recipes> {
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
        let mentioned = AtomicBool::new(false);
        let report = |Progress {
                          namespace, total, ..
                      }: Progress| {
            let is_news = total >= WORTH_MENTIONING && !mentioned.swap(true, Ordering::Relaxed);
            if is_news && std::io::stderr().is_terminal() {
                status!("Indexing {total} recipes of {namespace}");
            }
        };
        Ok(Recipes::open(settings, &report)?)
    }
}
