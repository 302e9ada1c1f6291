//! What putting a view on the search paths does to a shell.
//!
//! Working that out reads the lockfile, the database and a record for each package, so the answer
//! is kept in the cache for as long as none of those changes.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use crate::Result;
use serde::{Deserialize, Serialize};
use spkg_env::{Environment, NamedView};
use spkg_host::FileIdentity;
use spkg_modules::run::{Inspections, site_modules};
use spkg_shell::{Change, Changes, Op};
use spkg_spec::ConcreteSpec;

use super::Workspace;

#[derive(Serialize, Deserialize)]
struct Kept {
    inputs: Inputs,
    changes: Changes,
    /// The site's modules that externals need. What they do depends on the user's shell.
    site_modules: Vec<String>,
}

/// All that the changes of a view's packages depend on.
#[derive(PartialEq, Serialize, Deserialize)]
struct Inputs {
    settings: String,
    files: Vec<(PathBuf, Option<FileIdentity>)>,
}

impl Workspace {
    /// The changes that put a view of the active environment on the search paths. If its packages'
    /// own cannot be worked out, the user still gets the view's folders, and a shell to mend it in.
    pub fn view_changes(&self, environment: &Environment, view: &NamedView) -> Result<Changes> {
        let inspections = Inspections::read(self.config()?)?;
        let mut changes = inspections.of_view(&view.view.root);
        match self.kept_changes(environment, view, &inspections) {
            Ok(None) => {}
            Ok(Some(kept)) => {
                let shell = spkg_env::deactivated(self.variables()?);
                let of_site = self.load_site_modules(&kept.site_modules, &shell);
                changes = of_site
                    .into_iter()
                    .chain(changes)
                    .chain(kept.changes)
                    .collect();
            }
            Err(error) => self
                .reporter()
                .warn_of("the packages' own variables are not set", error),
        }
        Ok(without_repeats(changes))
    }

    fn kept_changes(
        &self,
        environment: &Environment,
        view: &NamedView,
        inspections: &Inspections,
    ) -> Result<Option<Kept>> {
        let served = environment.history().served_lockfile();
        if !environment.lockfile_path().exists() && !served.exists() {
            return Ok(None);
        }
        let store = self.store()?;
        let upstreams = store.settings().upstreams.iter().map(PathBuf::as_path);
        let mut files = vec![environment.lockfile_path(), served, view.view.root.clone()];
        files.extend(upstreams.chain([store.root()]).flat_map(database_files));
        let identify = |file: PathBuf| (file.clone(), FileIdentity::of(&file).ok());
        let inputs = Inputs {
            settings: format!("{} {view:?} {inspections:?}", env!("CARGO_PKG_VERSION")),
            files: files.into_iter().map(identify).collect(),
        };
        let key =
            BuildHasherDefault::<DefaultHasher>::new().hash_one((environment.folder(), &view.name));
        let path = self.cache()?.join(format!("activations/{key:x}-3.json"));
        let kept = fs_err::read(&path).ok();
        let kept = kept.and_then(|bytes| serde_json::from_slice::<Kept>(&bytes).ok());
        if let Some(kept) = kept.filter(|kept| kept.inputs == inputs) {
            return Ok(Some(kept));
        }
        let (kept, is_personal) = self.changes_of_packages(environment, view, inputs)?;
        if is_personal {
            // The cache may be shared, and this user's variables may change.
            return Ok(Some(kept));
        }
        // Not being able to keep it costs only time.
        let _ = spkg_host::write_cache(path, serde_json::to_vec(&kept)?);
        Ok(Some(kept))
    }

    fn changes_of_packages(
        &self,
        environment: &Environment,
        view: &NamedView,
        inputs: Inputs,
    ) -> Result<(Kept, bool)> {
        let installs = self.store()?.installs()?;
        let mut roots = environment.view_roots(view)?;
        roots.retain(|root| root.is_external() || installs.is_installed(root.dag_hash()));
        let placements = view.view.placements().into_iter();
        let folders: HashMap<_, _> = placements.map(|it| (it.hash, it.folder)).collect();
        let folder = |spec: &ConcreteSpec| folders.get(spec.dag_hash()).cloned();
        let (changes, is_personal) = self.personal_run_environment(&roots, Some(&folder))?;
        let kept = Kept {
            inputs,
            changes: without_repeats(changes),
            site_modules: site_modules(&roots),
        };
        Ok((kept, is_personal))
    }
}

/// A store's index, and the folder of its recorded run environments among the rest.
fn database_files(store: &Path) -> Vec<PathBuf> {
    let entries = store.join(".spack-db").read_dir().into_iter().flatten();
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.sort();
    files
}

/// Packages that share a folder ask for the same paths. The last request for each is kept.
fn without_repeats(changes: Changes) -> Changes {
    let mut seen: HashSet<Change> = HashSet::new();
    let is_new = |change: &Change| {
        !matches!(change.op, Op::AppendPath | Op::PrependPath) || seen.insert(change.clone())
    };
    let mut kept: Vec<_> = changes.0.into_iter().rev().filter(is_new).collect();
    kept.reverse();
    Changes(kept)
}
