//! What installed specs do to a user's environment.

use std::collections::HashSet;

use spkg_host::FileIdentity;
use spkg_host::parallel::map_in_order;
use spkg_modules::View;
use spkg_modules::run::{self, Inspections, Reader, RecipeEnvironments, Records};
use spkg_python::build::{BuildSettings, Prefixes, RunEnvironment, run_environments};
use spkg_recipe::Recipes;
use spkg_shell::Changes;
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use super::{Workspace, past_recipes};
use crate::{Context, Error, Level, Notice, Result};

/// Starting a worker costs as much as asking about this many specs.
const SPECS_WORTH_A_WORKER: usize = 32;

/// The specs whose recipes raised, and how.
type Failures = Vec<(ConcreteSpec, spkg_python::Failure)>;

/// Whether an answer on record is used even though a recipe has been edited since.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// No recipe is looked at, and the answer is for this user.
    AsRecorded,
    /// The answer follows the recipes, and holds nothing that came from this user's variables.
    ForModules,
}

impl Workspace {
    /// The changes that make `roots` and what they need usable, with their prefixes replaced by
    /// their folders in `view`. Python starts only for a spec that has never been asked about.
    pub fn run_environment(
        &self,
        roots: &[ConcreteSpec],
        view: Option<View<'_>>,
    ) -> Result<Changes> {
        Ok(self.personal_run_environment(roots, view)?.0)
    }

    /// As [`Self::run_environment`], and whether the answer depends on this user's variables.
    pub(super) fn personal_run_environment(
        &self,
        roots: &[ConcreteSpec],
        view: Option<View<'_>>,
    ) -> Result<(Changes, bool)> {
        let installs = self.store()?.installs()?;
        let specs = run::closure(roots, &installs);
        let recipes = self.recipe_environments(&specs, Freshness::AsRecorded)?;
        let inspections = Inspections::read(self.config()?)?;
        let changes = run::changes(roots, &installs, &inspections, &recipes, view)?;
        Ok((
            changes,
            recipes.values().any(|answer| !answer.variables.is_empty()),
        ))
    }

    /// What recipe code says about each spec: from the records, or else from Python. A spec whose
    /// recipe is gone, and that has no record, is left out with a warning.
    pub fn recipe_environments(
        &self,
        specs: &[ConcreteSpec],
        freshness: Freshness,
    ) -> Result<RecipeEnvironments> {
        let (answers, failures) = self.environments_or_failures(specs, freshness)?;
        match failures.into_iter().next() {
            Some((spec, failure)) => Err(Error::from(failure)).with_context(|| {
                format!("cannot work out the run environment of {}", spec.label())
            }),
            None => Ok(answers),
        }
    }

    /// The same, where a recipe that raises costs only its own answer.
    pub(super) fn environments_or_failures(
        &self,
        specs: &[ConcreteSpec],
        freshness: Freshness,
    ) -> Result<(RecipeEnvironments, Failures)> {
        let installs = self.store()?.installs()?;
        let records = Records::new(self.store()?, &installs, self.cache()?);
        let (mut answers, wanted) = match freshness {
            Freshness::AsRecorded => records.read(specs, Reader::User(self.variables()?))?,
            Freshness::ForModules => {
                records.read(specs, Reader::Anyone(&stamps(self.recipes()?)))?
            }
        };
        let has_fallback = wanted
            .iter()
            .all(|spec| answers.contains_key(spec.dag_hash()));
        let failures = match self.complete(wanted, &records, &mut answers) {
            Err(error) if has_fallback => {
                self.reporter().detail(format_args!("{error:#}"));
                Failures::new()
            }
            outcome => outcome?,
        };
        if freshness == Freshness::ForModules {
            for spec in specs {
                if let Some(answer) = answers.get_mut(spec.dag_hash()) {
                    self.make_impersonal(spec, answer);
                }
            }
        }
        Ok((answers, failures))
    }

    fn make_impersonal(&self, spec: &ConcreteSpec, answer: &mut RunEnvironment) {
        if let Some(impersonal) = answer.impersonal.take() {
            *answer = *impersonal;
        }
        if answer.is_partial {
            let (spec, names) = (spec.label(), answer.variables.join("`, `"));
            let text = format!(
                "the module of {spec} leaves out what its recipe takes from your `{names}`"
            );
            let hints = [
                "`spkg load` sets that for each user, and `environment` in modules.yaml for all"
                    .to_owned(),
            ];
            self.reporter()
                .notice(Notice::new(Level::Warning, text).with_hints(hints));
        }
    }

