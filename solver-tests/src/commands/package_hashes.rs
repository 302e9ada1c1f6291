use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;
use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, Name, NodeRecord, link_nodes};

use crate::tally::{require_agreement, tally};
use crate::{recorded, repository};

/// Compute the package hash of every node in the recorded solves, and compare it with Spack's
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder of recorded behaviour
    conformance: PathBuf,
    /// A checkout of spack-packages at the recorded release
    recipes: PathBuf,
}

#[derive(Deserialize)]
struct Case {
    lock: Option<Lock>,
}

#[derive(Deserialize)]
struct Lock {
    concrete_specs: BTreeMap<Name, NodeRecord>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let recipes = repository::open(&args.recipes)?;
    let mut nodes = BTreeMap::new();
    for (_, path) in recorded::solves(&args.conformance)? {
        if let Some(lock) = recorded::read_json::<Case>(&path)?.lock {
            nodes.extend(link_nodes(lock.concrete_specs)?);
        }
    }
    require_agreement(tally(
        "package hashes",
        nodes.values().map(|node| compare(&recipes, node)),
    ))
}

fn compare(recipes: &Recipes, node: &ConcreteSpec) -> Result<()> {
    let ours = recipes.package_hash(node)?;
    ensure!(
        node.package_hash.as_ref() == Some(&ours),
        "{} has another package hash",
        node.label()
    );
    Ok(())
}
