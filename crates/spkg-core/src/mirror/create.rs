//! Downloading sources into a folder or a bucket, to serve as a mirror where there is no network.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spkg_fetch::storage::{self, Storage};
use spkg_fetch::{Downloader, Mirrored, Sources};
use spkg_host::parallel::map_in_order;
use spkg_recipe::Recipes;
use spkg_spec::{
    ConcreteSpec, DepTypes, Name, Order, Spec, Version, VersionList, to_build, traverse,
};

use crate::concretize::SolveOptions;
use crate::redistribution::{Form, allows};
use crate::targets::target;
use crate::uploads::with_progress;
use crate::workspace::{DOWNLOADS_AT_ONCE, Direction};
use crate::{Context, Error, Result, Workspace};

/// Which packages a mirror is for.
#[derive(Debug, Clone, Default)]
pub enum Scope {
    /// All of the active environment or, without one, every version of every package.
    #[default]
    All,
    Specs(Vec<Spec>),
}

/// What to mirror, and where.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// A folder or an `s3://` address. By default, the source cache.
    pub folder: Option<PathBuf>,
    pub scope: Scope,
    /// What satisfies one of these is left out.
    pub excluded: Vec<Spec>,
    /// All dependencies of the specs are included.
    pub dependencies: bool,
    /// How many versions of each spec to take besides the one that is solved for.
    pub further_versions: usize,
    /// Sources that have no checksum or commit are left out.
    pub skip_unstable_versions: bool,
    /// Such sources are accepted.
    pub no_checksum: bool,
    /// Sources that may not be redistributed are included.
    pub private: bool,
    /// How many downloads run at once.
    pub jobs: Option<NonZeroUsize>,
    pub solve: SolveOptions,
}

/// What [`create`] did.
#[derive(Debug, Default)]
#[must_use]
pub struct Created {
    pub folder: PathBuf,
    /// How many files were added.
    pub added: usize,
    /// How many were there already.
    pub present: usize,
    /// Each `name@version` that the mirror lacks, and why.
    pub failures: Vec<(String, Error)>,
}

/// Mirrors as much as it can. Once `is_stopped` says yes, no further download starts.
pub fn create(
    workspace: &Workspace,
    options: &Options,
    is_stopped: &(dyn Fn() -> bool + Sync),
) -> Result<Created> {
    let (mut wanted, mut seen) = (options.wanted(workspace)?, HashSet::new());
    wanted.retain(|it| {
        seen.insert(it.clone()) && !options.excluded.iter().any(|spec| it.satisfies(spec))
    });
    let cache = &workspace.config()?.settings()?.source_cache;
    let mut folder = options.folder.as_ref().unwrap_or(cache).clone();
    let bucket = folder.to_str().filter(|it| it.starts_with("s3://"));
    let bucket = bucket.map(|url| open_bucket(workspace, url)).transpose()?;
    if bucket.is_none() {
        folder = std::path::absolute(folder)?;
        spkg_host::create_shared_folder(&folder)?;
        spkg_host::sweep(&folder);
    }
    let fetcher = workspace.fetcher(options.no_checksum)?;
    let keep = |sources: &Sources| match &bucket {
        Some(bucket) => fetcher.mirror_in(sources, &**bucket, workspace),
        None => fetcher.mirror(sources, &folder, workspace),
    };
    let builds = wanted.iter().filter_map(|wanted| match wanted {
        Wanted::Build(spec) => Some(spec),
        Wanted::Version(..) => None,
    });
    let recipes = crate::workspace::past_recipes::for_specs(workspace, builds)?;
    let add = |(): &mut (), wanted: &Wanted| {
        (!is_stopped()).then(|| options.add(wanted, &recipes, &keep, workspace))
    };
    let jobs = options.jobs.map_or(DOWNLOADS_AT_ONCE, NonZeroUsize::get);
    let sent = bucket.as_ref().and_then(|it| it.sent());
    let outcomes = with_progress(workspace, sent, || map_in_order(&wanted, jobs, || (), add));
    let mut created = Created {
        folder,
        ..Created::default()
    };
    for (wanted, outcome) in wanted.iter().zip(outcomes) {
        match outcome {
            Some(Ok(mirrored)) => {
                created.added += mirrored.added;
                created.present += mirrored.present;
            }
            Some(Err(error)) => {
                let error = error.context(format!("cannot mirror {}", wanted.label()));
                created.failures.push((wanted.label(), error));
            }
            None => {}
        }
    }
    Ok(created)
}

/// If a mirror pushes to this address, its key for pushing is used.
fn open_bucket(workspace: &Workspace, url: &str) -> Result<Box<dyn Storage>> {
    let mut network = workspace.network()?;
    for mirror in workspace.config()?.mirrors()?.iter().rev() {
        let account = workspace.cache_of(mirror, Direction::Push)?.account;
        network.accounts.configured.insert(0, account);
    }
    Ok(storage::open(url, Arc::new(Downloader::new(network))))
}

/// What to mirror.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Wanted {
    Build(ConcreteSpec),
    /// With all that any build of it needs.
    Version(Name, Version),
}

