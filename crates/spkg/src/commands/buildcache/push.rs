//! `spkg buildcache push`

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};

use spkg_cache::{Mirror, Publisher, is_cacheable};
use spkg_core::installed::Selector;
use spkg_core::words::{brief, counted};
use spkg_core::workspace::Direction;
use spkg_core::{Error, Result, Workspace, bail, ensure};
use spkg_host::parallel::map_in_order;
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use super::update_index;
use crate::failure;
use crate::specs::SpecArgs;

/// Pack installed specs into a cache; without specs, those of the whole environment
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A mirror, URL or folder
    mirror: String,
    /// Replace what the cache has already
    #[arg(short, long)]
    force: bool,
    /// Do not sign, whatever the mirror's `signed` says
    #[arg(short, long, group = "signing")]
    unsigned: bool,
    /// Sign, whatever the mirror's `signed` says
    #[arg(long, group = "signing")]
    signed: bool,
    /// Sign with this key, named by its fingerprint or user
    #[arg(short, long, group = "signing")]
    key: Option<String>,
    /// Update the cache's index afterwards
    #[arg(long, alias = "rebuild-index")]
    update_index: bool,
    /// Push only the specs named, or only what they need
    #[arg(long)]
    only: Option<Part>,
    /// Insist on build dependencies; by default those that are installed are pushed
    #[arg(long, conflicts_with = "without_build_dependencies")]
    with_build_dependencies: bool,
    /// Leave out build dependencies
    #[arg(long)]
    without_build_dependencies: bool,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Do not fail over specs that are not installed
    #[arg(long)]
    allow_missing: bool,
    /// Include packages whose binaries may not be redistributed
    #[arg(long)]
    private: bool,
    /// Push only this group of the environment; may be repeated
    #[arg(long = "group", value_name = "GROUP", conflicts_with = "specs")]
    groups: Vec<String>,
    /// Pack at most this many specs at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    specs: SpecArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    Package,
    Dependencies,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mirror = workspace.named_cache(&args.mirror, Direction::Push)?;
    let (mut specs, missing) = args.select(&args.roots(workspace)?, &mirror, workspace)?;
    let signs = args.signed || args.key.is_some() || mirror.signed && !args.unsigned;
    let keyring = workspace.keyring()?;
    let signer = signs.then(|| keyring.signer(args.key.as_deref()));
    let publisher = Publisher::new(mirror, signer.transpose()?)?;

    let not_installed = format!("these are not installed:\n{}", brief(&missing));
    let is_incomplete = !missing.is_empty() && !args.allow_missing;
    let refusal = || Error::refused(&not_installed).hint("install them, or pass `--allow-missing`");
    if is_incomplete && args.fail_fast {
        return Err(refusal());
    }
    if args.allow_missing && !missing.is_empty() {
        warning!("{not_installed}");
    }

    let selected = specs.len();
    specs.retain(|spec| args.force || !publisher.has(spec));
    if specs.len() < selected {
        let present = counted(selected - specs.len(), "spec");
        status!("The cache has {present} already; `--force` pushes again");
    }
    let failed = args.push(&specs, &publisher, workspace)?;
    publisher.publish_signing_key()?;
    if args.update_index {
        update_index::report(publisher.update_index(&|_| true)?);
    } else if failed < specs.len() {
        let name = &publisher.mirror().name;
        status!("Solves see new binaries after `spkg buildcache update-index {name}`");
    }
    ensure!(
        failed == 0,
        "{} could not be pushed",
        counted(failed, "spec")
    );
    if is_incomplete {
        return Err(refusal());
    }
    Ok(())
}

