//! Makes the steps of a package or virtual, when a search first gets there.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{DepTypes, Name, Spec};

use super::map::{ANY_VALUE, Directive, NameId, Setting, Settings, Step, StepKind, Subject};
use crate::encode::Encoder;
use crate::encode::terms::{
    Language, PackageId, Pending, VirtualId, binds, group_value, is_automatic, is_broad,
    is_narrower,
};
use crate::encode::variants::setters::{Holder, LONGEST_CHAIN};

/// The directives of a recipe whose condition is no more than a few switches, by what they name.
struct BroadDependencies<'a>(FxHashMap<&'a str, SmallVec<[&'a Dependency; 1]>>);

impl<'a> BroadDependencies<'a> {
    fn of(recipe: &'a Recipe) -> Self {
        let mut by_name = FxHashMap::<_, SmallVec<_>>::default();
        for it in recipe.dependencies.iter().filter(|it| is_broad(&it.when)) {
            by_name.entry(it.spec.name_or_empty()).or_default().push(it);
        }
        Self(by_name)
    }

    /// Whether one of them makes the same edge wherever `dependency` applies, and elsewhere too.
    fn cover(&self, dependency: &Dependency) -> bool {
        let mut rivals = self
            .0
            .get(dependency.spec.name_or_empty())
            .into_iter()
            .flatten();
        rivals.any(|it| {
            it.types.contains(dependency.types) && is_narrower(&dependency.when, &it.when)
        })
    }
}

impl<'a> Encoder<'a> {
    pub(super) fn steps_from(&mut self, id: NameId) -> Rc<[Step<'a>]> {
        if let Some(known) = &self.reach.map.entries[id.0].steps {
            return known.clone();
        }
        let steps = match self.subject(id) {
            Subject::Package(package) => {
                let mut steps = self.directive_steps(package);
                self.add_held_steps(package, &mut steps);
                self.add_reused_steps(package, &mut steps);
                steps
            }
            Subject::Virtual(id) => self.provider_steps(id),
            Subject::Nothing => Vec::new(),
        };
        let settings = &mut self.reach.map.settings;
        for (index, step) in steps.iter().enumerate() {
            for need in &step.needs {
                for source in settings[need.0].sources.clone() {
                    settings[source.0].needed_by.push(index);
                }
            }
        }
        let known = &mut self.reach.map.entries[id.0].steps;
        known.insert(steps.into()).clone()
    }

    fn directive_steps(&mut self, package: PackageId) -> Vec<Step<'a>> {
        let recipe = self.graph.packages[package.0].recipe;
        let is_tested = self.problem.tests.include(&recipe.name);
        let dependencies = recipe
            .dependencies
            .iter()
            .chain(self.graph.runtimes.dependencies);
        let mut compilers: Vec<&'a str> = Vec::new();
        for (_, entry) in self.graph.compilers.entries() {
            let name = self.graph.packages[entry.package.0].name();
            compilers.extend(Some(name).filter(|it| !compilers.contains(it)));
        }
        let mut steps = Vec::with_capacity(dependencies.size_hint().0);
        let broad = BroadDependencies::of(recipe);
        for (index, dependency) in dependencies.enumerate() {
            let types = match is_tested {
                true => dependency.types,
                false => dependency.types - DepTypes::TEST,
            };
            // Such a directive is no way of its own, and matters only for what it sets.
            let is_covered = broad.cover(dependency);
            let mut needs = Settings::new();
            if types.is_empty()
                || (is_covered && dependency.spec.variants.is_empty())
                || !self.add_needs(package, &dependency.when, 0, &mut needs)
            {
                continue;
            }
            let types = if is_covered { DepTypes::empty() } else { types };
            let language = Language::named(dependency.spec.name_or_empty());
            let kind = || {
                StepKind::Directive(Directive {
                    index,
                    dependency,
                    language,
                    applies_to: OnceCell::new(),
                    accepts: OnceCell::new(),
                })
            };
            let map = &mut self.reach.map;
            if language.is_none() {
                let step = map.step(
                    (dependency.spec.name_or_empty(), &dependency.spec),
                    types,
                    kind(),
                );
                steps.push(Step { needs, ..step });
                continue;
            }
            steps.extend(compilers.iter().map(|name| Step {
                needs: needs.clone(),
                ..Step::plain(map.id_of(name), types, kind())
            }));
        }
        steps
    }

    fn add_held_steps(&mut self, package: PackageId, steps: &mut Vec<Step<'a>>) {
        let (name, types) = (self.graph.packages[package.0].name(), DepTypes::empty());
        let mut stays_needed = FxHashMap::default();
        for &(holder, spec) in self.held_specs(package).iter() {
            let mut needs = Settings::new();
            let may_apply = match holder {
                Holder::Directive(Pending::Rule(index)) => {
                    let when = &self.package_rules(package)[index].when;
                    self.add_needs(package, when, 0, &mut needs)
                }
                Holder::Value(variant, value) => {
                    self.add_need(package, variant, value, &mut needs);
                    true
                }
                _ => true,
            };
            if !may_apply {
                continue;
            }
            // A requirement may set the very value that it waits for, and so excuse itself.
            needs.retain(|need| {
                let Setting { variant, value, .. } = self.reach.map.settings[need.0];
                let wanted = (variant, Some(value).filter(|&it| it != ANY_VALUE));
                let is_empty = || self.own_holders(package, wanted).is_empty();
                *stays_needed.entry(*need).or_insert_with(is_empty)
            });
            let map = &mut self.reach.map;
            if !spec.variants.is_empty() && holder.is_own() {
                let step = map.step((name, spec), types, StepKind::Own);
                steps.push(Step {
                    needs: needs.clone(),
                    ..step
                });
            }
            for other in spec.nodes().skip(1).filter(|it| !it.variants.is_empty()) {
                let kind = StepKind::Aside(holder);
                let step = map.step((other.name_or_empty(), other), types, kind);
                steps.push(Step {
                    needs: needs.clone(),
                    ..step
                });
            }
        }
    }

    /// Adds the values that `when` needs and that are not free. Returns false if it cannot hold.
    fn add_needs(
        &mut self,
        package: PackageId,
        when: &'a Spec,
        depth: usize,
        needs: &mut Settings,
    ) -> bool {
        let recipe = self.graph.packages[package.0].recipe;
        if when.name.as_ref().is_some_and(|name| *name != recipe.name) {
            return true;
        }
        for variant in when.variants.iter() {
            let (name, values) = (variant.name.as_str(), variant.value.values());
            let definitions = recipe.variant_definitions(name);
            if values.is_empty() || is_automatic(name) {
                continue;
            } else if definitions.is_empty() {
                return false;
            }
            for value in values {
                self.add_need(package, name, value, needs);
            }
            if let [only] = definitions
                && depth < LONGEST_CHAIN
                && !self.add_needs(package, &only.when, depth + 1, needs)
            {
                return false;
            }
        }
        true
    }

    fn add_need(&mut self, id: PackageId, variant: &'a str, value: &'a str, needs: &mut Settings) {
        let recipe = self.graph.packages[id.0].recipe;
        let name = self.reach.map.id_of(&recipe.name);
        let setting = self.reach.map.setting(name, variant, value);
        if self.reach.map.settings[setting.0].takes.is_none() {
            let definitions = recipe.variant_definitions(variant);
            let mut takes = Settings::new();
            if !self.is_given(id, definitions, Some(value)) {
                // Paying does not move a sticky variant, so something must have set it first.
                if self.moves_sticky_default(id, definitions, value)
                    && !self.is_given(id, definitions, None)
                {
                    takes.push(self.reach.map.needed(recipe, variant, None));
                }
                for sticky in self.sticky_variants_moved_by(id, variant, value) {
                    takes.push(self.reach.map.needed(recipe, sticky, None));
                }
                takes.push(self.reach.map.needed(recipe, variant, Some(value)));
            }
            self.reach.map.settings[setting.0].takes = Some(takes);
        }
        needs.extend(
            (self.reach.map.settings[setting.0].takes.iter())
                .flatten()
                .copied(),
        );
    }

    fn add_reused_steps(&mut self, package: PackageId, steps: &mut Vec<Step<'a>>) {
        let mut edges = Vec::new();
        for (value, spec) in self.graph.packages[package.0].reusable() {
            for edge in spec.node().dependencies.iter().filter(|edge| binds(edge)) {
                let types = edge.deptypes - DepTypes::BUILD;
                group_value(
                    &mut edges,
                    (&edge.spec.name, types, &edge.virtuals[..]),
                    value,
                );
            }
        }
        for ((name, types, virtuals), values) in edges {
            let values = values.into_iter().collect();
            let to = self.reach.map.id_of(name);
            steps.push(Step::plain(
                to,
                types,
                StepKind::Reused { values, virtuals },
            ));
        }
    }

    fn provider_steps(&mut self, id: VirtualId) -> Vec<Step<'a>> {
        let (name, providers) = (
            self.graph.virtuals[id.0].name,
            self.graph.virtuals[id.0].providers,
        );
        let weights = self.provider_weights(name, self.virtual_rules(name), providers);
        let least = weights.iter().copied().min();
        let step = |(provider, weight): (&'a Name, u32)| {
            let kind = StepKind::Provider {
                is_first_choice: Some(weight) == least,
                may_cost_nothing: weight == 0 || self.may_count_as_reused(provider),
            };
            Step::plain(self.reach.map.id_of(provider), DepTypes::ALL, kind)
        };
        providers.iter().zip(weights).map(step).collect()
    }
}
