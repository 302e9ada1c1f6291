//! Which installations need which: the questions to ask before removing any.

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_spec::{ConcreteSpec, DepTypes};

use crate::{Install, Installs, Result, State};

impl Installs {
    /// The store's own installations that link to or run any of `specs`, directly or not.
    /// `specs` themselves are left out.
    pub fn dependents(&self, specs: &[ConcreteSpec]) -> Result<Vec<Install>> {
        // An installation of ours may reach another through a package that is upstream.
        let all = self.all()?;
        let mut users = FxHashMap::<&str, Vec<&Install>>::default();
        for install in &all {
            for dependency in needed_by(&install.spec, DepTypes::LINK_RUN) {
                users
                    .entry(dependency.dag_hash())
                    .or_default()
                    .push(install);
            }
            if let Some(replacement) = &install.deprecated_for {
                users.entry(replacement).or_default().push(install);
            }
        }
        let mut waiting: Vec<&str> = specs.iter().map(ConcreteSpec::dag_hash).collect();
        let mut seen: FxHashSet<&str> = waiting.iter().copied().collect();
        let mut found = Vec::new();
        while let Some(hash) = waiting.pop() {
            for user in users.get(hash).into_iter().flatten() {
                if seen.insert(user.spec.dag_hash()) {
                    waiting.push(user.spec.dag_hash());
                    found.push((*user).clone());
                }
            }
        }
        found.retain(|install| install.state == State::Installed && install.upstream.is_none());
        Ok(found)
    }

    /// The store's own installations that are not among `kept` and that none of those reaches
    /// over edges of the given types.
    pub fn unneeded(&self, kept: &[ConcreteSpec], types: DepTypes) -> Result<Vec<Install>> {
        let mut needed = FxHashSet::default();
        let mut waiting: Vec<&ConcreteSpec> = kept.iter().collect();
        let own = self.of_tree(None)?;
        // The prefix of a deprecated spec is a link to that of its replacement.
        let replacements: FxHashMap<&str, ConcreteSpec> = own
            .iter()
            .filter_map(|install| Some((install.spec.dag_hash(), self.replacement(install)?)))
            .collect();
        while let Some(spec) = waiting.pop() {
            if needed.insert(spec.dag_hash()) {
                waiting.extend(needed_by(spec, types).chain(replacements.get(spec.dag_hash())));
            }
        }
        let unneeded = |install: &&Install| {
            install.state == State::Installed && !needed.contains(install.spec.dag_hash())
        };
        Ok(own.iter().filter(unneeded).cloned().collect())
    }

    fn replacement(&self, install: &Install) -> Option<ConcreteSpec> {
        Some(self.get(install.deprecated_for.as_ref()?).ok()??.spec)
    }
}

fn needed_by(spec: &ConcreteSpec, types: DepTypes) -> impl Iterator<Item = &ConcreteSpec> {
    spec.dependencies_of(types).map(|edge| &edge.spec)
}
