//! Runs the solver's checks on more seeds than the tests do, or on one scenario file.
#![allow(clippy::print_stdout)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use solver_tests::scenario::{Scenario, World, describe, random};
use solver_tests::settings;

#[derive(Parser)]
enum Command {
    /// Compare the solver with an exhaustive search on random scenarios.
    Random {
        /// The first seed
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// How many seeds to try
        #[arg(long, default_value_t = 10_000)]
        count: u64,
        /// Only print the scenario of the first seed
        #[arg(long, conflicts_with = "count")]
        print: bool,
    },
    /// Solve one scenario file, and print its graph and cost or the refusal.
    Scenario {
        file: PathBuf,
        /// Also try every graph, which suits only what `random` makes
        #[arg(long)]
        search: bool,
    },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Random {
            seed, print: true, ..
        } => {
            print!("{}", random(seed));
            Ok(())
        }
        Command::Random { seed, count, .. } => try_seeds(seed..seed.saturating_add(count)),
        Command::Scenario { file, search } => solve_file(&file, search),
    }
}

fn try_seeds(seeds: std::ops::Range<u64>) -> Result<()> {
    let defaults = settings::load(Vec::new())?;
    let (mut agreements, mut differing) = (BTreeMap::new(), 0);
    for seed in seeds {
        let scenario = Scenario::parse(&random(seed), Path::new("random"), &defaults)?;
        match World::new(&scenario, &defaults)?.compare_with_search() {
            Ok(agreement) => *agreements.entry(agreement).or_insert(0) += 1,
            Err(difference) => {
                println!("seed {seed}: {difference:#}");
                differing += 1;
            }
        }
    }
    println!("{agreements:?}");
    ensure!(
        differing == 0,
        "the solver and the search differ on {differing} scenarios"
    );
    Ok(())
}

fn solve_file(file: &Path, search: bool) -> Result<()> {
    let defaults = settings::load(Vec::new())?;
    let scenario = Scenario::parse(&fs_err::read_to_string(file)?, file, &defaults)?;
    let world = World::new(&scenario, &defaults)?;
    match world.solve()? {
        Ok(solution) => println!(
            "{}{:?}",
            describe(&solution.roots),
            world.check(&solution.roots)?
        ),
        Err(refusal) => println!("{refusal}"),
    }
    if search {
        println!("{:?}", world.compare_with_search()?);
    }
    Ok(())
}
