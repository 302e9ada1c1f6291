//! Keeps a graph that has external parts of ROCm to one release.
//!
//! One variable names the graph's release, among those that the site declares, and each part of
//! another release pays. Without such externals nothing is stated: the recipes then see to it.

use crate::encode::Encoder;
use crate::encode::terms::{Candidate, NodeId};
use crate::rocm::{HIP, Numbering, Release, TAG};
use crate::sat::{Cost, Group, Values, Var};
use crate::{Criterion, Problem, Scope};

/// More than all other parts together, so that where a mix is forced the rest follow HIP.
const HIP_WEIGHT: u32 = 100;

#[derive(Default)]
pub(crate) enum Stack {
    /// No part of ROCm has been read.
    #[default]
    Unasked,
    /// No part is an external.
    Unneeded,
    Declared {
        numbering: Numbering,
        /// The releases of the external parts, the newest first.
        releases: Vec<Release>,
        /// One more than an index into `releases`, or 0 for a graph that is built from source.
        var: Var,
    },
}

fn declared_releases(problem: &Problem<'_>, numbering: &Numbering) -> Vec<Release> {
    let mut releases = Vec::new();
    for entry in problem.packages.externals() {
        let is_part = || {
            let recipe = problem.recipes.recipe(entry.spec.name_or_empty(), None);
            recipe.is_ok_and(|it| it.is_some_and(|it| numbering.is_part(&it)))
        };
        let version = entry.spec.versions.as_version();
        let release = version.and_then(|it| numbering.release(it));
        releases.extend(release.filter(|it| !releases.contains(it) && is_part()));
    }
    releases.sort_unstable_by(|a, b| b.cmp(a));
    releases
}

impl Encoder<'_> {
    fn rocm_stack(&mut self) -> Option<Stack> {
        let numbering = Numbering::new(self.problem.recipes)?;
        let releases = declared_releases(&self.problem, &numbering);
        (!releases.is_empty()).then(|| Stack::Declared {
            var: self.formula.variable(releases.len() + 1, Group::UNWATCHED),
            numbering,
            releases,
        })
    }

    /// Makes a new node pay whenever it is a part of ROCm from another release than the graph's.
    pub(crate) fn keep_to_one_rocm(&mut self, node: NodeId) {
        if !self.package_of(node).recipe.has_tag(TAG) {
            return;
        }
        if matches!(self.cost.rocm, Stack::Unasked) {
            self.cost.rocm = self.rocm_stack().unwrap_or(Stack::Unneeded);
        }
        let package = self.package_of(node);
        let Stack::Declared {
            numbering,
            releases,
            var,
        } = &self.cost.rocm
        else {
            return;
        };
        if !numbering.is_part(package.recipe) {
            return;
        }
        // For each value with a release: that release, and whether it is an external's.
        let values: Vec<(u32, Release, bool)> = (1..package.size() as u32)
            .filter_map(|value| {
                let (version, is_external) = match package.candidate(value) {
                    Candidate::Absent => return None,
                    Candidate::Built(version) => (version, false),
                    Candidate::Concrete(spec) => (&spec.version, spec.is_external()),
                };
                Some((value, numbering.release(version)?, is_external))
            })
            .collect();
        let externals = || values.iter().filter(|it| it.2);
        let foreign_to = |release: &Release| -> Values {
            // Sites declare a neighbouring patch release for a part whose recipe lacks theirs. Such
            // an external is still better than a build.
            let is_declared = externals().any(|it| it.1.matches(*release));
            let stands_in = |own: Release| !is_declared && own.series == release.series;
            let foreign = values.iter().filter(|&&(_, own, is_external)| {
                !(own.matches(*release) || (is_external && stands_in(own)))
            });
            foreign.map(|it| it.0).collect()
        };
        let from_source = externals().map(|it| it.0).collect();
        let foreign = std::iter::once(from_source).chain(releases.iter().map(foreign_to));
        let weight = if package.name() == HIP { HIP_WEIGHT } else { 1 };
        let costs: Vec<_> = (0..)
            .zip(foreign)
            .map(|(stack, foreign)| {
                let guard = [self.formula.equals(*var, stack), self.takes(node, foreign)];
                Cost::flat(guard.into_iter().collect(), weight)
            })
            .collect();
        for cost in costs {
            self.formula
                .charge(Criterion::MixedRocm.level(Scope::Graph), cost);
        }
    }
}
