use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};
use spkg_fetch::Source;
use spkg_python::services::SpecServices;
use spkg_python::worker::Worker;
use spkg_recipe::{Recipe, Recipes, TRUE, Validator, VariantDefinition, VariantKind};
use spkg_spec::Spec;

use crate::tally::{require_agreement, tally};
use crate::{recorded, repository};

const SOURCES_JOB: &str = include_str!("../../python/recorded_sources.py");
const CHECKSUM_KEYS: [&str; 3] = ["sha256", "md5", "checksum"];

/// Compare what each recipe declares, download URLs included, with what Spack read from it
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder of recorded behaviour
    conformance: PathBuf,
    /// A checkout of spack-packages at the recorded release
    recipes: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let recipes = repository::open(&args.recipes)?;
    let rows: Vec<Map<String, Value>> =
        recorded::read_rows(&args.conformance.join("recipes.jsonl.gz"))?;
    let (found, wanted) = (recipes.names().len(), rows.len());
    anyhow::ensure!(
        found == wanted,
        "found {found} recipes, and Spack found {wanted}"
    );
    let folder = tempfile::tempdir()?;
    let job = ("recorded_sources", SOURCES_JOB);
    let mut worker = repository::worker_with(&recipes, folder.path(), job)?;
    let outcomes = rows.iter().map(|row| compare(&recipes, &mut worker, row));
    require_agreement(tally("recipes", outcomes))
}

fn compare(recipes: &Recipes, worker: &mut Worker, row: &Map<String, Value>) -> Result<()> {
    let name = row["name"].as_str().context("a row has no name")?;
    let recipe = recipes.get(name)?;
    let Value::Object(ours) = describe(recipes, worker, &recipe)? else {
        bail!("{name} has no description");
    };
    for (key, ours) in ours {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let mut ours = list(&ours);
        let mut theirs = row.get(&key).map(list).unwrap_or_default();
        match key.as_str() {
            "versions" => theirs.iter_mut().for_each(normalize_version),
            "variants" => theirs = effective_variants(theirs, &recipe)?,
            _ => {}
        }
        // Spack keeps these in sets or by condition, so their order says nothing.
        if ["variants", "provides"].contains(&key.as_str()) {
            for entries in [&mut ours, &mut theirs] {
                entries.sort_by_key(|entry| {
                    ["name", "spec", "when"].map(|key| entry[key].to_string())
                });
            }
        }
        let differs = |&position: &usize| ours.get(position) != theirs.get(position);
        if let Some(position) = (0..ours.len().max(theirs.len())).find(differs) {
            let [ours, theirs] = [&ours, &theirs].map(|entries| json!(entries.get(position)));
            bail!("{name}: {key}[{position}] is {ours}, and Spack has {theirs}");
        }
    }
    Ok(())
}

/// The recipe in the shape of a recorded row.
fn describe(recipes: &Recipes, worker: &mut Worker, recipe: &Recipe) -> Result<Value> {
    fn each<T>(items: &[T], describe: impl Fn(&T) -> Value) -> Vec<Value> {
        items.iter().map(describe).collect()
    }
    let details = recipes.details(&recipe.name)?;
    Ok(json!({
        "versions": versions(recipes, worker, recipe)?,
        "variants": each(&recipe.variants, variant),
        "dependencies": each(&recipe.dependencies, |it| {
            json!({"when": it.when, "spec": it.spec, "types": it.types.names().collect::<Vec<_>>()})
        }),
        "provides": each(&recipe.provided, |it| json!({"when": it.when, "spec": it.spec})),
        "conflicts": each(&recipe.conflicts, |it| json!({"when": it.when, "spec": it.spec})),
        "requires": each(&recipe.requirements, |it| {
            json!({"when": it.when, "policy": it.policy, "specs": it.specs})
        }),
        "patches": each(&recipe.patches, |it| {
            json!({"when": it.when, "sha256": it.sha256, "level": details.patches[it.order as usize].level})
        }),
        "resources": each(&details.resources, |it| json!({"when": it.when, "name": it.name})),
    }))
}

