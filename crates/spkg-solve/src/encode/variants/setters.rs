//! Who may set a variant: the package's own rules, a propagation, or another package.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spkg_recipe::{Conflict, FALSE, Recipe, TRUE, ValueCondition, VariantDefinition, VariantKind};
use spkg_spec::{Name, Spec, Variant as Setting};

use crate::encode::terms::{
    NONE, Needed, NodeId, PackageId, Pending, VariantId, VirtualId, by_name,
};
use crate::encode::{Encoder, Stop};

/// Chains of variants that exist only when another is set are followed this far.
pub(crate) const LONGEST_CHAIN: usize = 4;

/// Where a spec stands that is imposed on a node, or on its dependencies.
#[derive(Clone, Copy)]
pub(crate) enum Holder<'a> {
    Directive(Pending),
    /// The condition of this variant's value.
    Value(&'a str, &'a str),
    /// What is asked of whichever package provides this virtual.
    Provider(VirtualId),
}

impl Holder<'_> {
    /// Whether the spec's own variants are those of the holder's package.
    pub(crate) fn is_own(self) -> bool {
        !matches!(self, Self::Directive(Pending::Dependency(_)))
    }
}

type HeldSpecs<'a> = Rc<[(Holder<'a>, &'a Spec)]>;

#[derive(Default)]
pub(crate) struct Setters<'a> {
    held: FxHashMap<PackageId, HeldSpecs<'a>>,
    /// The `^` and `%` with variants in the configuration, which no index lists.
    configured: Option<Vec<&'a Spec>>,
    /// A `^` or `%` of a requirement that is being imposed, and the node whose requirement that is.
    pub(crate) required: Option<(&'a Spec, NodeId)>,
}

/// Whether setting the variant `name` also gives `variant` a value, since it exists only then.
fn needs(recipe: &Recipe, name: &str, wanted: (&str, Option<&str>), depth: usize) -> bool {
    let definitions = recipe.variant_definitions(name).iter();
    let mut conditions = definitions.flat_map(|it| it.when.variants.iter());
    depth < LONGEST_CHAIN
        && conditions.any(|it| gives(it, wanted) || needs(recipe, &it.name, wanted, depth + 1))
}

fn gives(setting: &Setting, (variant, value): (&str, Option<&str>)) -> bool {
    setting.name == variant && value.is_none_or(|value| setting.value.contains(value))
}

/// Whether `setting` gives a variant of the recipe a value, itself or through one that needs it.
pub(crate) fn sets(recipe: &Recipe, setting: &Setting, wanted: (&str, Option<&str>)) -> bool {
    gives(setting, wanted) || needs(recipe, &setting.name, wanted, 0)
}

/// The variants that exist only where `variant` has `value`, or with none, some particular value.
pub(crate) fn variants_that_need<'r>(
    recipe: &'r Recipe,
    variant: &str,
    value: Option<&str>,
) -> impl Iterator<Item = &'r str> {
    let is_conditional =
        |it: &&[VariantDefinition]| it.iter().any(|it| !it.when.variants.is_empty());
    // This is asked for each of the many values of a GPU target, which no condition names.
    let is_named = |it: &VariantDefinition| it.when.variants.iter().any(|it| it.name == variant);
    let all = match recipe.variants.iter().any(is_named) {
        true => &recipe.variants[..],
        false => &[],
    };
    by_name(all)
        .filter(is_conditional)
        .map(|definitions| definitions[0].name.as_str())
        .filter(move |name| needs(recipe, name, (variant, value), 0))
}

/// The variant and the value, if `spec` says no more than that a package has one value.
fn only_value(spec: &Spec) -> Option<(&str, &str)> {
    let setting = spec
        .variants
        .iter()
        .next()
        .filter(|_| spec.variants.len() == 1)?;
    let [value] = setting.value.values() else {
        return None;
    };
    let is_bare = spec.name.is_none()
        && spec.versions.is_any()
        && spec.dependencies.is_empty()
        && Spec {
            variants: Default::default(),
            ..spec.clone()
        }
        .is_unconstrained();
    let is_plain = setting.value.as_bool().is_some() || !setting.value.is_exact();
    (is_bare && is_plain).then_some((&setting.name, value))
}

fn has_variants(spec: &Spec) -> bool {
    !spec.variants.is_empty() || spec.dependencies.iter().any(|it| has_variants(&it.spec))
}

