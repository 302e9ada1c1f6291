//! Packing installed packages into a binary cache, and listing them in its index.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};

use spkg_cache::{Indexed, Mirror, Publisher, is_cacheable};
use spkg_host::parallel::map_in_order;
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec, traverse};

use crate::installed::Selector;
use crate::redistribution::allows_binary;
use crate::words::{brief, counted};
use crate::workspace::Direction;
use crate::{Context, Error, Result, Workspace, bail, ensure};

/// What to push, and where.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The name of a mirror, a URL or a folder.
    pub mirror: String,
    /// Without any, the roots of the active environment are meant.
    pub queries: Vec<Spec>,
    /// If there are any, only the roots of these groups are meant.
    pub groups: Vec<String>,
    pub only: Option<Part>,
    /// Whether build dependencies are insisted on, or left out. Otherwise those that are installed go.
    pub build_dependencies: Option<bool>,
    /// Whether to sign, in place of the mirror's `signed`.
    pub signed: Option<bool>,
    /// The fingerprint or user of the key to sign with.
    pub key: Option<String>,
    /// What the cache has already is replaced.
    pub force: bool,
    pub update_index: bool,
    /// Nothing more is pushed after a failure.
    pub fail_fast: bool,
    /// It is only a warning that a spec is not installed.
    pub allow_missing: bool,
    /// Packages whose binaries may not be redistributed go too.
    pub private: bool,
    /// How many specs to pack at once.
    pub jobs: Option<NonZeroUsize>,
}

/// Half of a graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Package,
    Dependencies,
}

/// What a push did. [`Self::check`] says whether that was all.
#[derive(Debug)]
#[must_use]
pub struct Pushed {
    /// What to call the cache.
    pub mirror: String,
    pub pushed: Vec<ConcreteSpec>,
    pub failures: Vec<Error>,
    /// How many specs failed, or were not tried after a failure.
    pub left: usize,
    /// The specs that had to be pushed, but are not installed.
    pub missing: Vec<ConcreteSpec>,
    pub indexed: Option<Indexed>,
}

impl Pushed {
    /// Fails unless the cache now has all that was asked for.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.left == 0,
            "{} could not be pushed",
            counted(self.left, "spec")
        );
        refuse_missing(&self.missing)
    }
}

fn refuse_missing(missing: &[ConcreteSpec]) -> Result<()> {
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error::refused(not_installed(missing)).hint("install them, or pass `--allow-missing`"))
}

fn not_installed(missing: &[ConcreteSpec]) -> String {
    format!("these are not installed:\n{}", brief(missing))
}

/// Pushes as much as it can.
pub fn push(workspace: &Workspace, options: &Options) -> Result<Pushed> {
    let mirror = workspace.named_cache(&options.mirror, Direction::Push)?;
    let roots = options.roots(workspace)?;
    // A prefix that is removed while it is packed would give a cache half a package.
    let _kept = workspace.keep_while_running(&roots).ok();
    let (mut specs, mut missing) = options.select(&roots, &mirror, workspace)?;
    let signs = options.key.is_some() || options.signed.unwrap_or(mirror.signed);
    let keyring = workspace.keyring()?;
    let signer = signs.then(|| keyring.signer(options.key.as_deref()));
    let publisher = Publisher::new(mirror, signer.transpose()?)?;
    if options.allow_missing && !missing.is_empty() {
        workspace.reporter().warn(not_installed(&missing));
        missing.clear();
    } else if options.fail_fast {
        refuse_missing(&missing)?;
    }

    let selected = specs.len();
    specs.retain(|spec| options.force || !publisher.has(spec));
    if specs.len() < selected {
        let present = counted(selected - specs.len(), "spec");
        workspace.reporter().status(format_args!(
            "The cache has {present} already; `--force` pushes again"
        ));
    }
    publisher.sweep();
    let (mut pushed, mut failures) = (Vec::new(), Vec::new());
    for outcome in options.pack(&specs, &publisher, workspace)? {
        match outcome {
            Ok(spec) => pushed.push(spec),
            Err(error) => failures.push(error),
        }
    }
    publisher.publish_signing_key()?;
    let indexed = options
        .update_index
        .then(|| publisher.update_index(&|_| true));
    Ok(Pushed {
        mirror: publisher.mirror().name.clone(),
        left: specs.len() - pushed.len(),
        indexed: indexed.transpose()?,
        pushed,
        failures,
        missing,
    })
}

