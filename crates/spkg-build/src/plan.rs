//! What an install will do, worked out before anything is touched.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};
use spkg_store::{Installs, METADATA};

use crate::schedule::Schedule;
use crate::{Binaries, Error, Result, working_copy};

/// The package that stands for the compiler wrapper. spkg supplies its only source file.
pub(crate) const WRAPPER_PACKAGE: &str = "compiler-wrapper";

/// What the user asked to have installed.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub roots: Vec<ConcreteSpec>,
    /// The specs to record as wanted for their own sake.
    pub explicit: Vec<ConcreteSpec>,
    pub only: Option<Only>,
    /// Install the roots again even if they are installed.
    pub overwrite: bool,
    pub tests: Option<Tests>,
    /// Make empty files in place of building.
    pub fake: bool,
    pub root_cache: CacheUse,
    pub dependency_cache: CacheUse,
    /// Install the build dependencies of specs that are not built, too.
    pub include_build_dependencies: bool,
    /// Whether working copies have changed, where that is known already.
    pub edited: FxHashMap<ConcreteSpec, bool>,
}

/// A part of the graph to install without the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Only {
    Package,
    Dependencies,
}

/// Whose tests run during the build.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tests {
    Root,
    All,
}

/// Whether a spec is taken from a binary cache.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum CacheUse {
    /// If one has it.
    #[default]
    Auto,
    Only,
    Never,
}

/// How a prefix gets its files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Build,
    /// From a binary cache.
    Unpack,
    /// From a copy of [`Step::source`], for a spliced spec.
    Rewire,
    Fake,
}

/// The installation of one node.
#[derive(Debug, Clone)]
pub struct Step {
    pub spec: ConcreteSpec,
    pub action: Action,
    /// The installation that is copied and rewired.
    pub source: Option<ConcreteSpec>,
    pub is_root: bool,
    pub explicit: bool,
    /// It replaces an installation.
    pub overwrite: bool,
    pub run_tests: bool,
    /// The steps that must be done first, all earlier in the plan.
    pub needs: Vec<usize>,
}

/// Steps, each after those that it needs.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The needed specs that are installed or external, and whether each is explicit.
    pub present: Vec<(ConcreteSpec, bool)>,
}

impl Plan {
    /// Compares the request with what is installed. Reads no recipe and writes nothing.
    pub fn new(request: &Request, installs: &Installs, binaries: &dyn Binaries) -> Result<Self> {
        let mut planner = Planner {
            request,
            installs,
            binaries,
            outdated: outdated(request, installs)?,
            done_after: FxHashMap::default(),
            plan: Self::default(),
        };
        for root in &request.roots {
            if request.only == Some(Only::Dependencies) {
                planner.visit_dependencies(root, planner.types_to_build(root))?;
            } else {
                planner.visit(root)?;
            }
        }
        if request.only == Some(Only::Package) {
            // The original of a spliced root is no dependency, and is built with all that it needs.
            let below = traverse(&request.roots, Order::Pre, DepTypes::ALL);
            let below: FxHashSet<_> = below.into_iter().collect();
            let steps = planner.plan.steps.iter();
            let missing = steps.filter(|step| !step.is_root && below.contains(&step.spec));
            let missing: Vec<_> = missing.map(|step| step.spec.label()).collect();
            if !missing.is_empty() {
                return Err(Error::MissingDependencies(missing));
            }
        }
        for step in planner
            .plan
            .steps
            .iter()
            .filter(|step| step.action != Action::Fake)
        {
            installs.check_destination(&step.spec)?;
        }
        Ok(planner.plan)
    }

    /// The steps that build from source.
    pub fn builds(&self) -> impl Iterator<Item = &Step> {
        self.steps
            .iter()
            .filter(|step| step.action == Action::Build)
    }

    /// The indices of the steps as one job at a time would take them: longest path first.
    pub fn order(&self) -> Vec<usize> {
        self.schedule().order().to_vec()
    }

