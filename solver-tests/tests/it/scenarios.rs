//! The files under `scenarios/`.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use solver_tests::scenario::Scenario;
use solver_tests::settings;
use solver_tests::world::{World, describe, explain};
use spkg_config::Config;
use spkg_spec::{DepTypes, Order, Spec, traverse};

/// Returns the explanation, if the scenario is one of a refusal.
fn run(path: &Path, defaults: &Config) -> Result<Option<String>> {
    let scenario = Scenario::parse(
        &fs_err::read_to_string(path)?,
        path.file_name().unwrap().as_ref(),
        defaults,
    )?;
    ensure!(!scenario.reason.is_empty(), "it does not say why it exists");
    let world = World::new(&scenario, defaults)?;
    match (world.solve()?, &scenario.refusal) {
        (Ok(solution), None) => {
            world.check(&solution.roots)?;
            let nodes = traverse(&solution.roots, Order::Pre, DepTypes::ALL);
            let is_found = |spec: &Spec| nodes.iter().any(|node| node.satisfies(spec));
            ensure!(
                scenario.present.len() + scenario.absent.len() > 0,
                "it expects nothing"
            );
            ensure!(
                scenario.present.iter().all(is_found) && !scenario.absent.iter().any(is_found),
                "it gives\n{}",
                describe(&solution.roots)
            );
            Ok(None)
        }
        (Err(refusal), Some(mentions)) => {
            let most_lines = 12 * refusal.parts.len().max(1);
            let refusal = explain(&refusal);
            ensure!(
                mentions.iter().all(|words| refusal.contains(words)),
                "{mentions:?} are not all in\n{refusal}"
            );
            ensure!(
                refusal.lines().count() <= most_lines,
                "its explanation is too long:\n{refusal}"
            );
            Ok(Some(refusal))
        }
        (Ok(solution), Some(_)) => bail!("it is not refused:\n{}", describe(&solution.roots)),
        (Err(refusal), None) => bail!("it is refused:\n{refusal}"),
    }
}

#[test]
fn every_scenario_ends_as_it_says() {
    let defaults = settings::load(Vec::new()).unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios");
    let mut paths: Vec<_> = fs_err::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "scenario")
    });
    paths.sort();
    let (mut failures, mut explanations) = (String::new(), String::new());
    for path in paths {
        let name = path.file_stem().unwrap().display();
        match run(&path, &defaults) {
            Ok(None) => {}
            Ok(Some(refusal)) => explanations += &format!("## {name}\n{refusal}\n\n"),
            Err(error) => failures += &format!("{name}: {error:#}\n"),
        }
    }
    assert!(failures.is_empty(), "{failures}");
    insta::assert_snapshot!("explanations", explanations);
}
