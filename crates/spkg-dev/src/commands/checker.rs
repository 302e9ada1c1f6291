use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};
use solver_tests::check::Rules;
use solver_tests::settings;
use spkg_config::{Config, Origin, yaml};
use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, Name, NodeRecord, Spec, link_nodes};

use crate::recorded::{read_json, solves};
use crate::repository;
use crate::tally::{require_agreement, tally};

/// Check the checker: it must accept every graph that Spack recorded.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder of Spack's recorded behaviour
    conformance: PathBuf,
    /// A checkout of spack-packages
    recipes: PathBuf,
}

#[derive(Deserialize)]
struct Solve {
    spack: Map<String, Value>,
    lock: Option<Lock>,
    earlier: Option<Lock>,
}

#[derive(Deserialize)]
struct Lock {
    roots: Vec<Root>,
    concrete_specs: IndexMap<Name, NodeRecord>,
}

#[derive(Deserialize)]
struct Root {
    hash: Name,
    spec: Spec,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let recipes = repository::open(&args.recipes)?;
    let site = settings::load(vec![std::path::absolute(args.conformance.join("site"))?])?;
    let solves = solves(&args.conformance)?;
    let outcomes = solves
        .iter()
        .map(|(id, path)| check(path, &recipes, &site).context(id.clone()));
    require_agreement(tally("recorded graphs accepted", outcomes))
}

fn check(path: &Path, recipes: &Recipes, site: &Config) -> Result<()> {
    let Solve {
        mut spack,
        lock: Some(mut lock),
        earlier,
    } = read_json(path)?
    else {
        return Ok(());
    };
    spack.retain(|section, _| {
        ["config", "concretizer", "packages", "toolchains"].contains(&section.as_str())
    });
    let config = site.with_scope(
        "case",
        yaml::parse(&Value::Object(spack).to_string(), &Origin::new(path))?,
    )?;
    let earlier = link_nodes(earlier.into_iter().flat_map(|lock| lock.concrete_specs))?;
    let mut reusable: Vec<ConcreteSpec> = earlier.into_values().collect();
    reusable.retain(|_| {
        config
            .concretizer()
            .is_ok_and(|concretizer| concretizer.reuse.enabled)
    });
    let rules = Rules {
        library: recipes,
        packages: config.packages()?,
        concretizer: config.concretizer()?,
        host: &settings::host(),
        reusable: &reusable,
        allow_deprecated: config.settings()?.deprecated,
    };

    let specs = link_nodes(lock.concrete_specs)?;
    for root in &mut lock.roots {
        config
            .toolchains()?
            .expand(&mut root.spec, &Origin::default())?;
    }
    let answers: Vec<_> = lock
        .roots
        .iter()
        .filter_map(|root| Some((&root.spec, specs.get(&root.hash)?)))
        .collect();
    let faults = rules.faults(&answers);
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(())
}
