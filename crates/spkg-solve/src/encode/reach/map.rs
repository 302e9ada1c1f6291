//! The steps that lead from each package and virtual, read when a search first gets there.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{DepTypes, Name, Spec};

use crate::encode::Encoder;
use crate::encode::terms::{
    Language, NodeId, PackageId, Pending, VariantId, VirtualId, binds, group_value, is_automatic,
    is_broad, is_narrower,
};
use crate::encode::variants::setters::{Holder, LONGEST_CHAIN, variants_that_need};
use crate::sat::Values;

/// A package or a virtual, which need not have been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NameId(pub(super) usize);

/// A virtual, or one copy of a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) name: NameId,
    pub(super) copy: usize,
}

/// A value of a package's variant, or [`ANY_VALUE`] of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SettingId(pub(super) usize);

pub(super) const ANY_VALUE: &str = "";

type Settings = SmallVec<[SettingId; 2]>;

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Package(PackageId),
    Virtual(VirtualId),
    /// It has no recipe that loads.
    Nothing,
}

struct Entry<'a> {
    name: &'a str,
    subject: Option<Subject>,
    steps: Option<Rc<[Step<'a>]>>,
}

pub(super) struct Setting<'a> {
    pub(super) package: NameId,
    pub(super) variant: &'a str,
    pub(super) value: &'a str,
    /// The settings that give this one for free, itself among them. Filled when it is asked for.
    pub(super) sources: Settings,
    /// The steps of the package that it helps to take, by their index.
    pub(super) needed_by: Vec<usize>,
    /// What must be set or paid for before a node can have it. Filled when it is asked for.
    takes: Option<Settings>,
}

/// One way from a package or virtual to another.
pub(super) struct Step<'a> {
    pub(super) to: NameId,
    pub(super) types: DepTypes,
    pub(super) kind: StepKind<'a>,
    /// The values, other than free ones, that the package must have to take the step.
    pub(super) needs: Settings,
    /// What the step sets on the package that it leads to.
    pub(super) sets: Settings,
}

pub(super) enum StepKind<'a> {
    Directive(Directive<'a>),
    /// An edge of the concrete specs with these values.
    Reused {
        values: Values,
        virtuals: &'a [Name],
    },
    Provider {
        is_first_choice: bool,
        may_cost_nothing: bool,
    },
    /// A `^` or `%` inside a directive. It sets variants of a package, but does not bring that in.
    Aside(Holder<'a>),
    /// A requirement, or the condition of a value, that sets variants of the package itself.
    Own,
}

pub(super) struct Directive<'a> {
    /// An index into [`Encoder::dependencies`].
    pub(super) index: usize,
    pub(super) dependency: &'a Dependency,
    /// Set if the step leads to a compiler for this language.
    pub(super) language: Option<Language>,
    /// The versions of the package at which it may apply.
    pub(super) applies_to: OnceCell<Values>,
    /// The values of the dependency that it may accept.
    pub(super) accepts: OnceCell<Values>,
}

#[derive(Default)]
pub(super) struct Map<'a> {
    names: FxHashMap<&'a str, NameId>,
    entries: Vec<Entry<'a>>,
    setting_ids: FxHashMap<(NameId, &'a str, &'a str), SettingId>,
    pub(super) settings: Vec<Setting<'a>>,
}

impl<'a> Map<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn name(&self, id: NameId) -> &'a str {
        self.entries[id.0].name
    }

    pub(super) fn id_of(&mut self, name: &'a str) -> NameId {
        *self.names.entry(name).or_insert_with(|| {
            self.entries.push(Entry {
                name,
                subject: None,
                steps: None,
            });
            NameId(self.entries.len() - 1)
        })
    }

    fn setting(&mut self, package: NameId, variant: &'a str, value: &'a str) -> SettingId {
        let key = (package, variant, value);
        *self.setting_ids.entry(key).or_insert_with(|| {
            self.settings.push(Setting {
                package,
                variant,
                value,
                sources: Settings::new(),
                needed_by: Vec::new(),
                takes: None,
            });
            SettingId(self.settings.len() - 1)
        })
    }

    /// A step that sets the variants of `spec`, and needs none.
    fn step(
        &mut self,
        (to, spec): (&'a str, &'a Spec),
        types: DepTypes,
        kind: StepKind<'a>,
    ) -> Step<'a> {
        let to = self.id_of(to);
        let mut sets = Settings::new();
        for variant in spec.variants.iter() {
            let values = variant.value.values().iter().map(Name::as_str);
            for value in values.chain([ANY_VALUE]) {
                sets.push(self.setting(to, &variant.name, value));
            }
        }
        Step {
            sets,
            ..Step::plain(to, types, kind)
        }
    }

    /// The setting for a step that needs `value`, or with none, that the variant be set.
    fn needed(
        &mut self,
        recipe: &'a Recipe,
        variant: &'a str,
        value: Option<&'a str>,
    ) -> SettingId {
        let sources = self.sources(recipe, variant, value);
        let own = sources[0];
        self.settings[own.0].sources = sources;
        own
    }

    /// The settings of which any gives the variant `value`, or with none, some value.
    fn sources(
        &mut self,
        recipe: &'a Recipe,
        variant: &'a str,
        value: Option<&'a str>,
    ) -> Settings {
        let package = self.id_of(&recipe.name);
        let mut sources = Settings::new();
        sources.push(self.setting(package, variant, value.unwrap_or(ANY_VALUE)));
        for other in variants_that_need(recipe, variant, value) {
            sources.push(self.setting(package, other, ANY_VALUE));
        }
        sources
    }
}

