//! Decodes and checks the recipes that a solve is likely to ask for, before it does.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use spkg_spec::{DepTypes, Name, Spec, Version};

use crate::{DeclaredVersion, Recipe, Recipes};

impl Recipes {
    /// Decodes what `roots` need at their preferred versions and default variants, until `is_late`.
    /// It is for another thread than the solve's. A wrong guess costs only that thread's time, and
    /// any error is left for the solve to find.
    pub fn read_ahead(
        &self,
        roots: impl IntoIterator<Item = Name>,
        provider_of: impl Fn(&str) -> Option<Name>,
        is_late: impl Fn() -> bool,
    ) {
        let mut pending: VecDeque<_> = roots.into_iter().collect();
        let mut seen: FxHashSet<_> = pending.iter().cloned().collect();
        while let Some(name) = pending.pop_front().filter(|_| !is_late()) {
            let needed = match self.get_if_any(&name) {
                Ok(Some(recipe)) => self.usual_dependencies(&recipe),
                _ => Vec::from_iter(provider_of(&name)),
            };
            pending.extend(needed.into_iter().filter(|it| seen.insert(it.clone())));
        }
        if !is_late() {
            self.read_tables();
        }
        self.check_ahead();
        for name in seen.iter().take_while(|_| !is_late()) {
            if let Some(recipe) = self.as_decoded(name) {
                let _ = self.hash_source(name, &recipe);
            }
        }
    }

    fn usual_dependencies(&self, recipe: &Recipe) -> Vec<Name> {
        let Some(preferred) = DeclaredVersion::preferred(&recipe.versions) else {
            return Vec::new();
        };
        let platform = &self.settings.host.platform;
        let usual = recipe.dependencies.iter().filter(|it| {
            it.types != DepTypes::TEST
                && (it.when.arch.platform.as_ref()).is_none_or(|it| it == platform)
                && holds_by_default(recipe, &preferred.version, &it.when)
        });
        usual.filter_map(|it| it.spec.name.clone()).collect()
    }
}

fn holds_by_default(recipe: &Recipe, version: &Version, when: &Spec) -> bool {
    when.dependencies.is_empty()
        && when.versions.contains(version)
        && when.variants.iter().all(|wanted| {
            let mut definitions = recipe.variant_definitions(&wanted.name).iter();
            let definition = definitions.rfind(|it| it.when.versions.contains(version));
            let mut values = wanted.value.values().iter();
            definition.is_some_and(|it| values.all(|value| it.default.contains(value)))
        })
}