    /// Asks about those of `wanted` that still have recipes.
    fn complete(
        &self,
        mut wanted: Vec<ConcreteSpec>,
        records: &Records,
        answers: &mut RecipeEnvironments,
    ) -> Result<Failures> {
        if wanted.is_empty() {
            return Ok(Failures::new());
        }
        let (recipes, mut failures) = (self.recipes()?, Failures::new());
        for (earlier, specs) in past_recipes::take_pinned(self, &mut wanted)? {
            failures.extend(self.ask_recipes(&earlier, &specs, records, answers)?);
        }
        let mut reported = HashSet::new();
        wanted.retain(|spec| {
            let Some(gone) = involved(spec).find(|node| !recipes.contains(&node.name)) else {
                return true;
            };
            if !answers.contains_key(spec.dag_hash()) && reported.insert(spec.name.clone()) {
                self.reporter().warn(format_args!(
                    "`{}` has no recipe, so only the folders of {} count",
                    gone.name,
                    spec.label()
                ));
            }
            false
        });
        if !wanted.is_empty() {
            failures.extend(self.ask_recipes(recipes, &wanted, records, answers)?);
        }
        Ok(failures)
    }

    /// What the recipes of installed specs may know of where they are.
    pub(super) fn surroundings(&self, specs: &[ConcreteSpec]) -> Result<(Prefixes, BuildSettings)> {
        let store = self.store()?;
        let (installs, mut prefixes) = (store.installs()?, Prefixes::new());
        for spec in traverse(specs, Order::Pre, DepTypes::ALL) {
            prefixes.insert(spec.dag_hash().into(), installs.prefix(spec)?);
        }
        let roots = [store.root().to_owned()]
            .into_iter()
            .chain(store.settings().upstreams.clone());
        let license_dir = self.config()?.settings()?.license_dir.clone();
        let settings = BuildSettings {
            store_roots: roots.collect(),
            license_dir,
            ..Default::default()
        };
        Ok((prefixes, settings))
    }

    fn ask_recipes(
        &self,
        recipes: &Recipes,
        specs: &[ConcreteSpec],
        records: &Records,
        answers: &mut RecipeEnvironments,
    ) -> Result<Failures> {
        let (prefixes, settings) = self.surroundings(specs)?;
        let ask = |(): &mut (), share: &&[ConcreteSpec]| -> Result<_> {
            let mut worker = self.quiet_worker(recipes)?;
            Ok(run_environments(
                recipes,
                &mut worker,
                share,
                &prefixes,
                &settings,
            )?)
        };
        // Neighbours in the list tend to have the same recipes, so each worker takes one stretch.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let length = specs.len().div_ceil(cores).max(SPECS_WORTH_A_WORKER);
        let shares: Vec<_> = specs.chunks(length).collect();
        let mut replies = Vec::new();
        for share in map_in_order(&shares, cores, || (), ask) {
            replies.extend(share?);
        }
        let stamp = stamps(self.recipes()?);
        let mut failures = Failures::new();
        for (spec, reply) in specs.iter().zip(replies) {
            match reply {
                Ok(answer) => {
                    if !self.options.read_only {
                        records.write(spec, &answer, stamp(spec), self.variables()?);
                    }
                    answers.insert(spec.dag_hash().into(), answer);
                }
                Err(error) if answers.contains_key(spec.dag_hash()) => {
                    self.reporter().warn(format_args!(
                        "{} keeps its recorded run environment: {error}",
                        spec.label()
                    ));
                }
                Err(error) => failures.push((spec.clone(), *error)),
            }
        }
        Ok(failures)
    }
}

/// The nodes whose recipes have a say in the run environment of `spec`.
fn involved(spec: &ConcreteSpec) -> impl Iterator<Item = &ConcreteSpec> {
    [spec].into_iter().chain(
        spec.dependencies_of(DepTypes::LINK_RUN)
            .map(|edge| &edge.spec),
    )
}

/// Gives a text that changes when a recipe involved with a spec, or one of its base classes, does.
fn stamps(recipes: &Recipes) -> impl Fn(&ConcreteSpec) -> String {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    let known = std::cell::RefCell::new(std::collections::HashMap::new());
    move |spec| {
        let of_recipe = |node: &ConcreteSpec| {
            *known
                .borrow_mut()
                .entry((node.namespace.clone(), node.name.clone()))
                .or_insert_with(|| {
                    let files = recipes
                        .of_node(node)
                        .map(|recipe| recipe.files.clone())
                        .unwrap_or_default();
                    hasher.hash_one(
                        files
                            .iter()
                            .map(|file| FileIdentity::of(file).ok())
                            .collect::<Vec<_>>(),
                    )
                })
        };
        format!(
            "{:x}",
            hasher.hash_one(involved(spec).map(of_recipe).collect::<Vec<u64>>())
        )
    }
}
