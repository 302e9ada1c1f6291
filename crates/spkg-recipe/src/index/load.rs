//! Loads recipes in workers, on all cores, and encodes what they declare.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde_json::json;
use spkg_host::parallel::map_in_order;
use spkg_python::Failure;
use spkg_python::services::SpecServices;
use spkg_python::worker::{Worker, WorkerError};
use spkg_spec::{DepTypes, Name};

use super::described::Report;
use super::format::Facts;
use super::inputs::{Input, Kind};
use super::merge::{Merged, merge};
use super::parsing::SpecCache;
use super::rows::{Lengths, Row};
use super::stamp::digest_of_path;
use super::stored::StoredRecipe;
use super::{Context, recipe_file};
use crate::{Error, Progress, Recipe, Repository};

/// How many recipes a worker is given at a time.
const BATCH: usize = 24;
/// Starting a worker costs as much as loading about this many recipes.
const RECIPES_WORTH_A_WORKER: usize = 150;

/// One recipe, ready for the index.
pub(super) struct Loaded {
    pub(super) facts: Facts,
    /// In the order of [`Facts::inputs`].
    pub(super) inputs: Vec<Input>,
    pub(super) parts: Vec<u8>,
    pub(super) lengths: Lengths,
}

/// Loads the recipes of `rows`, and gives them in the same order.
pub(super) fn load(rows: &[Row], context: &Context, position: usize) -> Result<Vec<Loaded>, Error> {
    let batches: Vec<_> = rows.chunks(BATCH).collect();
    let done = AtomicUsize::new(0);
    let namespace = &context.repositories[position].namespace;
    let work = |loader: &mut Loader, batch: &&[Row]| {
        // After a failure that is no recipe's fault, further batches would only repeat it.
        if loader.has_failed {
            return Ok(Vec::new());
        }
        let loaded = loader
            .load_batch(batch)
            .inspect_err(|_| loader.has_failed = true)?;
        let done = done.fetch_add(batch.len(), Ordering::Relaxed) + batch.len();
        (context.progress)(Progress {
            namespace,
            done,
            total: rows.len(),
        });
        Ok(loaded)
    };
    let workers = context
        .settings
        .threads
        .min(rows.len().div_ceil(RECIPES_WORTH_A_WORKER));
    let loaded = map_in_order(&batches, workers, || Loader::new(context, position), work);
    Ok(loaded
        .into_iter()
        .collect::<Result<Vec<_>, Error>>()?
        .into_iter()
        .flatten()
        .collect())
}

/// One thread's worker.
struct Loader<'a> {
    context: &'a Context<'a>,
    position: usize,
    repository: &'a Repository,
    worker: Option<Worker>,
    services: SpecServices<'static>,
    specs: SpecCache,
    has_failed: bool,
}

impl<'a> Loader<'a> {
    fn new(context: &'a Context<'a>, position: usize) -> Self {
        Self {
            context,
            position,
            repository: &context.repositories[position],
            worker: None,
            services: SpecServices::default(),
            specs: SpecCache::default(),
            has_failed: false,
        }
    }

    fn load_batch(&mut self, rows: &[Row]) -> Result<Vec<Loaded>, Error> {
        let names: Vec<&Name> = rows.iter().map(|row| &row.name).collect();
        let reports = match self.describe(&names) {
            // Some recipe took the worker down or described itself with nonsense. Find out which.
            Err(Error::Worker(error)) if could_be_a_recipe(&error) => {
                self.describe(&[])?;
                names.iter().map(|name| self.describe_alone(name)).collect()
            }
            outcome => outcome,
        }?;
        rows.iter()
            .zip(reports)
            .map(|(row, report)| self.encode(row, report))
            .collect()
    }

    fn describe_alone(&mut self, name: &Name) -> Result<Report, Error> {
        let failure = match self.describe(&[name]) {
            Ok(mut reports) if reports.len() == 1 => return Ok(reports.remove(0)),
            Err(Error::Worker(WorkerError::Failed(failure))) => *failure,
            Err(Error::Worker(WorkerError::Malformed(error))) => Failure {
                message: format!("a directive has a wrong argument: {error}"),
                ..Failure::default()
            },
            Err(Error::Worker(died @ WorkerError::Died(_))) => Failure {
                message: died.to_string(),
                ..Failure::default()
            },
            Err(other) => return Err(other),
            Ok(_) => Failure::default(),
        };
        Ok(Report {
            inputs: Vec::new(),
            outcome: Err(failure),
        })
    }