    /// Splits off the steps that `early` accepts and that need only such steps.
    pub fn split(self, early: impl Fn(&Step) -> bool) -> (Self, Self) {
        let mut first = Self {
            steps: Vec::new(),
            present: self.present,
        };
        let mut second = Self::default();
        let mut moved: Vec<(bool, usize)> = Vec::new();
        for mut step in self.steps {
            let is_early = early(&step) && step.needs.iter().all(|&need| moved[need].0);
            let needs = step.needs.iter().map(|&need| moved[need]);
            step.needs = needs
                .filter(|need| need.0 == is_early)
                .map(|need| need.1)
                .collect();
            let plan = if is_early { &mut first } else { &mut second };
            moved.push((is_early, plan.steps.len()));
            plan.steps.push(step);
        }
        (first, second)
    }

    pub(crate) fn schedule(&self) -> Schedule {
        Schedule::new(self.steps.iter().map(|step| &step.needs[..]))
    }
}

impl Step {
    /// The installed specs that this step reads.
    pub(crate) fn inputs(&self) -> Vec<&ConcreteSpec> {
        let types = match self.action {
            Action::Unpack | Action::Rewire => DepTypes::LINK_RUN,
            Action::Build | Action::Fake => types_to_build(self.run_tests),
        };
        let mut inputs = inputs(&self.spec, types);
        inputs.extend(&self.source);
        inputs
    }
}

/// The direct dependencies of these types, and what they need to run.
pub(crate) fn inputs(spec: &ConcreteSpec, types: DepTypes) -> Vec<&ConcreteSpec> {
    let direct = spec.dependencies_of(types).map(|edge| &edge.spec);
    traverse(direct, Order::Post, DepTypes::LINK_RUN)
}

pub(crate) fn types_to_build(run_tests: bool) -> DepTypes {
    if run_tests {
        DepTypes::ALL
    } else {
        DepTypes::ALL - DepTypes::TEST
    }
}

struct Planner<'a> {
    request: &'a Request,
    installs: &'a Installs,
    binaries: &'a dyn Binaries,
    outdated: FxHashSet<&'a ConcreteSpec>,
    /// For each spec seen, the steps after which it can be used.
    done_after: FxHashMap<&'a ConcreteSpec, Vec<usize>>,
    plan: Plan,
}

impl<'a> Planner<'a> {
    fn visit(&mut self, spec: &'a ConcreteSpec) -> Result<Vec<usize>> {
        if let Some(steps) = self.done_after.get(spec) {
            return Ok(steps.clone());
        }
        let request = self.request;
        let is_root = request.roots.contains(spec);
        let explicit = request.explicit.contains(spec) && request.only != Some(Only::Dependencies);
        let is_installed = self.is_installed(spec)?;
        let is_outdated = self.outdated.contains(spec);
        let overwrite = is_installed
            && (request.overwrite && is_root
                || is_outdated && (is_root || request.only != Some(Only::Package)));

        let steps = if spec.is_external() || is_installed && !overwrite {
            let steps = self.visit_dependencies(spec, self.types_to_use())?;
            self.plan.present.push((spec.clone(), explicit));
            steps
        } else {
            let mut source = self.installed_source(spec)?;
            let action = match source {
                Some(_) => Action::Rewire,
                None => self.action(spec, is_root, is_outdated)?,
            };
            let types = match action {
                Action::Unpack | Action::Rewire => self.types_to_use(),
                Action::Build | Action::Fake => self.types_to_build(spec),
            };
            let mut needs = self.visit_dependencies(spec, types)?;
            if action == Action::Rewire && source.is_none() {
                needs.extend(self.visit(spec.as_built())?);
                needs.sort_unstable();
                needs.dedup();
                source = Some(spec.as_built().clone());
            }
            self.plan.steps.push(Step {
                spec: spec.clone(),
                action,
                source,
                is_root,
                explicit,
                overwrite,
                run_tests: self.runs_tests(spec),
                needs,
            });
            vec![self.plan.steps.len() - 1]
        };
        self.done_after.insert(spec, steps.clone());
        Ok(steps)
    }

    /// A prefix that was deleted by hand is installed again, whatever the database says.
    fn is_installed(&self, spec: &ConcreteSpec) -> Result<bool> {
        let is_recorded = self.installs.is_installed(spec.dag_hash());
        Ok(is_recorded && self.installs.prefix(spec)?.join(METADATA).exists())
    }

