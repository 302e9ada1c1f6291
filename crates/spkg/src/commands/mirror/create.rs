//! `spkg mirror create`

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use spkg_core::{Context, Error, Result, Workspace, ensure};
use spkg_fetch::{Fetcher, Mirrored, Sources};
use spkg_host::parallel::map_in_order;
use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, Spec, Version, VersionList, traverse};

use crate::building::{Interrupt, target};
use crate::failure::{self};
use crate::releases::DOWNLOADS_AT_ONCE;
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Download sources into a folder, to serve as a mirror where there is no network
#[derive(Debug, clap::Args)]
#[command(group(clap::ArgGroup::new("what").args(["all", "file", "specs"]).required(true)))]
pub(super) struct Args {
    /// The folder; by default the source cache
    #[arg(short, long)]
    directory: Option<PathBuf>,
    /// Everything in the active environment; without one, every version of every package
    #[arg(short, long)]
    all: bool,
    /// Read the specs from this file
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Include all dependencies
    #[arg(short = 'D', long)]
    dependencies: bool,
    /// How many versions of each spec, or `all`
    #[arg(short = 'n', long, value_name = "N", value_parser = count, default_value = "1", conflicts_with = "all")]
    versions_per_spec: usize,
    /// Leave out what satisfies one of these specs
    #[arg(long, value_name = "SPECS")]
    exclude_specs: Option<String>,
    /// Leave out what satisfies a spec in this file
    #[arg(long, value_name = "FILE")]
    exclude_file: Option<PathBuf>,
    /// Leave out sources that have no checksum or commit
    #[arg(long)]
    skip_unstable_versions: bool,
    /// Accept sources that have no checksum or commit
    #[arg(long, conflicts_with = "skip_unstable_versions")]
    pub(super) no_checksum: bool,
    /// Include packages whose sources may not be redistributed
    #[arg(long)]
    private: bool,
    /// Download at most this many at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    solve: SolveArgs,
}

/// What to mirror.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Wanted {
    Build(ConcreteSpec),
    /// With all that any build of it needs.
    Version(Name, Version),
}

impl Args {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        let mut excluded = Spec::parse_many(self.exclude_specs.as_deref().unwrap_or_default())?;
        excluded.extend(
            self.exclude_file
                .as_deref()
                .map(read_specs)
                .transpose()?
                .into_iter()
                .flatten(),
        );
        let (mut wanted, mut seen) = (self.wanted(workspace)?, HashSet::new());
        wanted.retain(|it| {
            seen.insert(it.clone()) && !excluded.iter().any(|spec| it.satisfies(spec))
        });

        let cache = &workspace.config()?.settings()?.source_cache;
        let folder = std::path::absolute(self.directory.as_ref().unwrap_or(cache))?;
        fs_err::create_dir_all(&folder)?;
        let (fetcher, interrupt) = (
            workspace.fetcher(self.no_checksum)?,
            Interrupt::catch_briefly()?,
        );
        let add = |(): &mut (), wanted: &Wanted| {
            if interrupt.has_arrived() {
                return None;
            }
            let added = self.add(wanted, &folder, &fetcher, workspace);
            let context = || format!("cannot mirror {}", wanted.label());
            added.with_context(context).inspect_err(failure::print).ok()
        };
        let jobs = self.jobs.map_or(DOWNLOADS_AT_ONCE, NonZeroUsize::get);
        let outcomes = map_in_order(&wanted, jobs, || (), add);
        interrupt.check()?;

