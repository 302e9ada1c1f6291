//! Which installations need which: the questions to ask before removing any.

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_spec::{ConcreteSpec, DepTypes, reachable};

use crate::{Install, Installs, Result, State};

impl Installs {
    /// The store's own installations that link to or run any of `specs`, directly or not.
    /// `specs` themselves are left out, and the nearest come first.
    pub fn dependents(&self, specs: &[ConcreteSpec]) -> Result<Vec<Install>> {
        // An installation of ours may reach another through a package that is upstream.
        let all = self.all()?;
        let mut users = FxHashMap::<&str, Vec<&str>>::default();
        for install in &all {
            let needed = needed_by(&install.spec, DepTypes::LINK_RUN).map(ConcreteSpec::dag_hash);
            for hash in needed.chain(install.deprecated_for.as_deref()) {
                users.entry(hash).or_default().push(install.spec.dag_hash());
            }
        }
        let named: FxHashSet<_> = specs.iter().map(ConcreteSpec::dag_hash).collect();
        let above = reachable(specs.iter().map(ConcreteSpec::dag_hash), |hash| {
            users.get(hash).into_iter().flatten().copied()
        });
        let mut found = Vec::new();
        for hash in above.into_iter().filter(|hash| !named.contains(hash)) {
            found.extend(self.get(hash)?);
        }
        found.retain(|install| install.state == State::Installed && install.upstream.is_none());
        Ok(found)
    }

    /// The store's own installations that are not among `kept` and that none of those reaches
    /// over edges of the given types.
    pub fn unneeded(&self, kept: &[ConcreteSpec], types: DepTypes) -> Result<Vec<Install>> {
        let own = self.of_tree(None)?;
        // The prefix of a deprecated spec is a link to that of its replacement.
        let replacements: FxHashMap<&str, ConcreteSpec> = own
            .iter()
            .filter_map(|install| Some((install.spec.dag_hash(), self.replacement(install)?)))
            .collect();
        let needed = reachable(kept, |spec| {
            needed_by(spec, types).chain(replacements.get(spec.dag_hash()))
        });
        let needed: FxHashSet<_> = needed.into_iter().map(ConcreteSpec::dag_hash).collect();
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
