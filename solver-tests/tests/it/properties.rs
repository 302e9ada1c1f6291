//! What must hold for any repository. `solver-tests random FAMILY --seed N --print` shows a case.

use std::path::Path;

use solver_tests::random::{Family, random};
use solver_tests::scenario::Scenario;
use solver_tests::settings;
use solver_tests::trial::Trial;
use solver_tests::world::{Agreement, World};
use spkg_config::Config;
use spkg_spec::ConcreteSpec;

fn scenario(seed: u64, defaults: &Config) -> Scenario {
    Scenario::parse(&random(Family::Mixed, seed), Path::new("random"), defaults).unwrap()
}

fn roots(scenario: &Scenario, defaults: &Config) -> Option<Vec<ConcreteSpec>> {
    World::new(scenario, defaults)
        .unwrap()
        .solve()
        .unwrap()
        .ok()
        .map(|solution| solution.roots)
}

/// Compares the solver with the exhaustive search, where that can follow, and with itself.
fn try_family(family: Family, seeds: u64) {
    let trial = Trial {
        defaults: &settings::load(Vec::new()).unwrap(),
        search: family.can_be_searched(),
        relations: true,
    };
    let run = |seed| {
        let outcome = trial.run(&random(family, seed));
        outcome.unwrap_or_else(|error| panic!("seed {seed}: {error:#}"))
    };
    let outcomes: Vec<Agreement> = (0..seeds).map(run).collect();
    // The generator must keep making cases of both kinds, and ones that can be searched.
    let (solved, refused) = match trial.search {
        true => (Agreement::SameOptimum, Agreement::BothRefuse),
        false => (Agreement::Solved, Agreement::Refused),
    };
    let count = |kind| outcomes.iter().filter(|outcome| **outcome == kind).count() as u64;
    assert!(
        count(solved) >= seeds / 3 && count(refused) >= seeds / 10,
        "{outcomes:?}"
    );
}

#[test]
fn mixed_scenarios_get_their_best_graph() {
    try_family(Family::Mixed, 200);
}

#[test]
fn scenarios_with_cycles_get_their_best_graph() {
    try_family(Family::Cycles, 150);
}

#[test]
fn scenarios_with_duplicates_get_their_best_graph() {
    try_family(Family::Duplicates, 150);
}

#[test]
fn scenarios_with_carets_get_their_best_graph() {
    try_family(Family::Carets, 150);
}

#[test]
fn scenarios_with_sticky_variants_get_their_best_graph() {
    try_family(Family::Sticky, 270);
}

#[test]
fn scenarios_with_setters_get_their_best_graph() {
    try_family(Family::Setters, 170);
}

#[test]
fn large_scenarios_agree_with_related_ones() {
    try_family(Family::Large, 100);
}

#[test]
fn the_same_input_gives_the_same_graph() {
    let defaults = settings::load(Vec::new()).unwrap();
    for seed in 1000..1050 {
        let [first, second] = [(); 2].map(|()| roots(&scenario(seed, &defaults), &defaults));
        assert_eq!(first, second, "seed {seed}");
    }
}

#[test]
fn dropping_conflicts_keeps_a_request_solvable() {
    let defaults = settings::load(Vec::new()).unwrap();
    for seed in 2000..2100 {
        let mut scenario = scenario(seed, &defaults);
        scenario.installed.clear();
        let was_solvable = roots(&scenario, &defaults).is_some();
        scenario
            .recipes
            .values_mut()
            .for_each(|recipe| std::sync::Arc::make_mut(recipe).conflicts.clear());
        assert!(
            !was_solvable || roots(&scenario, &defaults).is_some(),
            "seed {seed}"
        );
    }
}

#[test]
fn a_long_refusal_cites_only_what_it_needs() {
    const LENGTH: usize = 120;
    // Each package has a shortcut to the next but one, so there are many proofs to choose from.
    let mut text = String::from("A long chain.\n");
    for at in 0..LENGTH {
        text += &format!("[recipe p{at}]\nversion 1 2\n");
        for next in (at + 1..=LENGTH).take(2) {
            text += &format!("depends_on p{next}@1 | when @1\n");
        }
    }
    text += &format!("[recipe p{LENGTH}]\nversion 1 2\nconflicts @1\n[request]\np0@1\n");
    let defaults = settings::load(Vec::new()).unwrap();
    let solve = |text: &str| {
        let scenario = Scenario::parse(text, Path::new("chain"), &defaults).unwrap();
        World::new(&scenario, &defaults)
            .unwrap()
            .solve()
            .unwrap()
            .err()
    };
    let sources = solve(&text).unwrap().sources;
    assert!(sources.len() > LENGTH / 2);
    let keeping = |kept: &[String]| {
        let lines = (1..).zip(text.lines()).map(|(number, line)| {
            let is_fact = line.starts_with("depends_on") || line.starts_with("conflicts");
            if is_fact && !kept.contains(&format!("chain:{number}")) {
                ""
            } else {
                line
            }
        });
        lines.collect::<Vec<_>>().join("\n")
    };
    assert!(solve(&keeping(&sources)).is_some());
    for (at, source) in sources.iter().enumerate() {
        let others = [&sources[..at], &sources[at + 1..]].concat();
        assert!(solve(&keeping(&others)).is_none(), "{source} is needless");
    }
}
