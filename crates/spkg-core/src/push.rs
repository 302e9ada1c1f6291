//! Packing installed packages into a binary cache, and listing them in its index.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};

use spkg_cache::{Indexed, Listed, Mirror, Publisher, Uploaded, is_cacheable};
use spkg_fetch::ImageName;
use spkg_host::parallel::map_in_order;
use spkg_host::secrets::Address;
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec, traverse};

use crate::installed::Selector;
use crate::redistribution::allows_binary;
use crate::uploads::with_progress;
use crate::words::{brief, counted};
use crate::workspace::Direction;
use crate::{Error, ErrorKind, Result, Workspace, bail, ensure};

/// Entering an uploaded spec in a registry takes only a few small requests.
const IMAGES_AT_ONCE: usize = 8;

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
    /// The image on top of which those in a registry are built.
    pub base_image: Option<String>,
    /// The tag of an image of all the roots, to be made in a registry.
    pub tag: Option<String>,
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
    /// The name of the image that was tagged.
    pub image: Option<String>,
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
    let mut mirror = workspace.named_cache(&options.mirror, Direction::Push)?;
    // A view lists what its owner chose, so a push writes only the whole index.
    mirror.view = None;
    let base = options.checked_base(&mirror, workspace)?;
    let roots = options.roots(workspace)?;
    // A prefix that is removed while it is packed would give a cache half a package.
    let _kept = workspace.keep_while_running(&roots).ok();
    let (mut specs, mut missing) = options.select(&roots, &mirror, workspace)?;
    let signs = options.key.is_some() || options.signed.unwrap_or(mirror.signed);
    let keyring = workspace.keyring()?;
    let signer = signs.then(|| keyring.signer(options.key.as_deref()));
    let mut publisher = Publisher::new(workspace.open_cache(mirror)?, signer.transpose()?)?;
    if options.allow_missing && !missing.is_empty() {
        workspace.reporter().warn(not_installed(&missing));
        missing.clear();
    } else if options.fail_fast {
        refuse_missing(&missing)?;
    }

    let selected = specs.len();
    if !options.force {
        // Some registries refuse to be asked about a repository until it exists.
        let mut answers = publisher.cache().has_each(&specs).into_iter();
        specs.retain(|_| !matches!(answers.next(), Some(Ok(true))));
    }
    if specs.len() < selected {
        let present = counted(selected - specs.len(), "spec");
        workspace.reporter().status(format_args!(
            "The cache has {present} already; `--force` pushes again"
        ));
    }
    if let Some(base) = base {
        publisher.set_base_image(base, &specs)?;
    }
    publisher.cache().sweep();
    let (mut pushed, mut failures) = (Vec::new(), Vec::new());
    let pack = || options.pack(&specs, &publisher, workspace);
    for outcome in with_progress(workspace, publisher.cache().sent(), pack)? {
        match outcome {
            Ok(spec) => pushed.push(spec),
            Err(error) => failures.push(error),
        }
    }
    // Where nothing could be pushed, more errors would only hide the first.
    let is_reachable = failures.is_empty() || !pushed.is_empty();
    if is_reachable {
        publisher.publish_signing_key()?;
    }
    let indexed =
        (options.update_index && is_reachable).then(|| publisher.update_index(Listed::All));
    let mut image = None;
    if let (Some(tag), Some(name)) = (&options.tag, ImageName::parse(&publisher.mirror().url))
        && publisher.mirror().is_registry()
        && failures.is_empty()
    {
        let changes = workspace
            .image_variables(publisher.mirror(), &roots)
            .of(&roots)?;
        publisher.tag(tag, &roots, &changes, workspace.store()?)?;
        image = Some(format!("{}/{}:{tag}", name.host, name.repository));
    }
    Ok(Pushed {
        mirror: publisher.mirror().name.clone(),
        left: specs.len() - pushed.len(),
        indexed: indexed.transpose()?,
        image,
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
        // While some specs wait for a server, others can use their cores.
        let spare = publisher.cache().sent().map_or(0, |_| 2);
        let usual = || workspace.default_jobs().map(|jobs| jobs + spare);
        let jobs = self.jobs.map_or_else(usual, |jobs| Ok(jobs.get()))?;
        let stop = AtomicBool::new(false);
        let judge = |spec: &ConcreteSpec, error: Error| {
            let is_hopeless = matches!(error.kind(), ErrorKind::Cache(it) if it.is_refused_login());
            stop.fetch_or(self.fail_fast || is_hopeless, Ordering::Relaxed);
            error.context(format!("cannot push {}", spec.label()))
        };
        let variables = workspace.image_variables(publisher.mirror(), specs);
        let enter = |spec: &ConcreteSpec, archive: &Uploaded| -> Result<()> {
            publisher.enter(spec, archive, &variables.of(std::slice::from_ref(spec))?)?;
            workspace
                .reporter()
                .status(format_args!("Pushed {}", spec.label()));
            Ok(())
        };
        // An image lists the layers of its dependencies, so in a registry all of those come first.
        let is_registry = publisher.mirror().is_registry();
        let upload = |spec: &ConcreteSpec| -> Result<Option<Uploaded>> {
            let archive = publisher.upload(spec, &installs.prefix(spec)?, store)?;
            if !is_registry {
                return enter(spec, &archive).map(|()| None);
            }
            workspace
                .reporter()
                .status(format_args!("Uploaded {}", spec.label()));
            Ok(Some(archive))
        };
        let attempt = |(): &mut (), spec: &ConcreteSpec| {
            let outcome = (!stop.load(Ordering::Relaxed)).then(|| upload(spec))?;
            Some(outcome.map_err(|error| judge(spec, error)))
        };
        let (mut outcomes, mut waiting) = (Vec::new(), Vec::new());
        for (spec, outcome) in specs.iter().zip(map_in_order(specs, jobs, || (), attempt)) {
            match outcome {
                Some(Ok(Some(archive))) => waiting.push((spec, archive)),
                Some(outcome) => outcomes.push(outcome.map(|_| spec.clone())),
                None => {}
            }
        }
        outcomes.extend(map_in_order(
            &waiting,
            IMAGES_AT_ONCE,
            || (),
            |(), (spec, archive)| {
                enter(spec, archive).map_err(|error| judge(spec, error))?;
                Ok((*spec).clone())
            },
        ));
        Ok(outcomes)
    }

    /// The base image, if one is asked for and the mirror is a registry.
    fn checked_base(&self, mirror: &Mirror, workspace: &Workspace) -> Result<Option<ImageName>> {
        if !mirror.is_registry() {
            if self.base_image.is_some() || self.tag.is_some() {
                workspace
                    .reporter()
                    .warn("`--base-image` and `--tag` apply only to a registry");
            }
            return Ok(None);
        }
        if let Some(tag) = self
            .tag
            .as_ref()
            .filter(|it| !ImageName::is_tag(it) || it.ends_with(".spack"))
        {
            let hint = "use up to 128 letters, digits and `_.-`, and do not end it in `.spack`";
            return Err(Error::usage(format!("`{tag}` cannot be an image's tag")).hint(hint));
        }
        let parse = |text: &String| {
            let invalid = || {
                Error::usage(format!(
                    "`{}` is not the name of an image",
                    Address::new(text)
                ))
            };
            let mut base = ImageName::parse(text).ok_or_else(invalid)?;
            base.is_plain |=
                ImageName::parse(&mirror.url).is_some_and(|it| it.is_plain && it.host == base.host);
            Ok(base)
        };
        self.base_image.as_ref().map(parse).transpose()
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
    /// The view keeps the specs that it lists already.
    pub append: bool,
    /// The list of keys is written too.
    pub keys: bool,
}

/// Lists a cache's specs in its index, so that solves can reuse them.
pub fn update_index(workspace: &Workspace, options: &IndexOptions) -> Result<Indexed> {
    let mut mirror = workspace.named_cache(&options.mirror, Direction::Push)?;
    let wants_view = options.append || !options.environments.is_empty();
    mirror.view = options.view.clone().or(mirror.view.filter(|_| wants_view));
    if wants_view && mirror.view.is_none() {
        return Err(
            Error::usage("the view has no name").hint("pass `--name`, or set the mirror's `view`")
        );
    }
    let mut listed = None;
    if let Some(name) = &mirror.view {
        ensure!(
            spkg_host::tree::stays_below(name.as_ref()),
            "a view's name cannot leave the cache"
        );
        listed = Some(locked_specs(&options.environments, workspace)?);
    }
    if let Some(folder) = spkg_fetch::address::local_path(&mirror.url) {
        ensure!(folder.is_dir(), "there is no cache at {}", folder.display());
    }
    let publisher = Publisher::new(workspace.open_cache(mirror)?, None)?;
    publisher.cache().sweep();
    if options.append
        && !publisher.mirror().is_registry()
        && workspace.config()?.settings()?.locks
        && !publisher.cache().can_append()?
    {
        let reason = "the cache offers neither a lock nor a conditional write, \
                      so `--append` could undo what another command adds";
        let hint = "name all of the view's environments without `--append`, \
                    or pass `-c config:locks:false` and run one command at a time";
        return Err(Error::refused(reason).hint(hint));
    }
    let indexed = publisher.update_index(match &listed {
        None => Listed::All,
        Some(specs) if options.append => Listed::Also(specs),
        Some(specs) => Listed::Only(specs),
    })?;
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