impl<'a> Encoder<'a> {
    /// The specs with variants that may be imposed on a node of the package, by itself or by the
    /// configuration. Dependency directives are among them only if they have a `^` or `%`.
    pub(crate) fn held_specs(&mut self, id: PackageId) -> HeldSpecs<'a> {
        if let Some(known) = self.variants.setters.held.get(&id) {
            return known.clone();
        }
        let recipe = self.graph.packages[id.0].recipe;
        let mut held = Vec::new();
        for (index, rule) in self.package_rules(id).iter().enumerate() {
            let holder = Holder::Directive(Pending::Rule(index));
            held.extend(rule.members.iter().map(|member| (holder, member)));
        }
        for definition in &recipe.variants {
            for value in &definition.values {
                if let ValueCondition::When(when) = &value.condition {
                    held.push((Holder::Value(&definition.name, &value.value), &**when));
                }
            }
        }
        for (index, dependency) in recipe.dependencies.iter().enumerate() {
            if !dependency.spec.dependencies.is_empty() {
                let holder = Holder::Directive(Pending::Dependency(index));
                held.push((holder, &dependency.spec));
            }
        }
        let mut provided: Vec<_> =
            (recipe.provided.iter().map(|it| it.spec.name_or_empty())).collect();
        provided.sort_unstable();
        provided.dedup();
        for name in provided {
            let members = self.virtual_rules(name).iter().flat_map(|it| &it.members);
            let asked = self.specs.iter().flat_map(Spec::nodes);
            let specs = members.chain(asked.filter(|it| it.name_or_empty() == name));
            for spec in specs.filter(|it| has_variants(it)) {
                held.extend((self.virtual_named(name)).map(|id| (Holder::Provider(id), spec)));
            }
        }
        held.retain(|(_, spec)| has_variants(spec));
        self.variants
            .setters
            .held
            .entry(id)
            .or_insert(held.into())
            .clone()
    }

    pub(crate) fn state_holder(&mut self, node: NodeId, holder: Holder<'a>) {
        match holder {
            Holder::Directive(directive) => self.state_now(node, directive),
            Holder::Value(name, _) => drop(self.variant(node, name, &[])),
            Holder::Provider(id) => self.state_provider(id, self.name_of(node)),
        }
    }

    /// What may give the package's own variant a value, or with none, any value.
    pub(crate) fn own_holders(
        &mut self,
        id: PackageId,
        wanted: (&str, Option<&str>),
    ) -> Vec<Holder<'a>> {
        let recipe = self.graph.packages[id.0].recipe;
        let held = self.held_specs(id);
        let own = held.iter().filter(|(holder, spec)| {
            holder.is_own() && spec.variants.iter().any(|it| sets(recipe, it, wanted))
        });
        own.map(|&(holder, _)| holder).collect()
    }

    /// Whether a node may have the value by default, by request or by propagation. With no value,
    /// whether the variant may be set in those ways.
    pub(crate) fn is_given(
        &self,
        id: PackageId,
        definitions: &'a [VariantDefinition],
        value: Option<&str>,
    ) -> bool {
        let package = &self.graph.packages[id.0];
        let is_default = |definition| {
            let mut defaults = self.defaults(package.name(), definition).iter();
            defaults.any(|it| value == Some(it))
        };
        let is_requested = |&node: &NodeId| {
            let stated = self.stated_variant(node, definitions);
            stated.is_some_and(|id| self.variants.stated[id.0].is_requested(value))
        };
        let wanted = (definitions[0].name.as_str(), value);
        definitions.iter().any(is_default)
            || package.copies.iter().any(is_requested)
            || self
                .propagations_to(package.recipe, wanted)
                .next()
                .is_some()
    }

    /// Whether the variant is sticky, and cannot have `value` beside its defaults.
    pub(crate) fn moves_sticky_default(
        &self,
        id: PackageId,
        definitions: &'a [VariantDefinition],
        value: &str,
    ) -> bool {
        definitions.iter().all(|definition| {
            let set_of = |value: &str| definition.values.iter().find(|it| it.value == value)?.set;
            let excludes = |default: &Name| {
                definition.kind != VariantKind::Multi
                    || default == NONE
                    || set_of(default) != set_of(value)
            };
            let mut defaults = self
                .defaults(self.graph.packages[id.0].name(), definition)
                .iter();
            definition.sticky && defaults.any(excludes)
        })
    }

    /// The sticky variants that something must set before a switch can have `value`, since a
    /// conflict rules out their default then. Most recipes tie `amdgpu_target` to `+rocm` so.
    pub(crate) fn sticky_variants_moved_by(
        &self,
        id: PackageId,
        variant: &str,
        value: &str,
    ) -> Vec<&'a str> {
        let recipe = self.graph.packages[id.0].recipe;
        // For a root, a refusal has to say this.
        if ![TRUE, FALSE].contains(&value) || !self.requests_for(Some(id)).is_empty() {
            return Vec::new();
        }
        let is_the_value = |spec: &Spec| {
            spec.variants
                .iter()
                .next()
                .is_some_and(|it| it.name == variant)
                && only_value(spec) == Some((variant, value))
        };
        let moved = |conflict: &'a Conflict| {
            let (name, lost) = match (&conflict.when, &conflict.spec) {
                (given, other) | (other, given) if is_the_value(given) => only_value(other)?,
                _ => return None,
            };
            let definitions = recipe.variant_definitions(name);
            let is_default = |it: &'a VariantDefinition| {
                it.sticky
                    && (it.when.is_unconstrained() || is_the_value(&it.when))
                    && self.defaults(&recipe.name, it).iter().any(|it| it == lost)
            };
            let is_stuck = !definitions.is_empty() && definitions.iter().all(is_default);
            (is_stuck && !self.is_given(id, definitions, None)).then_some(name)
        };
        recipe.conflicts.iter().filter_map(moved).collect()
    }

    /// Whether the node is the only root of every graph, so that no package depends on it.
    pub(crate) fn is_lone_root(&self, node: NodeId) -> bool {
        let package = self.graph.nodes[node.0].package;
        let mut roots = self.graph.requests.iter().map(|request| request.root);
        self.graph.packages[package.0].max_copies == 1
            && roots.all(|root| root == Some(Needed::Package(package)))
    }

    /// The packages whose recipes may give the variant a value, or with none, any value.
    pub(crate) fn indexed_setters(&mut self, id: VariantId, value: Option<usize>) -> Vec<Name> {
        let (recipe, (variant, value)) = self.variant_and_value(id, value);
        let chained = variants_that_need(recipe, variant, value).map(|it| (it, None));
        let mut names = Vec::new();
        for (variant, value) in std::iter::once((variant, value)).chain(chained) {
            match self.problem.recipes.setters(&recipe.name, variant, value) {
                Ok(more) => names.extend(more),
                Err(error) => self.fail(Stop::Catalog(error)),
            }
        }
        names
    }

    /// Whether the configuration may have another package give the variant a value.
    pub(crate) fn has_configured_setter(&mut self, id: VariantId, value: Option<usize>) -> bool {
        let (recipe, wanted) = self.variant_and_value(id, value);
        let (problem, requests) = (self.problem, self.specs);
        let configured = self.variants.setters.configured.get_or_insert_with(|| {
            let entries = problem.packages.by_name.values();
            let rules = entries.chain([&problem.packages.all]);
            let rules = rules.flat_map(|it| it.require.iter().chain(&it.prefer));
            let specs = (rules.flat_map(|it| &it.specs))
                .chain(problem.preferences.iter().map(|(_, spec)| spec))
                .chain(problem.develop.iter().chain(problem.pins).chain(requests))
                .chain(self.graph.runtimes.dependencies.iter().map(|it| &*it.spec));
            let nodes = specs.filter(|it| has_variants(it)).flat_map(Spec::nodes);
            nodes.filter(|it| !it.variants.is_empty()).collect()
        });
        configured.iter().any(|spec| {
            spec.name_or_empty() == recipe.name
                && spec.variants.iter().any(|it| sets(recipe, it, wanted))
        })
    }

    pub(crate) fn variant_and_value(
        &self,
        id: VariantId,
        value: Option<usize>,
    ) -> (&'a Recipe, (&'a str, Option<&'a str>)) {
        let variant = &self.variants.stated[id.0];
        let value = value.map(|at| variant.values[at].as_str());
        let recipe = self.package_of(variant.node).recipe;
        (recipe, (&variant.definitions[0].name, value))
    }

    /// States the directives of the package that propagate a variant.
    pub(crate) fn state_propagations(&mut self, id: PackageId) {
        let propagates = |spec: &Spec| {
            let mut settings = spec.nodes().flat_map(|it| it.variants.iter());
            settings.any(|it| it.propagate)
        };
        let dependencies = self.graph.packages[id.0]
            .recipe
            .dependencies
            .iter()
            .enumerate();
        let dependencies = dependencies
            .map(|(index, it)| (Holder::Directive(Pending::Dependency(index)), &*it.spec));
        let held = self.held_specs(id);
        for (holder, spec) in dependencies.chain(held.iter().copied()) {
            if propagates(spec) {
                for node in self.copies(id) {
                    self.state_holder(node, holder);
                }
            }
        }
    }
}
