//! What installed specs do to a user's environment.

use std::collections::HashSet;

use crate::{Context, Result};
use spkg_host::FileIdentity;
use spkg_modules::View;
use spkg_modules::run::{self, Inspections, RecipeEnvironments, Records};
use spkg_recipe::Recipes;
use spkg_recipe::build::{BuildSettings, Prefixes, run_environments};
use spkg_shell::Changes;
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};
use spkg_store::Installs;

use super::Workspace;

/// Whether an answer on record is used even though a recipe has been edited since.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// No recipe is looked at.
    AsRecorded,
    Current,
}

impl Workspace {
    /// The changes that make `roots` and what they need usable, with their prefixes replaced by
    /// their folders in `view`. Python starts only for a spec that has never been asked about.
    pub fn run_environment(
        &self,
        roots: &[ConcreteSpec],
        view: Option<View<'_>>,
    ) -> Result<Changes> {
        let installs = self.store()?.installs()?;
        let specs = run::closure(roots, &installs);
        let recipes = self.recipe_environments(&specs, &installs, Freshness::AsRecorded)?;
        Ok(run::changes(
            roots,
            &installs,
            &Inspections::read(self.config()?)?,
            &recipes,
            view,
        )?)
    }

    /// What recipe code says about each spec: from the records, or else from Python. A spec whose
    /// recipe is gone, and that has no record, is left out with a warning.
    pub fn recipe_environments(
        &self,
        specs: &[ConcreteSpec],
        installs: &Installs,
        freshness: Freshness,
    ) -> Result<RecipeEnvironments> {
        let records = Records::new(self.store()?, installs, self.cache()?);
        let (mut answers, mut wanted) = match freshness {
            Freshness::AsRecorded => records.read(specs, None)?,
            Freshness::Current => records.read(specs, Some(&stamps(self.recipes()?)))?,
        };
        if wanted.is_empty() {
            return Ok(answers);
        }
        let recipes = self.recipes()?;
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
            self.ask_recipes(&wanted, &records, &mut answers)?;
        }
        Ok(answers)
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
        specs: &[ConcreteSpec],
        records: &Records,
        answers: &mut RecipeEnvironments,
    ) -> Result<()> {
        let recipes = self.recipes()?;
        let (prefixes, settings) = self.surroundings(specs)?;
        let mut worker = recipes.launcher()?.spawn_quiet()?;
        let replies = run_environments(recipes, &mut worker, specs, &prefixes, &settings)?;
        let stamp = stamps(recipes);
        let mut failure = Ok(());
        for (spec, reply) in specs.iter().zip(replies) {
            match reply {
                Ok(answer) => {
                    records.write(spec, &answer, stamp(spec));
                    answers.insert(spec.dag_hash().into(), answer);
                }
                Err(error) if answers.contains_key(spec.dag_hash()) => {
                    self.reporter().warn(format_args!(
                        "{} keeps its recorded run environment: {error}",
                        spec.label()
                    ));
                }
                Err(error) => {
                    let context =
                        || format!("cannot work out the run environment of {}", spec.label());
                    failure = failure.and(Err(*error).with_context(context));
                }
            }
        }
        failure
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
