//! Recipes' answers on disk, so that only the first need starts Python.
//!
//! What a recipe took from a user's variables is never written to the store. It goes to a file that
//! only that user can read, whose name stands for the values.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use spkg_host::{AtomicFile, FileMode};
use spkg_python::build::RunEnvironment;
use spkg_shell::Variables;
use spkg_spec::ConcreteSpec;
use spkg_store::{Install, Installs, Store};

use super::RecipeEnvironments;
use crate::Result;

const FORMAT: u32 = 2;
/// Records of this format do not say which variables were read. They serve if no recipe can be asked.
const OLD_FORMAT: u32 = 1;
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

/// Whom an answer is for.
#[derive(Clone, Copy)]
pub enum Reader<'a> {
    /// The user who has these variables. Any recipes may have given the answer.
    User(&'a Variables),
    /// Whoever loads a module. The function gives a text that changes whenever a spec's recipes do.
    Anyone(&'a dyn Fn(&ConcreteSpec) -> String),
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
    /// A spec whose answer is out of date, or is not the one for this reader, is among both.
    pub fn read(
        &self,
        specs: &[ConcreteSpec],
        reader: Reader<'_>,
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
            let read = |file: PathBuf| {
                let record: Record = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
                let is_known = [FORMAT, OLD_FORMAT].contains(&record.format);
                (is_known && record.installation == installation).then_some(record)
            };
            let mut is_current = false;
            for mut record in folders
                .into_iter()
                .chain(upstream)
                .filter_map(|folder| read(file(&folder, spec)))
            {
                if record.format == OLD_FORMAT {
                    found
                        .entry(spec.dag_hash().into())
                        .or_insert(record.environment);
                    continue;
                }
                is_current = match reader {
                    Reader::Anyone(stamp) => stamp(spec) == record.recipes,
                    Reader::User(_) if record.environment.variables.is_empty() => true,
                    Reader::User(values) => read(self.personal_file(spec, &record, values))
                        .map(|personal| record = personal)
                        .is_some(),
                };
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
    pub fn write(
        &self,
        spec: &ConcreteSpec,
        environment: &RunEnvironment,
        recipes: String,
        values: &Variables,
    ) {
        let install = self.installs.installed(spec.dag_hash()).ok().flatten();
        let installation = Installation::of(spec, install.as_ref());
        let mut record = Record {
            format: FORMAT,
            installation,
            recipes,
            environment: environment.clone(),
        };
        let impersonal = record.environment.impersonal.take();
        if !environment.variables.is_empty() {
            let personal = || {
                let path = self.personal_file(spec, &record, values);
                let mut file = AtomicFile::with_mode(path, FileMode::Exactly(0o600))?;
                file.write_all(&serde_json::to_vec(&record)?)?;
                file.rename()
            };
            let _ = personal();
        }
        if let Some(impersonal) = impersonal {
            record.environment = *impersonal;
        }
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

    fn personal_file(&self, spec: &ConcreteSpec, record: &Record, values: &Variables) -> PathBuf {
        let read: Vec<_> = record
            .environment
            .variables
            .iter()
            .map(|name| (name, values.get(name)))
            .collect();
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((&record.recipes, read));
        self.private
            .join(format!("{}-{key:x}.json", spec.dag_hash()))
    }

    /// Drops the answers for `removed`, which have just been uninstalled, and those that a killed
    /// command left in the store. One that stays only takes room.
    pub fn forget(&self, removed: &[ConcreteSpec]) {
        let removed: FxHashSet<_> = removed.iter().map(ConcreteSpec::dag_hash).collect();
        let forget = |folder: &Path, is_gone: &dyn Fn(&str) -> bool| {
            spkg_host::sweep(folder);
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name();
                let stem = name.to_str().and_then(|name| name.strip_suffix(".json"));
                if stem
                    .and_then(|stem| stem.split('-').next())
                    .is_some_and(is_gone)
                {
                    let _ = std::fs::remove_file(entry.path());
                }
            }
        };
        forget(&self.store.root().join(SHARED), &|hash| {
            !self.installs.is_installed(hash)
        });
        // The user's cache serves other stores too.
        forget(&self.private, &|hash| removed.contains(hash));
    }
}

fn file(folder: &Path, spec: &ConcreteSpec) -> PathBuf {
    folder.join(format!("{}.json", spec.dag_hash()))
}
