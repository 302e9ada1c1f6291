//! Keeping the enabled module trees in line with the store.
//!
//! For each tree, the store notes which installations the last whole update covered. The difference
//! from what is installed now is the work to do, whichever command caused it and however that ended.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spkg_config::MANIFEST;
use spkg_host::{AtomicFile, FileMode};
use spkg_modules::run::Records;
use spkg_modules::{ModuleSet, Request};
use spkg_spec::{ConcreteSpec, Name};

use super::{EnvironmentChoice, Freshness, Options, Workspace, served_hashes};
use crate::Result;

/// Below a store's root. A note that is lost or damaged costs only time.
const NOTES: &str = ".spack-db/spkg-module-trees";

/// What a tree was last brought into line with.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Covered {
    /// The folder of the environment that did so. Several, and the site, may share one tree.
    environment: Option<PathBuf>,
    /// Stands for an environment's settings. A site applies a change of its own with a refresh.
    settings: u64,
    /// Whether the tree was there. If it has been deleted since, nothing is covered.
    exists: bool,
    /// For each hash, whether it was explicit and the second of its installation.
    installs: BTreeMap<Name, (bool, u64)>,
}

impl Workspace {
    /// What follows every install, even one that built nothing or failed: `specs` are those that
    /// were installed or became explicit. Call it after the views are updated. The packages are
    /// there whatever happens to their modules, so such a failure is only a warning.
    pub fn after_install(&self, specs: &[ConcreteSpec]) -> Result<()> {
        if let Some(environment) = self.environment()? {
            self.keep_environment(environment)?;
        }
        let installs = self.store()?.installs()?;
        // Binaries install without Python or recipes, so for them the first `load` asks.
        let is_built = |spec: &&ConcreteSpec| {
            !spec.is_external()
                && installs.is_installed(spec.dag_hash())
                && installs
                    .prefix(spec)
                    .is_ok_and(|it| !spkg_cache::was_unpacked(&it))
        };
        let built: Vec<_> = specs.iter().filter(is_built).cloned().collect();
        let used = spkg_modules::run::closure(&built, &installs);
        if let Err(error) = self.recipe_environments(&used, Freshness::AsRecorded) {
            self.reporter().detail(format_args!("{error:#}"));
        }
        self.update_enabled_modules(specs)
    }

    /// What follows a removal. `environments` are the folders of those that had any of `specs`.
    pub(crate) fn after_uninstall(
        &self,
        specs: &[ConcreteSpec],
        environments: &[&Path],
    ) -> Result<()> {
        let installs = self.store()?.installs()?;
        let records = Records::new(self.store()?, &installs, self.cache()?);
        records.forget(specs);
        spkg_host::sweep(&self.store()?.root().join(NOTES));
        self.update_enabled_modules(&[])?;
        // Another user's configuration may name recipes, which are code that we must not run.
        // Their next install updates their trees.
        let user = nix::unistd::Uid::effective().as_raw();
        let active = self.environment()?.map(|active| active.folder());
        let is_ours = |folder: &Path| folder.metadata().is_ok_and(|found| found.uid() == user);
        let others = environments
            .iter()
            .filter(|folder| Some(**folder) != active && is_ours(folder));
        let choices = others.map(|folder| EnvironmentChoice::Folder(folder.to_path_buf()));
        let site = active
            .filter(|_| !specs.is_empty())
            .map(|_| EnvironmentChoice::None);
        for environment in choices.chain(site) {
            let other = Self::new(
                Options {
                    environment,
                    ..self.options.clone()
                },
                self.reporter.clone(),
            );
            let root = self.store()?.root();
            if other.store().is_ok_and(|store| store.root() == root)
                && let Err(error) = other.update_enabled_modules(&[])
            {
                self.reporter()
                    .warn_of("some modules were not removed", error);
            }
        }
        Ok(())
    }

    /// Brings every enabled tree into line with the store, or in an environment with what that
    /// serves. The modules of `specs` are written even if they seem to be current.
    pub fn update_enabled_modules(&self, specs: &[ConcreteSpec]) -> Result<()> {
        for set in ModuleSet::enabled(self.config()?)? {
            if let Err(error) = self.update_tree(&set, specs) {
                let (kind, name) = (set.kind, &set.name);
                let consequence =
                    format!("the {kind} modules of the set `{name}` were not updated");
                self.reporter().warn_of(consequence, error);
            }
        }
        Ok(())
    }

