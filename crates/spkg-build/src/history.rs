//! How long builds have taken before, which tells the scheduler what to start first.

use serde::Deserialize;
use spkg_spec::ConcreteSpec;
use spkg_store::{Installs, METADATA};

use crate::{Action, Step};

/// What spkg and Spack both keep in `install_times.json`.
#[derive(Deserialize)]
struct Times {
    total: f64,
    /// Whether the time is only that of unpacking a binary.
    #[serde(default)]
    cache: bool,
}

/// The seconds that each step is expected to take. A package that has not been built in this store
/// or upstream is taken for a middling one, with the time that its build system takes to configure.
pub(crate) fn expected_seconds(steps: &[Step], installs: &Installs) -> Vec<u64> {
    let is_build = |step: &Step| matches!(step.action, Action::Build);
    let recorded = |step: &Step| is_build(step).then(|| seconds_of(&step.spec.name, installs))?;
    let recorded: Vec<_> = steps.iter().map(recorded).collect();
    let mut known: Vec<u64> = recorded.iter().flatten().copied().collect();
    known.sort_unstable();
    let middling = known.get(known.len() / 2).copied().unwrap_or(0);
    let or_guess = |(step, seconds): (&Step, Option<u64>)| match is_build(step) {
        true => seconds.unwrap_or_else(|| middling + seconds_to_configure(&step.spec)),
        false => 0,
    };
    steps.iter().zip(recorded).map(or_guess).collect()
}

/// A guess. Configuring uses one core, so it should begin while other builds can fill the rest.
fn seconds_to_configure(spec: &ConcreteSpec) -> u64 {
    let uses = |system: &str| {
        let wanted = format!("build_system={system}").parse::<spkg_spec::Spec>();
        wanted.is_ok_and(|wanted| spec.satisfies(&wanted))
    };
    let guesses = [("autotools", 10), ("cmake", 3), ("meson", 3)];
    let found = guesses.into_iter().find(|(system, _)| uses(system));
    found.map_or(0, |(_, seconds)| seconds)
}

/// The time of the package's build that was recorded last.
fn seconds_of(package: &str, installs: &Installs) -> Option<u64> {
    let specs = installs.named(package).ok()?;
    let mut built = specs.iter().rev().filter(|spec| !spec.is_external());
    built.find_map(|spec| {
        let metadata = installs.prefix(spec).ok()?.join(METADATA);
        let text = std::fs::read(metadata.join("install_times.json")).ok()?;
        let times: Times = serde_json::from_slice(&text).ok()?;
        (!times.cache).then_some(times.total as u64)
    })
}