fn versions(recipes: &Recipes, worker: &mut Worker, recipe: &Recipe) -> Result<Vec<Value>> {
    let mut declared: Vec<_> = recipe.versions.iter().collect();
    declared.sort_by(|a, b| b.version.cmp(&a.version));
    let numbers: Vec<_> = declared.iter().map(|it| &it.version).collect();
    let sources: Vec<Option<Source>> = worker.run(
        "recorded_sources:main_sources",
        &json!({ "package": recipe.name, "versions": numbers }),
        &mut SpecServices::for_question(recipes, None),
    )?;
    let here = std::env::current_dir()?.display().to_string();
    let rows = declared.iter().zip(sources).map(|(declared, source)| {
        let mut row = match source {
            Some(Source::Url(file)) => {
                json!({"url": file.url.replace(&here, "{cwd}"), "checksum": file.checksum})
            }
            Some(Source::Git(git)) => {
                json!({"url": git.url, "commit": git.commit, "tag": git.tag, "branch": git.branch})
            }
            Some(Source::Vcs(checkout)) => json!({"url": checkout.url}),
            None => json!({}),
        };
        row["version"] = json!(declared.version);
        row["preferred"] = json!(declared.preferred);
        row["deprecated"] = json!(declared.deprecated);
        normalize_version(&mut row);
        row
    });
    Ok(rows.collect())
}

/// Drops what is absent or false, and the name of the checksum's algorithm, which its length tells.
/// A version that cannot be fetched has no source to compare.
fn normalize_version(version: &mut Value) {
    if let Some(fields) = version.as_object_mut() {
        let checksum = CHECKSUM_KEYS
            .iter()
            .filter_map(|key| fields.remove(*key))
            .last();
        fields.insert("checksum".to_owned(), checksum.unwrap_or_default());
        fields.retain(|_, value| !matches!(value, Value::Null | Value::Bool(false)));
        if !fields.contains_key("url") {
            fields.retain(|key, _| ["version", "preferred", "deprecated"].contains(&key.as_str()));
        }
    }
}

fn variant(definition: &VariantDefinition) -> Value {
    let values: Vec<_> = definition
        .values
        .iter()
        .map(|allowed| &allowed.value)
        .collect();
    json!({
        "when": definition.when,
        "name": definition.name,
        "default": match definition.kind {
            VariantKind::Bool => json!(if definition.default == [TRUE] { "True" } else { "False" }),
            _ => json!(definition.default.join(",")),
        },
        "multi": definition.kind == VariantKind::Multi,
        "sticky": definition.sticky,
        "values": (definition.validator == Validator::Listed).then_some(values),
    })
}

/// The recorded variants with their defaults spelled as ours are.
///
/// The record also has definitions that a later one always overrides, which the index leaves out.
fn effective_variants(mut variants: Vec<Value>, recipe: &Recipe) -> Result<Vec<Value>> {
    variants.retain(|variant| {
        let when = variant["when"]
            .as_str()
            .and_then(|text| text.parse::<Spec>().ok())
            .unwrap_or_default();
        let ours = recipe.variant_definitions(variant["name"].as_str().unwrap_or_default());
        ours.iter().any(|kept| kept.when == when)
            || !ours.iter().any(|kept| when.satisfies(&kept.when))
    });
    for variant in &mut variants {
        let text = match &variant["default"] {
            Value::Bool(true) => "True",
            Value::Bool(false) => "False",
            other => other
                .as_str()
                .context("a default is neither text nor a boolean")?,
        };
        let mut values: Vec<_> = text.split(',').collect();
        if variant["multi"] == true {
            values.sort_unstable();
            values.dedup();
        }
        variant["default"] = json!(values.join(","));
    }
    Ok(variants)
}
