//! Recipes' answers on disk, so that only the first need starts Python.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spkg_recipe::build::RunEnvironment;
use spkg_spec::ConcreteSpec;
use spkg_store::{Install, Installs, Store};

use super::RecipeEnvironments;
use crate::Result;

const FORMAT: u32 = 1;
/// Below a store's root, where all its users find the records.
const SHARED: &str = ".spack-db/spkg-run-environments";

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    installation: Installation,
    /// Stands for the recipes that gave the answer.
    recipes: String,
    environment: RunEnvironment,
}

/// A hash that is installed again, or elsewhere, may get another answer.
#[derive(PartialEq, Serialize, Deserialize)]
struct Installation {
    prefix: Option<PathBuf>,
    milliseconds: u64,
}

impl Installation {
    fn of(spec: &ConcreteSpec, install: Option<&Install>) -> Self {
        match install.filter(|_| !spec.is_external()) {
            Some(install) => Self {
                prefix: install.prefix.clone(),
                milliseconds: (install.time * 1e3).round() as u64,
            },
            None => Self {
                prefix: None,
                milliseconds: 0,
            },
        }
    }
}

/// The places where answers are kept: the store, or the user's cache if the store is read-only.
pub struct Records<'a> {
    store: &'a Store,
    installs: &'a Installs,
    private: PathBuf,
}

impl<'a> Records<'a> {
    /// `cache` is the user's cache folder.
    pub fn new(store: &'a Store, installs: &'a Installs, cache: &Path) -> Self {
        Self {
            store,
            installs,
            private: cache.join("run-environments"),
        }
    }

    /// The answers that are on record for `specs`, and the specs that have none.
    ///
    /// With `recipes`, which gives a text that changes whenever a spec's recipes do, a spec whose
    /// answer came from other recipes is among both.
    pub fn read(
        &self,
        specs: &[ConcreteSpec],
        recipes: Option<&dyn Fn(&ConcreteSpec) -> String>,
    ) -> Result<(RecipeEnvironments, Vec<ConcreteSpec>)> {
        let (mut found, mut wanted) = (RecipeEnvironments::default(), Vec::new());
        for spec in specs {
            let install = self.installs.installed(spec.dag_hash())?;
            let installation = Installation::of(spec, install.as_ref());
            let upstream = install
                .as_ref()
                .filter(|install| install.upstream.is_some());
            let upstream = upstream.map(|install| self.installs.root_of(install).join(SHARED));
            let folders = [self.store.root().join(SHARED), self.private.clone()];
            let records = folders.into_iter().chain(upstream).filter_map(|folder| {
                serde_json::from_slice::<Record>(&std::fs::read(file(&folder, spec)).ok()?).ok()
            });
            let current = recipes.map(|stamp| stamp(spec));
            let mut is_current = false;
            for record in records.filter(|r| r.format == FORMAT && r.installation == installation) {
                is_current = current
                    .as_ref()
                    .is_none_or(|current| *current == record.recipes);
                found.insert(spec.dag_hash().into(), record.environment);
                if is_current {
                    break;
                }
            }
            if !is_current {
                wanted.push(spec.clone());
            }
        }
        Ok((found, wanted))
    }

    /// Keeps an answer. Not being able to costs only time, so it is no error.
    pub fn write(&self, spec: &ConcreteSpec, environment: &RunEnvironment, recipes: String) {
        let install = self.installs.installed(spec.dag_hash()).ok().flatten();
        let installation = Installation::of(spec, install.as_ref());
        let record = Record {
            format: FORMAT,
            installation,
            recipes,
            environment: environment.clone(),
        };
        let Ok(text) = serde_json::to_vec(&record) else {
            return;
        };
        let shared = || -> Result<()> {
            let folder = self.store.root().join(SHARED);
            spkg_store::create_like_parent(&folder)?;
            spkg_host::write_cache(file(&folder, spec), &text)?;
            Ok(self
                .store
                .settings()
                .permissions
                .of(&spec.name)
                .resolve()?
                .apply(&file(&folder, spec))?)
        };
        if !self.store.root().is_dir() || shared().is_err() {
            let _ = spkg_host::write_cache(file(&self.private, spec), &text);
        }
    }

    /// Drops the answer for a spec that has been uninstalled.
    pub fn forget(&self, spec: &ConcreteSpec) {
        for folder in [self.store.root().join(SHARED), self.private.clone()] {
            let _ = std::fs::remove_file(file(&folder, spec));
        }
    }
}

fn file(folder: &Path, spec: &ConcreteSpec) -> PathBuf {
    folder.join(format!("{}.json", spec.dag_hash()))
}