impl Options {
    fn wanted(&self, workspace: &Workspace) -> Result<Vec<Wanted>> {
        let recipes = workspace.recipes()?;
        let Scope::Specs(requests) = &self.scope else {
            let Some(environment) = workspace.environment()? else {
                return Ok(every_version(recipes, workspace));
            };
            let locked = environment.lockfile()?.specs();
            if locked.is_empty() {
                return Err(Error::refused("the environment has no concrete specs")
                    .hint("run `spkg concretize`"));
            }
            return Ok(builds(to_build(locked)));
        };
        if requests.is_empty() {
            return Err(Error::usage("there are no specs to mirror"));
        }
        let (mut roots, mut others) = (Vec::new(), Vec::new());
        for request in requests {
            let chosen = target(workspace, request, &self.solve)?;
            if chosen.is_external() {
                workspace.reporter().status(format_args!(
                    "Skipped {}, which is external",
                    chosen.label()
                ));
            }
            let recipe = recipes.of_node(&chosen)?;
            let mut more: Vec<_> = recipe.versions.iter().map(|it| &it.version).collect();
            more.retain(|it| request.versions.contains(it) && **it != chosen.version);
            more.sort_by_key(|version| std::cmp::Reverse((!version.is_develop(), *version)));
            for version in more.into_iter().take(self.further_versions) {
                if self.dependencies {
                    let versions = VersionList::exactly(version.clone());
                    let solve = SolveOptions {
                        deprecated: true,
                        ..self.solve.clone()
                    };
                    roots.push(target(
                        workspace,
                        &Spec {
                            versions,
                            ..request.clone()
                        },
                        &solve,
                    )?);
                } else {
                    others.push(Wanted::Version(chosen.name.clone(), version.clone()));
                }
            }
            roots.push(chosen);
        }
        let specs = match self.dependencies {
            true => to_build(&roots),
            false => traverse(&roots, Order::Post, DepTypes::empty()),
        };
        Ok([builds(specs), others].concat())
    }

    fn add(
        &self,
        wanted: &Wanted,
        all: &spkg_build::BuildRecipes,
        keep: &dyn Fn(&Sources) -> Result<Mirrored, spkg_fetch::Error>,
        workspace: &Workspace,
    ) -> Result<Mirrored> {
        let recipes = match wanted {
            Wanted::Build(spec) => all.of(spec),
            Wanted::Version(..) => all.current,
        };
        let applies = |when: &Spec| wanted.satisfies(when);
        if !self.private && !allows(recipes, wanted.name(), Form::Source, applies)? {
            workspace.reporter().status(format_args!(
                "Skipped {}, which may not be redistributed and needs `--private`",
                wanted.label()
            ));
            return Ok(Mirrored::default());
        }
        let mut sources: Sources = match wanted {
            Wanted::Build(spec) => spkg_build::sources_of(all, [spec])?
                .remove(spec)
                .unwrap_or_default(),
            Wanted::Version(name, version) => recipes.sources_of_version(name, version)?,
        };
        if self.skip_unstable_versions {
            sources.main = sources.main.filter(spkg_fetch::Source::is_verifiable);
            sources
                .resources
                .retain(|resource| resource.source.is_verifiable());
        }
        let mirrored = keep(&sources)?;
        if mirrored.added > 0 {
            workspace
                .reporter()
                .status(format_args!("Added {}", wanted.label()));
        }
        Ok(mirrored)
    }
}

impl Wanted {
    fn name(&self) -> &str {
        match self {
            Self::Build(spec) => &spec.name,
            Self::Version(name, _) => name,
        }
    }

    fn label(&self) -> String {
        match self {
            Self::Build(spec) => format!("{}@{}", spec.name, spec.version),
            Self::Version(name, version) => format!("{name}@{version}"),
        }
    }

    fn satisfies(&self, wanted: &Spec) -> bool {
        match self {
            Self::Build(spec) => spec.satisfies(wanted),
            Self::Version(name, version) => {
                let versions = VersionList::exactly(version.clone());
                Spec {
                    versions,
                    ..Spec::named(name.clone())
                }
                .satisfies(wanted)
            }
        }
    }
}

fn builds(specs: Vec<&ConcreteSpec>) -> Vec<Wanted> {
    let built = specs.into_iter().filter(|spec| !spec.is_external());
    built.cloned().map(Wanted::Build).collect()
}

fn every_version(recipes: &Recipes, workspace: &Workspace) -> Vec<Wanted> {
    let mut wanted = Vec::new();
    for name in recipes.names() {
        match recipes.get(&name) {
            Ok(recipe) => {
                let versions = recipe.versions.iter();
                wanted.extend(versions.map(|it| Wanted::Version(name.clone(), it.version.clone())));
            }
            Err(error) => workspace.reporter().warn(error),
        }
    }
    wanted
}

/// Specs on any number of lines, with comments from `#` on.
pub fn read_specs(file: &Path) -> Result<Vec<Spec>> {
    let (text, mut specs) = (fs_err::read_to_string(file)?, Vec::new());
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let parsed = Spec::parse_many(line.split('#').next().unwrap_or_default());
        specs.extend(parsed.with_context(|| format!("{}:{number}", file.display()))?);
    }
    Ok(specs)
}
