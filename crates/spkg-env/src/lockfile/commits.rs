//! Which commits of the recipes the specs of a lockfile were solved with.
//!
//! This is written under the key `spkg`, which Spack passes over. No hash depends on it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spkg_spec::{ConcreteSpec, Name};

use super::Lockfile;

/// The commit of each recipe repository that is in git, by namespace.
pub type Commits = BTreeMap<Name, String>;

/// Specs that were solved with the same commits. No spec is in two of these.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SolvedWith {
    /// What was checked out.
    pub commits: Commits,
    /// The hashes.
    pub specs: BTreeSet<Name>,
}

/// What stands under the key `spkg`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Extension {
    pub(super) recipes: Vec<SolvedWith>,
}

impl Lockfile {
    /// The commits that a spec was solved with, if they are on record.
    pub fn commits_of(&self, spec: &ConcreteSpec) -> Option<&Commits> {
        let own = self
            .recipes
            .iter()
            .find(|it| it.specs.contains(spec.dag_hash()));
        let mut included = self.included.iter();
        own.map(|it| &it.commits)
            .or_else(|| included.find_map(|it| it.lockfile.commits_of(spec)))
    }

    /// Records that `specs` were solved with `commits`, whatever was on record for them.
    pub fn record_commits(&mut self, commits: Commits, specs: BTreeSet<Name>) {
        for earlier in &mut self.recipes {
            earlier.specs.retain(|hash| !specs.contains(hash));
        }
        match self.recipes.iter_mut().find(|it| it.commits == commits) {
            Some(same) => same.specs.extend(specs),
            None => self.recipes.push(SolvedWith { commits, specs }),
        }
    }

    /// The record, without the specs that are no longer locked. `None` if that leaves nothing.
    pub(super) fn extension(&self, is_locked: impl Fn(&str) -> bool) -> Option<Extension> {
        let mut recipes = self.recipes.clone();
        recipes.retain_mut(|solved| {
            solved.specs.retain(|hash| is_locked(hash));
            !solved.specs.is_empty() && !solved.commits.is_empty()
        });
        (!recipes.is_empty()).then_some(Extension { recipes })
    }
}