    fn describe(&mut self, names: &[&Name]) -> Result<Vec<Report>, Error> {
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => self
                .context
                .launcher
                .get(self.context.settings, self.context.repositories)?
                .spawn_quiet()?,
        };
        let arguments = json!({ "repository": self.position, "names": names });
        let reports = worker.run(
            "spkg_worker.indexing:describe",
            &arguments,
            &mut self.services,
        )?;
        self.worker = Some(worker);
        Ok(reports)
    }

    fn encode(&mut self, row: &Row, report: Report) -> Result<Loaded, Error> {
        let file = recipe_file(&self.repository.packages, &row.folder);
        let (mut facts, mut inputs) = (Facts::default(), Vec::new());
        let worker = report
            .outcome
            .is_err()
            .then_some((Kind::Worker, String::new(), None));
        for reported in report.inputs.into_iter().chain(worker) {
            if reported.0 == Kind::File && file.as_os_str() == reported.1.as_str() {
                facts.digest = reported.2;
            } else {
                inputs.push(Input::new(reported, self.context));
            }
        }
        facts.digest = facts.digest.or_else(|| digest_of_path(&file));
        facts.inputs = inputs.iter().map(Input::id).collect();

        let expected = self.repository.folder_name(&row.name);
        let outcome = if row.folder == expected {
            let identity = (&row.name, self.repository);
            report
                .outcome
                .and_then(|found| merge(found, identity, &mut self.specs))
        } else {
            Err(Failure::at(
                file.clone(),
                None,
                format!("its folder must be named `{expected}`"),
            ))
        };
        let (parts, lengths) = match outcome {
            Ok(Merged {
                stored,
                details,
                source,
            }) => {
                note_names(&mut facts, &stored.recipe);
                concatenate(&facts, &Ok(stored), &details, &source)
            }
            Err(mut failure) => {
                failure.file.get_or_insert(file);
                concatenate(&facts, &Err(failure), &(), &())
            }
        }
        .map_err(std::io::Error::other)?;
        Ok(Loaded {
            facts,
            inputs,
            parts,
            lengths,
        })
    }
}

fn could_be_a_recipe(error: &WorkerError) -> bool {
    matches!(
        error,
        WorkerError::Died(_) | WorkerError::Malformed(_) | WorkerError::Failed(_)
    )
}

/// Notes the names under which the index's tables list a recipe.
fn note_names(facts: &mut Facts, recipe: &Recipe) {
    let patched = recipe
        .dependencies
        .iter()
        .filter(|dependency| !dependency.patches.is_empty());
    facts.patches = patched
        .filter_map(|dependency| dependency.spec.name.clone())
        .collect();
    facts.provides = recipe
        .provided
        .iter()
        .filter_map(|each| each.spec.name.clone())
        .collect();
    facts.dependencies = dependency_names(recipe);
    facts.tags.clone_from(&recipe.tags);
    facts.settings = super::setters::settings_of(recipe);
    for names in [&mut facts.patches, &mut facts.provides] {
        names.sort();
        names.dedup();
    }
}

fn dependency_names(recipe: &Recipe) -> Vec<(Name, DepTypes)> {
    let mut types: BTreeMap<Name, DepTypes> = BTreeMap::new();
    for dependency in &recipe.dependencies {
        *types
            .entry(dependency.spec.name_or_empty().into())
            .or_default() |= dependency.types;
    }
    types.into_iter().collect()
}

fn concatenate(
    facts: &Facts,
    recipe: &Result<StoredRecipe, Failure>,
    details: &impl Serialize,
    source: &impl Serialize,
) -> postcard::Result<(Vec<u8>, Lengths)> {
    let parts = [
        postcard::to_stdvec(facts)?,
        postcard::to_stdvec(recipe)?,
        postcard::to_stdvec(details)?,
        postcard::to_stdvec(source)?,
    ]
    .map(spkg_host::seal);
    Ok((parts.concat(), parts.map(|part| part.len() as u32)))
}
