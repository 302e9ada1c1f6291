use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use solver_tests::scenario::{Scenario, World, random};
use solver_tests::settings;

use crate::tally::tally;

/// Compare the solver with an exhaustive search on random scenarios.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// Only print the scenario of the first seed
    #[arg(long, conflicts_with = "count")]
    print: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    if args.print {
        print!("{}", random(args.seed));
        return Ok(());
    }
    let defaults = settings::load(Vec::new())?;
    let mut agreements = BTreeMap::new();
    let mut compare = |seed| {
        let scenario = Scenario::parse(&random(seed), Path::new("random"), &defaults)?;
        *agreements
            .entry(World::new(&scenario, &defaults)?.compare_with_search()?)
            .or_insert(0) += 1;
        anyhow::Ok(())
    };
    let seeds = args.seed..args.seed.saturating_add(args.count);
    let differing = tally(
        "random scenarios",
        seeds.map(|seed| compare(seed).with_context(|| format!("seed {seed}"))),
    );
    println!("{agreements:?}");
    ensure!(
        differing == 0,
        "the solver and the search differ on {differing} scenarios"
    );
    Ok(())
}