    fn update_tree(&self, set: &ModuleSet, specs: &[ConcreteSpec]) -> Result<()> {
        let wanted = self.to_cover(set)?;
        let note = fs_err::read(self.note_of(set)?).unwrap_or_default();
        let mut covered: Covered = serde_json::from_slice(&note).unwrap_or_default();
        if covered == wanted && specs.is_empty() {
            return Ok(());
        }
        let retired = self.retired(set, &covered, &wanted)?;
        if (covered.settings, covered.exists) != (wanted.settings, wanted.exists) {
            covered.installs.clear();
        }
        let installs = self.store()?.installs()?;
        let request = |hashes: Vec<&str>| -> Result<Request> {
            let mut write = Vec::new();
            for hash in hashes {
                let own = installs
                    .installed(hash)?
                    .filter(|found| found.upstream.is_none());
                write.extend(own.map(|found| found.spec));
            }
            Ok(Request {
                write,
                remove: retired.clone(),
                prune: true,
                skip_clashes: true,
                ..Request::default()
            })
        };
        let is_wanted = |hash: &&str| wanted.installs.contains_key(*hash);
        let named = || specs.iter().map(ConcreteSpec::dag_hash).filter(is_wanted);
        let behind = wanted
            .installs
            .iter()
            .filter(|(hash, facts)| covered.installs.get(*hash) != Some(facts));
        let all = named()
            .chain(behind.map(|(hash, _)| hash.as_str()))
            .collect();
        if let Err(error) = self.change_modules(set, &request(all)?) {
            // One older package with a broken recipe must not cost the new ones their modules.
            let only_new = Request {
                remove: Vec::new(),
                ..request(named().collect())?
            };
            self.change_modules(set, &only_new)?;
            return Err(error);
        }
        self.write_note(set, wanted)
    }

    /// What the active environment served earlier and serves no more, unless another environment or
    /// the site has it in the same tree.
    fn retired(
        &self,
        set: &ModuleSet,
        covered: &Covered,
        wanted: &Covered,
    ) -> Result<Vec<ConcreteSpec>> {
        let Some(environment) = self.environment()? else {
            return Ok(Vec::new());
        };
        let mut hashes: HashSet<Name> = covered.installs.keys().cloned().collect();
        if covered.environment.is_none() {
            // There is no note, so any generation may have left modules.
            let history = environment.history();
            for earlier in history.earlier()? {
                let lockfile = history.lockfile(earlier.number).unwrap_or_default();
                hashes.extend(lockfile.specs().iter().map(|it| it.dag_hash().into()));
            }
        }
        hashes.retain(|hash| !wanted.installs.contains_key(hash));
        let is_same = |other: &ModuleSet| tree_key(other) == tree_key(set);
        if hashes.is_empty()
            || ModuleSet::enabled(&self.config_in(None)?)?
                .iter()
                .any(is_same)
        {
            return Ok(Vec::new());
        }
        let is_other = |folder: &Path| {
            folder != environment.folder()
                && !matches!(folder.join(MANIFEST).try_exists(), Ok(false))
        };
        let (store, key) = (self.store()?, tree_key(set));
        let notes = store
            .root()
            .join(NOTES)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        for note in notes.filter(|it| it.file_name().to_string_lossy().starts_with(&key)) {
            let note = fs_err::read(note.path()).unwrap_or_default();
            let other: Covered = serde_json::from_slice(&note).unwrap_or_default();
            if other.environment.as_deref().is_none_or(is_other) {
                hashes.retain(|hash| !other.installs.contains_key(hash));
            }
        }
        let (installs, mut specs) = (store.installs()?, Vec::new());
        for hash in hashes {
            let own = installs
                .installed(&hash)?
                .filter(|it| it.upstream.is_none());
            specs.extend(own.map(|found| found.spec));
        }
        Ok(specs)
    }

    fn to_cover(&self, set: &ModuleSet) -> Result<Covered> {
        let limit = self.environment()?.map(served_hashes).transpose()?;
        let installs = self.store()?.installs()?;
        let within = installs
            .own()?
            .filter(|(hash, ..)| limit.as_ref().is_none_or(|all| all.contains(*hash)));
        Ok(Covered {
            environment: self.environment()?.map(|it| it.folder().to_owned()),
            settings: limit.as_ref().map_or(0, |_| digest(format!("{set:?}"))),
            exists: set.root.exists(),
            installs: within
                .map(|(hash, explicit, time)| (hash.clone(), (explicit, time as u64)))
                .collect(),
        })
    }

    fn note_of(&self, set: &ModuleSet) -> Result<PathBuf> {
        let folder = self.environment()?.map(|active| active.folder());
        let name = format!("{}-{:x}.json", tree_key(set), digest(folder));
        Ok(self.store()?.root().join(NOTES).join(name))
    }

    fn write_note(&self, set: &ModuleSet, covered: Covered) -> Result<()> {
        let (path, store) = (self.note_of(set)?, self.store()?);
        let text = serde_json::to_vec(&Covered {
            exists: set.root.exists(),
            ..covered
        })?;
        let write = || {
            spkg_store::create_like_parent(&store.root().join(NOTES))?;
            let mut file = AtomicFile::with_mode(&path, FileMode::LikeFolder)?;
            file.write_all(&text)?;
            file.rename()
        };
        if store.exists()
            && let Err(error) = write()
        {
            self.reporter().detail(error);
        }
        Ok(())
    }
}

fn tree_key(set: &ModuleSet) -> String {
    format!("{:016x}", digest((&set.root, &set.name, set.kind.name())))
}

fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
