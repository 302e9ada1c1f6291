//! The targets and operating systems that a node may have, from the most preferred down.

use std::cmp::Reverse;

use spkg_spec::{ConcreteSpec, Name, Spec, Target, TargetRange, legacy_compiler_name};

use crate::Problem;

/// Whether `compiler` can generate code for `target`.
pub(crate) fn supports(compiler: &ConcreteSpec, target: &Target) -> bool {
    let name = legacy_compiler_name(&compiler.name);
    target.is_supported_by(name, &compiler.version.dotted_numeric())
}

/// The candidate targets. A target's weight is its position.
pub(crate) fn ranked_targets(problem: &Problem<'_>, requests: &[Spec]) -> Vec<Target> {
    let host = &problem.host.target;
    let lineage = |target: &Target| [std::slice::from_ref(target), target.ancestors()].concat();
    let mut targets = lineage(host);
    let anywhere = !problem.concretizer.host_compatible;
    if anywhere {
        let mut others = Target::known();
        others.retain(|other| other.family() == host.family() && !targets.contains(other));
        others.sort_by_key(|other| Reverse(other.ancestors().len()));
        targets.extend(others);
    }
    if problem.concretizer.generic_targets {
        targets.retain(Target::is_generic);
    }
    if anywhere {
        let roots = requests.iter().chain(problem.develop);
        let asked = roots.filter_map(|spec| spec.arch.target.as_ref()?.single());
        for target in asked.flat_map(|target| lineage(&target)) {
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
    }
    // Those that no compiler can build for go last, by name.
    targets.sort_by_cached_key(|target| {
        let usable = *target == host.family()
            || problem
                .compilers
                .iter()
                .any(|compiler| supports(&compiler.spec, target));
        (!usable).then(|| target.name().to_owned())
    });
    targets.sort_by_cached_key(|target| preference(problem, target));
    targets
}

/// Where `packages:all:target` puts a target. Being named beats lying in a range.
fn preference(problem: &Problem<'_>, target: &Target) -> (usize, bool) {
    let listed = &problem.packages.targets;
    let at = listed
        .iter()
        .position(|entry| TargetRange::new(entry.as_str()).contains(target));
    at.map_or((listed.len(), true), |at| {
        (at, listed[at].as_str() != target.name())
    })
}

/// The operating systems to build for: the host's, then any that a root asks for.
pub(crate) fn buildable_systems(problem: &Problem<'_>, requests: &[Spec]) -> Vec<Name> {
    let roots = requests.iter().chain(problem.develop);
    let mut systems: Vec<Name> = roots.filter_map(|spec| spec.arch.os.clone()).collect();
    systems.retain(|os| *os != problem.host.os);
    systems.sort_unstable_by(|a, b| b.cmp(a));
    systems.dedup();
    systems.insert(0, problem.host.os.clone());
    systems
}
