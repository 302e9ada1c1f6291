//! Runs the solver's checks on more seeds than the tests do, or on one scenario file.
#![allow(clippy::print_stdout)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use solver_tests::random::{Family, random};
use solver_tests::scenario::Scenario;
use solver_tests::settings;
use solver_tests::trial::Trial;
use solver_tests::world::{World, describe, explain};
use spkg_config::Config;

#[derive(Parser)]
enum Command {
    /// Check the solver on random scenarios.
    Random(Seeds),
    /// Solve one scenario file, and print its graph and cost or the refusal.
    Scenario {
        file: PathBuf,
        /// Also try every graph, which suits only what `random` makes
        #[arg(long)]
        search: bool,
    },
}

#[derive(clap::Args)]
struct Seeds {
    /// The kinds of scenario to try
    #[arg(default_values = ["mixed", "duplicates", "carets", "sticky", "setters", "large"])]
    families: Vec<Family>,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to try in each family
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Leave out the exhaustive search
    #[arg(long)]
    no_search: bool,
    /// Leave out the comparisons with related scenarios
    #[arg(long)]
    no_relations: bool,
    /// Only print the scenario of the first seed, made as short as can be if it fails
    #[arg(long, conflicts_with = "count")]
    print: bool,
}

fn main() -> Result<()> {
    let defaults = settings::load(Vec::new())?;
    match Command::parse() {
        Command::Random(seeds) => try_seeds(&seeds, &defaults),
        Command::Scenario { file, search } => solve_file(&file, search, &defaults),
    }
}

fn try_seeds(seeds: &Seeds, defaults: &Config) -> Result<()> {
    let mut failures = 0;
    for &family in &seeds.families {
        let trial = Trial {
            defaults,
            search: !seeds.no_search && family.can_be_searched(),
            relations: !seeds.no_relations,
        };
        if seeds.print {
            let mut text = random(family, seeds.seed);
            if trial.run(&text).is_err() {
                text = trial.shorten(&text);
            }
            print!("{text}");
            return trial.run(&text).map(drop);
        }
        let mut agreements = BTreeMap::new();
        for seed in seeds.seed..seeds.seed.saturating_add(seeds.count) {
            match trial.run(&random(family, seed)) {
                Ok(agreement) => *agreements.entry(agreement).or_insert(0) += 1,
                Err(failure) => {
                    println!("{family:?} seed {seed}: {failure:#}");
                    failures += 1;
                }
            }
        }
        println!("{family:?}: {agreements:?}");
    }
    ensure!(failures == 0, "the solver fails on {failures} scenarios");
    Ok(())
}

fn solve_file(file: &Path, search: bool, defaults: &Config) -> Result<()> {
    let scenario = Scenario::parse(&fs_err::read_to_string(file)?, file, defaults)?;
    let world = World::new(&scenario, defaults)?;
    let answer = world.solve()?;
    match &answer {
        Ok(solution) => println!(
            "{}{:?}",
            describe(&solution.roots),
            world.check(&solution.roots)?
        ),
        Err(refusal) => println!("{}", explain(refusal)),
    }
    if search {
        println!("{:?}", world.compare_with_search(&answer)?);
    }
    Ok(())
}
