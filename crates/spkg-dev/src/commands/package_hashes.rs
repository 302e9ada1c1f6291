use std::path::PathBuf;

use anyhow::{Result, ensure};
use spkg_recipe::Recipes;
use spkg_spec::ConcreteSpec;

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

pub(crate) fn run(args: Args) -> Result<()> {
    let recipes = repository::open(&args.recipes)?;
    let nodes = recorded::nodes(&args.conformance, "")?;
    require_agreement(tally(
        "package hashes",
        nodes.iter().map(|node| compare(&recipes, node)),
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
