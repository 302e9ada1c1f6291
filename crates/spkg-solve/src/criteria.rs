//! What makes one graph better than another: Spack's criteria, in Spack's order, and one of spkg's
//! own for ROCm.

use std::fmt;

/// A sum over the graph. Lower is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Criterion {
    Deprecated,
    RootVersions,
    RootVariants,
    RootDefaultsUnused,
    Compilers,
    ReusedCompilers,
    Variants,
    Providers,
    CompilersPerNode,
    OperatingSystems,
    Versions,
    DefaultsUnused,
    TargetMismatches,
    Targets,
    RuntimeProviders,
    RuntimeVersions,
    RuntimeTargets,
    EdgeProviders,
    EdgeVersions,
    Symmetry,
    UnsolvedRoots,
    Requirements,
    MixedRocm,
    Builds,
    Duplicates,
    BuildSets,
}

/// The nodes that a [`Criterion`] is summed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// Those that have to be built.
    Built,
    /// Externals, reused specs and compiler runtimes.
    Reused,
    Graph,
}

/// The criteria that count once for built nodes and once for reused ones.
const PER_NODE: [Criterion; 20] = {
    use Criterion::*;
    [
        Deprecated,
        RootVersions,
        RootVariants,
        RootDefaultsUnused,
        Compilers,
        ReusedCompilers,
        Variants,
        Providers,
        CompilersPerNode,
        OperatingSystems,
        Versions,
        DefaultsUnused,
        TargetMismatches,
        Targets,
        RuntimeProviders,
        RuntimeVersions,
        RuntimeTargets,
        EdgeProviders,
        EdgeVersions,
        Symmetry,
    ]
};
const FIRST: [Criterion; 3] = [
    Criterion::UnsolvedRoots,
    Criterion::Requirements,
    Criterion::MixedRocm,
];
const BETWEEN: [Criterion; 3] = [
    Criterion::Builds,
    Criterion::Duplicates,
    Criterion::BuildSets,
];
const FIRST_BUILT: usize = FIRST.len();
const FIRST_BETWEEN: usize = FIRST_BUILT + PER_NODE.len();
const FIRST_REUSED: usize = FIRST_BETWEEN + BETWEEN.len();
pub(crate) const LEVELS: usize = FIRST_REUSED + PER_NODE.len();

impl Criterion {
    /// The place of the criterion in the order; 0 outranks all others.
    pub(crate) fn level(self, scope: Scope) -> usize {
        match (self as usize).checked_sub(PER_NODE.len()) {
            None if scope == Scope::Built => FIRST_BUILT + self as usize,
            None => FIRST_REUSED + self as usize,
            Some(rank) if rank < FIRST.len() => rank,
            Some(rank) => FIRST_BETWEEN + rank - FIRST.len(),
        }
    }

    pub(crate) fn at(level: usize) -> (Self, Scope) {
        match level {
            ..FIRST_BUILT => (FIRST[level], Scope::Graph),
            FIRST_BUILT..FIRST_BETWEEN => (PER_NODE[level - FIRST_BUILT], Scope::Built),
            FIRST_BETWEEN..FIRST_REUSED => (BETWEEN[level - FIRST_BETWEEN], Scope::Graph),
            _ => (PER_NODE[level - FIRST_REUSED], Scope::Reused),
        }
    }

    /// The name that `spack solve` prints.
    pub fn name(self) -> &'static str {
        match self {
            Self::UnsolvedRoots => "number of input specs not concretized",
            Self::Requirements => "requirement weight",
            Self::MixedRocm => "ROCm parts of another release",
            Self::Builds => "number of packages to build (vs. reuse)",
            Self::Duplicates => "number of nodes from the same package",
            Self::BuildSets => "build unification sets",
            Self::Deprecated => "deprecated versions used",
            Self::RootVersions => "version badness (roots)",
            Self::RootVariants => "variant penalty (roots)",
            Self::RootDefaultsUnused => "default values of variants not being used (roots)",
            Self::Compilers => "preferred compilers",
            Self::ReusedCompilers => "compiler penalty from reuse",
            Self::Variants => "variant penalty (non-roots)",
            Self::Providers => "preferred providers (excluded compilers and language runtimes)",
            Self::CompilersPerNode => "number of compilers used on the same node",
            Self::OperatingSystems => "non-preferred OS's",
            Self::Versions => "version badness (non roots)",
            Self::DefaultsUnused => "default values of variants not being used (non-roots)",
            Self::TargetMismatches => "target mismatches",
            Self::Targets => "non-preferred targets",
            Self::RuntimeProviders => "preferred providers (language runtimes)",
            Self::RuntimeVersions => "version badness (runtimes)",
            Self::RuntimeTargets => "non-preferred targets (runtimes)",
            Self::EdgeProviders => "providers on edges",
            Self::EdgeVersions => "version badness on edges",
            Self::Symmetry => "penalty on symmetric duplicates",
        }
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A graph's value for every criterion. Of two graphs, the one with the lesser costs is better.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Costs(pub(crate) Vec<u64>);

impl Costs {
    /// The values that `spack solve` would print, the most important first. Two criteria concern
    /// only some solves, and are left out when they are zero.
    pub fn iter(&self) -> impl Iterator<Item = (Criterion, Scope, u64)> + '_ {
        use Criterion::{MixedRocm, UnsolvedRoots};
        self.all().filter(|&(criterion, _, value)| {
            value > 0 || !matches!(criterion, UnsolvedRoots | MixedRocm)
        })
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (Criterion, Scope, u64)> + '_ {
        self.0.iter().enumerate().map(|(level, &value)| {
            let (criterion, scope) = Criterion::at(level);
            (criterion, scope, value)
        })
    }

    pub fn get(&self, criterion: Criterion, scope: Scope) -> u64 {
        self.0[criterion.level(scope)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_level_has_one_criterion() {
        for level in 0..LEVELS {
            let (criterion, scope) = Criterion::at(level);
            assert_eq!(criterion.level(scope), level);
        }
    }
}
