//! What must hold for any repository. `solver-tests random --seed N --print` shows a case.

use std::path::Path;

use solver_tests::scenario::{Agreement, Scenario, World, random};
use solver_tests::settings;
use spkg_config::Config;
use spkg_spec::ConcreteSpec;

fn scenario(seed: u64, defaults: &Config) -> Scenario {
    Scenario::parse(&random(seed), Path::new("random"), defaults).unwrap()
}

fn roots(scenario: &Scenario, defaults: &Config) -> Option<Vec<ConcreteSpec>> {
    World::new(scenario, defaults)
        .unwrap()
        .solve()
        .unwrap()
        .ok()
        .map(|solution| solution.roots)
}

#[test]
fn the_solver_finds_what_an_exhaustive_search_finds() {
    let defaults = settings::load(Vec::new()).unwrap();
    let compare = |seed| World::new(&scenario(seed, &defaults), &defaults)?.compare_with_search();
    let outcomes: Vec<Agreement> = (0..300)
        .map(|seed| compare(seed).unwrap_or_else(|error| panic!("seed {seed}: {error:#}")))
        .collect();
    // The generator must keep making cases of both kinds that can be searched.
    let count = |kind| outcomes.iter().filter(|outcome| **outcome == kind).count();
    assert!(
        count(Agreement::SameOptimum) >= 150 && count(Agreement::BothRefuse) >= 30,
        "{outcomes:?}"
    );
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