impl Options {
    fn roots(&self, workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
        if !self.queries.is_empty() {
            let selector = Selector::new(workspace)?;
            let one = |query| Ok(selector.one(query, None)?.spec);
            return self.queries.iter().map(one).collect();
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
            _ if self.build_dependencies == Some(false) => DepTypes::ALL - DepTypes::BUILD,
            _ => DepTypes::ALL,
        };
        // Whatever came from a cache, or was swept by `gc`, lacks its build tools.
        let needed = match self.build_dependencies == Some(true) {
            true => DepTypes::ALL,
            false => DepTypes::LINK_RUN,
        };
        let needed: HashSet<_> = traverse(roots, Order::Pre, needed).into_iter().collect();
        let named: HashSet<_> = roots.iter().collect();
        let installs = workspace.store()?.installs()?;
        let (mut specs, mut missing, mut withheld) = (Vec::new(), Vec::new(), Vec::new());
        for spec in traverse(roots, Order::Post, followed) {
            let is_left_out = self.only == Some(Part::Dependencies) && named.contains(spec);
            if is_left_out || !is_cacheable(spec) || !mirror.admits(spec) {
                continue;
            }
            if !installs.is_installed(spec.dag_hash()) {
                missing.extend(needed.contains(spec).then(|| spec.clone()));
            } else if self.private || allows_binary(workspace.recipes()?, spec)? {
                specs.push(spec.clone());
            } else {
                withheld.push(spec);
            }
        }
        if !withheld.is_empty() {
            workspace.reporter().status(format_args!(
                "These may not be redistributed, and need `--private`:\n{}",
                brief(withheld)
            ));
        }
        Ok((specs, missing))
    }

    /// The outcome for each spec that was tried.
    fn pack(
        &self,
        specs: &[ConcreteSpec],
        publisher: &Publisher,
        workspace: &Workspace,
    ) -> Result<Vec<Result<ConcreteSpec>>> {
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
                return None;
            }
            let outcome = push(spec).with_context(|| format!("cannot push {}", spec.label()));
            match outcome {
                Ok(()) => workspace
                    .reporter()
                    .status(format_args!("Pushed {}", spec.label())),
                Err(_) => stop.store(self.fail_fast, Ordering::Relaxed),
            }
            Some(outcome.map(|()| spec.clone()))
        };
        let outcomes = map_in_order(specs, jobs, || (), attempt);
        Ok(outcomes.into_iter().flatten().collect())
    }
}

/// Which index of a cache to write.
#[derive(Debug, Clone, Default)]
pub struct IndexOptions {
    /// The name of a mirror, a URL or a folder.
    pub mirror: String,
    /// The name of an index that lists only the specs of some environments.
    pub view: Option<String>,
    /// Those environments. Without any, the active one is meant.
    pub environments: Vec<String>,
    /// The list of keys is written too.
    pub keys: bool,
}

/// Lists a cache's specs in its index, so that solves can reuse them.
pub fn update_index(workspace: &Workspace, options: &IndexOptions) -> Result<Indexed> {
    let view = options.view.clone();
    let mirror = Mirror {
        view,
        ..workspace.named_cache(&options.mirror, Direction::Push)?
    };
    let mut listed = None;
    if let Some(name) = &options.view {
        ensure!(
            spkg_host::tree::stays_below(name.as_ref()),
            "a view's name cannot leave the cache"
        );
        listed = Some(locked_specs(&options.environments, workspace)?);
    }
    if let Some(folder) = spkg_fetch::address::local_path(&mirror.url) {
        ensure!(folder.is_dir(), "there is no cache at {}", folder.display());
    }
    let publisher = Publisher::new(mirror, None)?;
    publisher.sweep();
    let indexed = publisher
        .update_index(&|spec| listed.as_ref().is_none_or(|listed| listed.contains(spec)))?;
    if options.keys {
        publisher.update_key_index()?;
    }
    Ok(indexed)
}

fn locked_specs(environments: &[String], workspace: &Workspace) -> Result<HashSet<ConcreteSpec>> {
    let mut specs = HashSet::new();
    if environments.is_empty() {
        let active = workspace.require_environment("buildcache update-index --name")?;
        specs.extend(active.lockfile()?.specs().into_iter().cloned());
    }
    for name in environments {
        let environment = workspace.open_environment(workspace.find_environment(name)?)?;
        specs.extend(environment.lockfile()?.specs().into_iter().cloned());
    }
    Ok(specs)
}
