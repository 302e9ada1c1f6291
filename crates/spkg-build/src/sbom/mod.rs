//! Software bills of materials: lists of the packages in a graph, with their sources and licences.
//!
//! An [`Origin`] is what a recipe says about one package. It is recorded in the prefix when the
//! package is built, so later documents need no recipe, and stay true when the recipe changes.

mod cyclonedx;
mod license;
mod origin;
mod purl;
mod spdx;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fs_err as fs;
use rustc_hash::FxHashMap;
use serde_json::Value;
use spkg_fetch::Algorithm;
use spkg_host::tree::if_found;
use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};
use spkg_store::{METADATA, Store};

use self::origin::{Listed, Origin};
use crate::{Error, Result, SourcesBySpec};

/// In a prefix's `.spack/sbom`. The first name is Spack's.
const SPDX_FILE: &str = "spdx-2.3.json";
const ORIGIN_FILE: &str = "spkg-origin.json";

/// The standard that a document follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    /// SPDX 2.3.
    Spdx,
    /// CycloneDX 1.6.
    CycloneDx,
}

/// Makes documents, and remembers the origins that it has looked up for them.
pub struct Sboms<'a> {
    store: &'a Store,
    /// Asked about a package whose prefix has no record. Without them, only its spec describes it.
    recipes: Option<&'a Recipes>,
    known: Mutex<FxHashMap<ConcreteSpec, Arc<Origin>>>,
}

impl<'a> Sboms<'a> {
    pub fn new(store: &'a Store, recipes: Option<&'a Recipes>) -> Self {
        Self {
            store,
            recipes,
            known: Mutex::default(),
        }
    }

    /// One document for all that the roots depend on. `unknown` hears of each package whose recipe
    /// failed to describe it.
    pub fn document(
        &self,
        name: &str,
        roots: &[ConcreteSpec],
        standard: Standard,
        unknown: &mut dyn FnMut(&ConcreteSpec, Error),
    ) -> Result<Value> {
        let listed = self.list(roots, unknown)?;
        let created = now();
        let mut identity = format!("{name} {created}");
        identity.extend(roots.iter().map(ConcreteSpec::dag_hash));
        let digest = Algorithm::Sha256.sum(identity.as_bytes())?;
        Ok(match standard {
            Standard::Spdx => {
                let namespace = format!("https://spdx.org/spdxdocs/spkg-{digest}");
                spdx::Document::new(&listed, roots, true).finish(name, &namespace, &created)
            }
            Standard::CycloneDx => cyclonedx::document(name, &listed, roots, &digest, &created),
        })
    }

    /// Records what a package has just been built from, with which recipes.
    pub(crate) fn record(
        &self,
        spec: &ConcreteSpec,
        prefix: &Path,
        recipes: &Recipes,
        sources: &SourcesBySpec,
    ) -> Result<()> {
        let origin = Origin::new(spec, recipes, sources.get(spec))?;
        write(prefix, ORIGIN_FILE, &origin)?;
        self.known().insert(spec.clone(), Arc::new(origin));
        self.write_spdx(spec, prefix)
    }

    /// Gives a document to a prefix that was not built here, unless it came with the right one.
    pub(crate) fn complete(&self, spec: &ConcreteSpec, prefix: &Path) -> Result<()> {
        // A spliced package comes with the document of the one that it was built as.
        if spec.build_spec.is_none() && folder_in(prefix).join(SPDX_FILE).exists() {
            return Ok(());
        }
        let origin = recorded_in(prefix).unwrap_or_else(|| Origin::of_spec_alone(spec));
        self.known().insert(spec.clone(), Arc::new(origin));
        self.write_spdx(spec, prefix)
    }

    /// The document has Spack's name and namespace, and like Spack's it lists only packages.
    fn write_spdx(&self, spec: &ConcreteSpec, prefix: &Path) -> Result<()> {
        let roots = std::slice::from_ref(spec);
        // What cannot be known of a dependency is no reason to give up an install.
        let listed = self.list(roots, &mut |_, _| ())?;
        let name = format!("{}-{}-{}", spec.name, spec.version, spec.dag_hash());
        let namespace = format!("https://spack.io/sbom/{}", spec.dag_hash());
        let document = spdx::Document::new(&listed, roots, false).finish(&name, &namespace, &now());
        write(prefix, SPDX_FILE, &document)
    }

    fn list<'s>(
        &self,
        roots: &'s [ConcreteSpec],
        unknown: &mut dyn FnMut(&ConcreteSpec, Error),
    ) -> Result<Vec<Listed<'s>>> {
        let installs = self.store.installs()?;
        let mut listed = Vec::new();
        for spec in traverse(roots, Order::Pre, DepTypes::ALL) {
            let known = self.known().get(spec).cloned();
            let origin = known.unwrap_or_else(|| {
                let prefix = installs.prefix(spec).ok().filter(|_| !spec.is_external());
                let recorded = prefix.and_then(|prefix| recorded_in(&prefix));
                let origin = Arc::new(recorded.unwrap_or_else(|| self.ask(spec, unknown)));
                self.known().insert(spec.clone(), origin.clone());
                origin
            });
            listed.push(Listed { spec, origin });
        }
        Ok(listed)
    }

    fn ask(&self, spec: &ConcreteSpec, unknown: &mut dyn FnMut(&ConcreteSpec, Error)) -> Origin {
        let from_recipes = |recipes: &Recipes| {
            let sources = crate::sources_of(&recipes.into(), [spec])?;
            Origin::new(spec, recipes, sources.get(spec))
        };
        let answer = self.recipes.map(from_recipes);
        answer
            .and_then(|answer| answer.map_err(|error| unknown(spec, error)).ok())
            .unwrap_or_else(|| Origin::of_spec_alone(spec))
    }

    fn known(&self) -> MutexGuard<'_, FxHashMap<ConcreteSpec, Arc<Origin>>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn folder_in(prefix: &Path) -> PathBuf {
    prefix.join(METADATA).join("sbom")
}

fn recorded_in(prefix: &Path) -> Option<Origin> {
    serde_json::from_slice(&fs::read(folder_in(prefix).join(ORIGIN_FILE)).ok()?).ok()
}

/// What an archive has brought under the same name may be a link, so it is removed and not opened.
fn write(prefix: &Path, name: &str, content: &impl serde::Serialize) -> Result<()> {
    let folder = folder_in(prefix);
    if folder.is_symlink() {
        fs::remove_file(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    if_found(fs::remove_file(folder.join(name)))?;
    let text = serde_json::to_vec(content).map_err(std::io::Error::from)?;
    Ok(fs::write(folder.join(name), text)?)
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