        let failed = wanted.iter().zip(&outcomes).filter(|(_, it)| it.is_none());
        let failed: Vec<_> = failed.map(|(wanted, _)| wanted.label()).collect();
        let total =
            |count: fn(&Mirrored) -> usize| outcomes.iter().flatten().map(count).sum::<usize>();
        status!(
            "{}: {} added, {} already present, {} failed",
            folder.display(),
            total(|it| it.added),
            total(|it| it.present),
            failed.len()
        );
        ensure!(failed.is_empty(), "the mirror lacks {}", failed.join(", "));
        Ok(())
    }

    fn wanted(&self, workspace: &Workspace) -> Result<Vec<Wanted>> {
        let recipes = workspace.recipes()?;
        if self.all {
            let Some(environment) = workspace.environment()? else {
                return Ok(every_version(recipes));
            };
            let locked = environment.lockfile()?.specs();
            if locked.is_empty() {
                return Err(Error::refused("the environment has no concrete specs")
                    .hint("run `spkg concretize`"));
            }
            return Ok(builds(locked));
        }
        let requests = match &self.file {
            Some(file) => read_specs(file)?,
            None => self.specs.parse(workspace)?,
        };
        if requests.is_empty() {
            return Err(Error::usage("there are no specs to mirror"));
        }
        let (mut roots, mut others) = (Vec::new(), Vec::new());
        for request in requests {
            let chosen = target(workspace, request.clone(), &self.solve)?;
            if chosen.is_external() {
                status!("Skipped {}, which is external", chosen.label());
            }
            let recipe = recipes.of_node(&chosen)?;
            let mut more: Vec<_> = recipe.versions.iter().map(|it| &it.version).collect();
            more.retain(|it| request.versions.contains(it) && **it != chosen.version);
            more.sort_by_key(|version| std::cmp::Reverse((!version.is_develop(), *version)));
            for version in more.into_iter().take(self.versions_per_spec - 1) {
                if self.dependencies {
                    let versions = VersionList::exactly(version.clone());
                    let solve = SolveArgs {
                        deprecated: true,
                        ..self.solve.clone()
                    };
                    roots.push(target(
                        workspace,
                        Spec {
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
        let followed = if self.dependencies {
            DepTypes::ALL
        } else {
            DepTypes::empty()
        };
        Ok([builds(traverse(&roots, Order::Post, followed)), others].concat())
    }

    fn add(
        &self,
        wanted: &Wanted,
        folder: &Path,
        fetcher: &Fetcher,
        workspace: &Workspace,
    ) -> Result<Mirrored> {
        let recipes = workspace.recipes()?;
        let rules = recipes.details(wanted.name())?.redistribution;
        if !self.private
            && rules
                .iter()
                .any(|rule| !rule.source && wanted.satisfies(&rule.when))
        {
            status!(
                "Skipped {}, which may not be redistributed and needs `--private`",
                wanted.label()
            );
            return Ok(Mirrored::default());
        }
        let mut sources: Sources = match wanted {
            Wanted::Build(spec) => spkg_build::sources_of(recipes, [spec])?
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
        let mirrored = fetcher.mirror(&sources, folder, workspace)?;
        if mirrored.added > 0 {
            status!("Added {}", wanted.label());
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

fn every_version(recipes: &Recipes) -> Vec<Wanted> {
    let mut wanted = Vec::new();
    for name in recipes.names() {
        match recipes.get(&name) {
            Ok(recipe) => {
                let versions = recipe.versions.iter();
                wanted.extend(versions.map(|it| Wanted::Version(name.clone(), it.version.clone())));
            }
            Err(error) => warning!("{error}"),
        }
    }
    wanted
}

/// Specs on any number of lines, with comments from `#` on.
fn read_specs(file: &Path) -> Result<Vec<Spec>> {
    let (text, mut specs) = (fs_err::read_to_string(file)?, Vec::new());
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let parsed = Spec::parse_many(line.split('#').next().unwrap_or_default());
        specs.extend(parsed.with_context(|| format!("{}:{number}", file.display()))?);
    }
    Ok(specs)
}

fn count(text: &str) -> Result<usize, &'static str> {
    match text {
        "all" => Ok(usize::MAX),
        _ => text
            .parse()
            .map(NonZeroUsize::get)
            .map_err(|_| "expected a positive number, or `all`"),
    }
}