impl Args {
    fn roots(&self, workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
        if !self.specs.is_empty() {
            let selector = Selector::new(workspace)?;
            let queries = self.specs.parse(workspace)?;
            let one = |query| Ok(selector.one(query, None)?.spec);
            return queries.iter().map(one).collect();
        }
        let environment = workspace.require_environment("buildcache push")?;
        let mut roots = environment.lockfile()?.all_roots();
        if roots.is_empty() {
            return Err(
                Error::refused("the environment has no concrete specs").hint("run `spkg install`")
            );
        }
        let is_locked = |group: &&String| roots.iter().any(|root| root.group == **group);
        if let Some(group) = self.groups.iter().find(|group| !is_locked(group)) {
            bail!("the lockfile has no group `{group}`");
        }
        roots.retain(|root| {
            self.groups.is_empty() || self.groups.iter().any(|it| root.group == *it)
        });
        Ok(roots.iter().map(|root| root.concrete.clone()).collect())
    }

    /// The specs to push, dependencies first, and those that should be but are not installed.
    fn select(
        &self,
        roots: &[ConcreteSpec],
        mirror: &Mirror,
        workspace: &Workspace,
    ) -> Result<(Vec<ConcreteSpec>, Vec<ConcreteSpec>)> {
        let followed = match self.only {
            Some(Part::Package) => DepTypes::empty(),
            _ if self.without_build_dependencies => DepTypes::ALL - DepTypes::BUILD,
            _ => DepTypes::ALL,
        };
        // Whatever came from a cache, or was swept by `gc`, lacks its build tools.
        let needed = match self.with_build_dependencies {
            true => DepTypes::ALL,
            false => DepTypes::LINK_RUN,
        };
        let needed: HashSet<_> = traverse(roots, Order::Pre, needed).into_iter().collect();
        let installs = workspace.store()?.installs()?;
        let (mut specs, mut missing, mut withheld) = (Vec::new(), Vec::new(), Vec::new());
        for spec in traverse(roots, Order::Post, followed) {
            let is_left_out = self.only == Some(Part::Dependencies) && roots.contains(spec);
            if is_left_out || !is_cacheable(spec) || !mirror.admits(spec) {
                continue;
            }
            if !installs.is_installed(spec.dag_hash()) {
                missing.extend(needed.contains(spec).then(|| spec.clone()));
            } else if self.private || may_be_redistributed(spec, workspace)? {
                specs.push(spec.clone());
            } else {
                withheld.push(spec);
            }
        }
        if !withheld.is_empty() {
            status!(
                "These may not be redistributed, and need `--private`:\n{}",
                brief(withheld)
            );
        }
        Ok((specs, missing))
    }

    /// Returns how many failed.
    fn push(
        &self,
        specs: &[ConcreteSpec],
        publisher: &Publisher,
        workspace: &Workspace,
    ) -> Result<usize> {
        let store = workspace.store()?;
        let installs = store.installs()?;
        let jobs = self
            .jobs
            .map_or_else(|| workspace.default_jobs(), |jobs| Ok(jobs.get()))?;
        let stop = AtomicBool::new(false);
        let push = |spec: &ConcreteSpec| -> Result<()> {
            Ok(publisher.push(spec, &installs.prefix(spec)?, store)?)
        };
        let attempt = |(): &mut (), spec: &ConcreteSpec| {
            if stop.load(Ordering::Relaxed) {
                return false;
            }
            let pushed = push(spec).map_err(|error| {
                stop.store(self.fail_fast, Ordering::Relaxed);
                failure::print(&error.context(format!("cannot push {}", spec.label())));
            });
            pushed.map(|()| status!("Pushed {}", spec.label())).is_ok()
        };
        let outcomes = map_in_order(specs, jobs, || (), attempt);
        Ok(outcomes.iter().filter(|pushed| !**pushed).count())
    }
}

/// An installed package whose recipe has vanished can still be pushed.
fn may_be_redistributed(spec: &ConcreteSpec, workspace: &Workspace) -> Result<bool> {
    let recipes = workspace.recipes()?;
    if !recipes.contains(&spec.name) {
        return Ok(true);
    }
    let recipe = recipes.of_node(spec)?;
    let details = recipes.details(&format!("{}.{}", recipe.namespace, recipe.name))?;
    let mut rules = details.redistribution.iter();
    Ok(rules.all(|rule| rule.binary || !spec.satisfies(&rule.when)))
}
