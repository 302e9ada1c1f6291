//! Everything that concerns one package's sources and recipe.

mod ahead;
mod build;
mod confinement;
mod parallelism;
mod source;
mod templates;
mod testing;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use spkg_config::Settings;
use spkg_fetch::{Fetcher, SOURCE_FOLDER, Sources};
use spkg_python::build::{BuildEnvironment, Description};
use spkg_spec::{Arch, ConcreteSpec};
use spkg_store::Store;

pub(crate) use self::build::Slots;
use self::source::Tree;
pub use self::templates::Templates;
pub use self::testing::TestOptions;
use self::worker::Site;

use crate::event::Reporter;
use crate::guard::Guards;
use crate::plan::{WRAPPER_PACKAGE, inputs, types_to_build};
use crate::stage::Stage;
use crate::{BuildRecipes, Error, Event, Observer, Result, Stages, Step};

/// How to build from source.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct BuildOptions {
    /// Keep the user's environment variables.
    pub dirty: bool,
    /// Keep the stage of a build that succeeds.
    pub keep_stage: bool,
    /// Keep the prefix of one that fails.
    pub keep_prefix: bool,
    /// Go on with what is in the stage, and do not unpack the sources anew.
    pub reuse_stage: bool,
    /// Copy the patched sources into the prefix.
    pub install_source: bool,
    /// The last phase to run for the roots, which are then not installed.
    pub until: Option<String>,
    /// The first phase not to run for the roots, which are then not installed.
    #[serde(default)]
    pub before: Option<String>,
    /// Take the sources of the roots as patched already.
    #[serde(default)]
    pub skip_patches: bool,
    /// Report each line of the log.
    pub verbose: bool,
    /// Accept sources that have no checksum or commit.
    pub allow_unverified: bool,
    /// Build under a spec's hash even if its recipe has changed since.
    pub allow_changed_recipes: bool,
}

/// What each spec is built from.
pub type SourcesBySpec = FxHashMap<ConcreteSpec, Sources>;

/// Asks the recipes where their sources are. Externals have none.
pub fn sources_of<'a>(
    recipes: &BuildRecipes,
    specs: impl IntoIterator<Item = &'a ConcreteSpec>,
) -> Result<SourcesBySpec> {
    let sources = |spec: &ConcreteSpec| match spec.name.as_str() {
        WRAPPER_PACKAGE => Ok(Sources::default()),
        _ => recipes.of(spec).sources(spec),
    };
    let specs = specs.into_iter().filter(|spec| !spec.is_external());
    specs
        .map(|spec| Ok((spec.clone(), sources(spec)?)))
        .collect()
}

/// Fetches, stages and builds single packages.
pub struct Builder<'a> {
    pub recipes: BuildRecipes<'a>,
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub host: &'a Arch,
    pub templates: Arc<Templates>,
    pub options: &'a BuildOptions,
    pub stages: Stages,
    pub fetcher: Fetcher,
    /// Of every spec that will be fetched, staged or built.
    pub sources: SourcesBySpec,
    /// How many jobs a recipe is told that it may run.
    pub jobs: usize,
}