    /// An installation that a spliced spec can be copied from: its original, or else another splice
    /// of that. The latter's externals must stay, since their paths may be the system's too.
    fn installed_source(&self, spec: &ConcreteSpec) -> Result<Option<ConcreteSpec>> {
        if spec.build_spec.is_none() || self.request.fake {
            return Ok(None);
        }
        let mut copies = self.installs.named(&spec.name)?;
        // Spack's lockfiles may give an original other dependencies than it was built with.
        let original = copies.iter().find(|it| *it == spec.as_built()).cloned();
        copies.retain(|copy| {
            let keeps_externals = || {
                let replaced = copy.replaced_in(spec);
                replaced.iter().all(|(old, _)| !old.is_external())
            };
            copy != spec && copy.as_built() == spec.as_built() && keeps_externals()
        });
        for copy in [original.as_ref().unwrap_or(spec.as_built())]
            .into_iter()
            .chain(&copies)
        {
            if self.is_installed(copy)? {
                return Ok(Some(copy.clone()));
            }
        }
        Ok(None)
    }

    fn visit_dependencies(
        &mut self,
        spec: &'a ConcreteSpec,
        types: DepTypes,
    ) -> Result<Vec<usize>> {
        let mut needs = Vec::new();
        for edge in spec.dependencies_of(types) {
            needs.extend(self.visit(&edge.spec)?);
        }
        needs.sort_unstable();
        needs.dedup();
        Ok(needs)
    }

    fn action(&self, spec: &ConcreteSpec, is_root: bool, is_outdated: bool) -> Result<Action> {
        let request = self.request;
        let cache = if is_root {
            request.root_cache
        } else {
            request.dependency_cache
        };
        // A binary would not show a developer's changes, nor run any test.
        let needs_building = spec.dev_path().is_some() || is_outdated || self.runs_tests(spec);
        let is_cached = || self.binaries.has(spec).map_err(Error::Binaries);
        let action = match cache {
            _ if request.fake => Action::Fake,
            // No cache holds it, and spkg carries all that it is made of.
            _ if spec.name == WRAPPER_PACKAGE => Action::Build,
            CacheUse::Only if is_cached()? => Action::Unpack,
            CacheUse::Only => return Err(Error::NotCached(spec.label())),
            CacheUse::Auto if !needs_building && is_cached()? => Action::Unpack,
            _ if spec.build_spec.is_some() => Action::Rewire,
            CacheUse::Auto | CacheUse::Never => Action::Build,
        };
        Ok(action)
    }

    fn runs_tests(&self, spec: &ConcreteSpec) -> bool {
        match self.request.tests {
            Some(Tests::All) => true,
            Some(Tests::Root) => self.request.roots.contains(spec),
            None => false,
        }
    }

    fn types_to_build(&self, spec: &ConcreteSpec) -> DepTypes {
        types_to_build(self.runs_tests(spec))
    }

    fn types_to_use(&self) -> DepTypes {
        if self.request.include_build_dependencies {
            types_to_build(false)
        } else {
            DepTypes::LINK_RUN
        }
    }
}

/// The installed specs that are older than a developer's changes to them or to a dependency.
fn outdated<'a>(request: &'a Request, installs: &Installs) -> Result<FxHashSet<&'a ConcreteSpec>> {
    let mut outdated = FxHashSet::default();
    // For each spec at or above one in development, when that one was last installed.
    let mut rebuilt: FxHashMap<&ConcreteSpec, SystemTime> = FxHashMap::default();
    for spec in traverse(&request.roots, Order::Post, DepTypes::ALL) {
        let below = || spec.dependencies.iter().map(|edge| &edge.spec);
        let latest_below = below()
            .filter_map(|below| rebuilt.get(below))
            .max()
            .copied();
        if spec.dev_path().is_none() && latest_below.is_none() {
            continue;
        }
        let installed = match installs.installed(spec.dag_hash())? {
            Some(install) if install.upstream.is_none() => install.time,
            _ => continue,
        };
        let installed = UNIX_EPOCH + Duration::try_from_secs_f64(installed).unwrap_or_default();
        rebuilt.insert(spec, installed);
        let known = request.edited.get(spec).copied();
        if below().any(|below| outdated.contains(below))
            || latest_below.is_some_and(|latest| latest > installed)
            || known.map_or_else(|| working_copy::has_changed(spec, installs), Ok)?
        {
            outdated.insert(spec);
        }
    }
    Ok(outdated)
}
