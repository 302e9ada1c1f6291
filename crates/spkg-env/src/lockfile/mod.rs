//! `spack.lock`: the concrete specs of an environment.

mod changes;
mod commits;
mod outline;
mod read;
mod write;

pub use changes::Change;
pub use commits::{Commits, SolvedWith};
pub use outline::{Outline, OutlinedRoot};

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, Spec, traverse};

use crate::Group;

/// The newest format, which is the first with groups. Without groups Spack writes the one before.
const VERSION_WITH_GROUPS: u32 = 7;

/// The content of a lockfile.
#[derive(Clone, Debug, Default)]
pub struct Lockfile {
    /// The environment's own roots.
    pub roots: Vec<LockedRoot>,
    /// Copies of the lockfiles that it includes.
    pub included: Vec<Included>,
    /// The commits of the recipes that its own specs were solved with.
    pub recipes: Vec<SolvedWith>,
}

/// A root of the manifest, and what it was solved to.
#[derive(Clone, Debug)]
pub struct LockedRoot {
    /// The name of its group.
    pub group: Name,
    /// What was asked for.
    pub spec: Spec,
    /// The answer.
    pub concrete: ConcreteSpec,
}

/// Another environment's lockfile, whose roots count as this one's and are never solved again.
#[derive(Clone, Debug)]
pub struct Included {
    /// The other environment.
    pub folder: PathBuf,
    /// Its lockfile.
    pub lockfile: Lockfile,
}

impl LockedRoot {
    /// The answer for a root of `group`.
    pub fn new(group: &Group, spec: Spec, concrete: ConcreteSpec) -> Self {
        let group = group.name.clone();
        Self {
            group,
            spec,
            concrete,
        }
    }

    /// What makes it the same root as one of the manifest.
    pub(crate) fn key(&self) -> (Name, String) {
        (self.group.clone(), self.spec.to_string())
    }
}

impl Lockfile {
    /// Its own roots, and then those of the included environments.
    pub fn all_roots(&self) -> Vec<&LockedRoot> {
        let included = self
            .included
            .iter()
            .flat_map(|other| other.lockfile.all_roots());
        self.roots.iter().chain(included).collect()
    }

    /// Every concrete spec once, those of included environments too.
    pub fn specs(&self) -> Vec<&ConcreteSpec> {
        let roots = self.all_roots().into_iter().map(|root| &root.concrete);
        traverse(roots, Order::Pre, DepTypes::ALL)
    }

    pub(crate) fn sort_like(&mut self, groups: &[Group]) {
        let keys = groups.iter().flat_map(Group::keys);
        let ranks: FxHashMap<_, usize> = keys.zip(0..).collect();
        self.roots
            .sort_by_cached_key(|root| ranks.get(&root.key()).copied().unwrap_or(usize::MAX));
    }
}

/// How the lockfile in service relates to `spack.lock`.
#[derive(Debug)]
pub enum Served {
    /// None is on record, or the record cannot be read.
    Unrecorded,
    /// They are the same.
    Current,
    /// `spack.lock` has changed since this one was installed.
    Earlier(Lockfile),
}