impl Builder<'_> {
    /// Downloads the spec's sources into the source cache.
    pub fn fetch(&self, spec: &ConcreteSpec, observer: &dyn Observer) -> Result<()> {
        self.fetch_ahead(Reporter::new(spec, observer, &Guards::default()))
    }

    /// Copies the spec's sources into a mirror.
    pub(crate) fn mirror(
        &self,
        spec: &ConcreteSpec,
        folder: &Path,
        observer: &dyn Observer,
    ) -> Result<()> {
        let guards = Guards::default();
        let reporter = Reporter::new(spec, observer, &guards);
        self.fetcher
            .mirror(&self.sources(spec), folder, &reporter)?;
        reporter.report(Event::Downloaded);
        Ok(())
    }

    /// Makes a mirror the first place to look for sources, and leaves the source cache alone.
    pub fn prefer_mirror(&mut self, folder: &Path) {
        let mut settings = self.fetcher.settings().clone();
        settings
            .mirrors
            .insert(0, spkg_fetch::address::file_url(folder));
        settings.cache = None;
        self.fetcher = Fetcher::new(settings);
    }

    /// Unpacks the spec's sources, in `folder` or else in its stage, and returns that.
    pub fn stage(
        &self,
        spec: &ConcreteSpec,
        folder: Option<&Path>,
        observer: &dyn Observer,
    ) -> Result<PathBuf> {
        let path = match folder {
            // Whatever is in a stage is spkg's to delete.
            Some(folder)
                if folder
                    .read_dir()
                    .is_ok_and(|mut entries| entries.next().is_some()) =>
            {
                return Err(Error::NotEmpty(folder.to_owned()));
            }
            Some(folder) => folder.to_owned(),
            None => self.stages.path_of(spec)?,
        };
        let stage = self.take_stage(&path)?;
        Tree::prepare(
            self,
            &stage,
            true,
            Reporter::new(spec, observer, &Guards::default()),
        )?;
        if folder.is_some() {
            stage.disown()?;
        }
        Ok(path)
    }

    /// Unpacks and patches the spec's sources in its stage, and returns that.
    pub fn patch(&self, spec: &ConcreteSpec, observer: &dyn Observer) -> Result<PathBuf> {
        let (stage, guards) = (
            self.take_stage(&self.stages.path_of(spec)?)?,
            Guards::default(),
        );
        let reporter = Reporter::new(spec, observer, &guards);
        let mut tree = Tree::prepare(self, &stage, true, reporter)?;
        if tree.apply_patch_files(reporter)? {
            let site = Site::new(self, spec, tree.folders.clone(), false)?;
            let launch = worker::Launch {
                recipes: self.recipes.of(spec),
                variables: self.environment_for(&[])?,
                log: Some(stage.log()),
                inherited: vec![stage.lock_fd()],
                guards: &guards,
            };
            let mut marked = Ok(());
            self.in_worker(launch, |worker| {
                site.job()
                    .run_patch_method(worker, |_| marked = tree.begin_patching())
            })?;
            marked?;
            tree.end_patching()?;
        }
        Ok(stage.path().to_owned())
    }

    /// The environment in which the spec's phases would run.
    pub fn environment(&self, spec: &ConcreteSpec) -> Result<BuildEnvironment> {
        let (needed, installs) = (inputs(spec, types_to_build(false)), self.store.installs()?);
        let missing = needed
            .iter()
            .filter(|s| !s.is_external() && !installs.is_installed(s.dag_hash()));
        let missing: Vec<String> = missing.map(|spec| spec.label()).collect();
        if !missing.is_empty() {
            return Err(Error::MissingDependencies(missing));
        }
        let site = Site::new(
            self,
            spec,
            self.folders(spec, &self.stages.path_of(spec)?),
            false,
        )?;
        self.ask(
            self.recipes.of(spec),
            self.environment_for(&needed)?,
            |worker| site.job().environment(worker),
        )
    }

    /// What each build would do, as far as that can be known with nothing fetched or installed.
    pub fn describe(&self, steps: &[&Step]) -> Result<Vec<Description>> {
        let mut sites = Vec::new();
        for step in steps {
            let folders = self.folders(&step.spec, &self.stages.path_of(&step.spec)?);
            sites.push(Site::new(self, &step.spec, folders, step.run_tests)?);
        }
        let mut described = Vec::new();
        for alike in sites.chunk_by(|a, b| std::ptr::eq(a.recipes, b.recipes)) {
            let describe = |worker: &mut _| {
                alike
                    .iter()
                    .map(|site| site.job().describe(worker))
                    .collect()
            };
            let part: Vec<_> = self.ask(alike[0].recipes, self.environment_for(&[])?, describe)?;
            described.extend(part);
        }
        Ok(described)
    }

    /// The folder in which the spec's recipe builds, whether or not that exists.
    pub fn build_folder(&self, spec: &ConcreteSpec) -> Result<PathBuf> {
        let stage = self.stages.path_of(spec)?;
        let site = Site::new(self, spec, self.folders(spec, &stage), false)?;
        let described = self.ask(
            self.recipes.of(spec),
            self.environment_for(&[])?,
            |worker| site.job().describe(worker),
        )?;
        Ok(described
            .build_directory
            .unwrap_or_else(|| Self::source_folder(spec, &stage)))
    }

    /// Whether the working copy of an installed spec is to be built again. Its recipe has the last word.
    pub fn is_edited(&self, spec: &ConcreteSpec) -> Result<bool> {
        let differs = crate::working_copy::has_changed(spec, &*self.store.installs()?)?;
        let folders = self.folders(spec, &self.stages.path_of(spec)?);
        let site = Site::new(self, spec, folders, false)?;
        self.ask(
            self.recipes.of(spec),
            self.environment_for(&[])?,
            |worker| site.job().is_edited(worker, differs),
        )
    }

    /// The source folder of a stage, which for a package in development is the developer's own.
    pub fn source_folder(spec: &ConcreteSpec, stage: &Path) -> PathBuf {
        spec.dev_path()
            .map_or_else(|| stage.join(SOURCE_FOLDER), PathBuf::from)
    }

    fn take_stage(&self, path: &Path) -> Result<Stage> {
        self.stages
            .try_take(path)?
            .ok_or_else(|| Error::StageBusy(path.to_owned()))
    }
}