impl<'a> Step<'a> {
    fn plain(to: NameId, types: DepTypes, kind: StepKind<'a>) -> Self {
        Self {
            to,
            types,
            kind,
            needs: Settings::new(),
            sets: Settings::new(),
        }
    }

    /// Whether the step only sets variants, and brings nothing in.
    pub(super) fn is_aside(&self) -> bool {
        matches!(self.kind, StepKind::Own | StepKind::Aside(_))
    }

    pub(super) fn language(&self) -> Option<Language> {
        match &self.kind {
            StepKind::Directive(directive) => directive.language,
            _ => None,
        }
    }

    /// Whether the step is an edge of a concrete spec for this virtual.
    pub(super) fn provides(&self, name: &str) -> bool {
        matches!(&self.kind, StepKind::Reused { virtuals, .. } if virtuals.iter().any(|it| it == name))
    }
}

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
    pub(super) fn subject(&mut self, id: NameId) -> Subject {
        let Entry { name, subject, .. } = self.reach.map.entries[id.0];
        if let Some(known) = subject {
            return known;
        }
        // A recipe that does not load leads nowhere. It is reported if a graph needs it.
        let subject = match self.virtual_named(name) {
            Some(id) => Subject::Virtual(id),
            None if self.problem.recipes.recipe(name, None).is_err() => Subject::Nothing,
            None => self
                .package(name)
                .map_or(Subject::Nothing, Subject::Package),
        };
        *self.reach.map.entries[id.0].subject.insert(subject)
    }

    pub(super) fn place_of(&mut self, node: NodeId) -> Place {
        let name = self.name_of(node);
        Place {
            name: self.reach.map.id_of(name),
            copy: self.graph.nodes[node.0].copy,
        }
    }

    pub(super) fn sources_of_value(&mut self, id: VariantId, value: Option<usize>) -> Settings {
        let variant = &self.variants.stated[id.0];
        let (name, recipe) = (
            &variant.definitions[0].name,
            self.package_of(variant.node).recipe,
        );
        let value = value.map(|at| variant.values[at].as_str());
        self.reach.map.sources(recipe, name, value)
    }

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

    /// The virtuals, and packages with one copy, that `top` depends on whatever is chosen, directly
    /// or not. No way to `top` leads through them, since that would close a cycle.
    pub(super) fn always_below(&mut self, top: NameId) -> FxHashSet<NameId> {
        let (mut below, mut pending) = (FxHashSet::default(), vec![top]);
        let mut seen = FxHashSet::from_iter([top]);
        while let Some(name) = pending.pop() {
            let subject = self.subject(name);
            let Subject::Package(id) = subject else {
                below.extend(Some(name).filter(|&it| it != top));
                continue;
            };
            let package = &self.graph.packages[id.0];
            if name != top && package.max_copies == 1 {
                below.insert(name);
            }
            if package.concretes.is_empty() {
                let steps = self.steps_from(name);
                let certain = steps.iter().filter(|it| self.is_certain(id, it));
                pending.extend(certain.map(|step| step.to).filter(|&it| seen.insert(it)));
            }
        }
        below
    }

    /// Whether every build of the package takes the step.
    fn is_certain(&self, id: PackageId, step: &Step<'a>) -> bool {
        let StepKind::Directive(Directive {
            dependency,
            language: None,
            ..
        }) = step.kind
        else {
            return false;
        };
        let (package, when) = (&self.graph.packages[id.0], &dependency.when);
        // Before the first solution, a refusal would have to give the reasons for any more.
        let (&[node], 1, true) = (
            &package.copies[..],
            package.max_copies,
            self.cost.progress.has_solution(),
        ) else {
            return when.is_unconstrained();
        };
        let links = self.graph.nodes[node.0].links.iter();
        let mut links =
            links.filter(|it| it.directive.is_some_and(|it| std::ptr::eq(it, dependency)));
        when.is_unconstrained()
            || links.any(|link| {
                link.guard
                    .iter()
                    .all(|it| self.formula.settled(it).is_true())
            })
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
