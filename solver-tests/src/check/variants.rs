//! Which variants a node has, and which values they may take.

use std::collections::BTreeSet;

use spkg_recipe::{Recipe, Validator, ValueCondition, VariantDefinition, VariantKind};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Spec, Variant};

use super::Faults;
use super::graph::Graph;

/// Variants that need no declaration.
const AUTOMATIC: [&str; 3] = ["commit", "dev_path", "patches"];

impl<'a> Graph<'a> {
    /// The last definition of a variant whose condition holds.
    pub(super) fn definition(
        &self,
        node: &'a ConcreteSpec,
        name: &str,
    ) -> Option<&VariantDefinition> {
        let mut definitions = self.recipe(node)?.variant_definitions(name).iter();
        definitions.rfind(|definition| self.may_hold(node, &definition.when))
    }

    pub(super) fn check_variants(
        &self,
        node: &'a ConcreteSpec,
        recipe: &Recipe,
        faults: &mut Faults,
    ) {
        for definition in recipe
            .variants
            .iter()
            .filter(|definition| self.holds(node, &definition.when))
        {
            let name = &definition.name;
            // A spec file has one key for a variant and the flags of its name, and keeps the flags.
            let is_recorded = spkg_spec::FlagKind::from_name(name).is_none();
            faults.unless(
                !is_recorded || node.variants.get(name).is_some(),
                node,
                || format!("lacks the variant {name}"),
            );
        }
        for variant in node
            .variants
            .iter()
            .filter(|variant| !AUTOMATIC.contains(&variant.name.as_str()))
        {
            let is_allowed = self
                .definition(node, &variant.name)
                .is_some_and(|definition| self.allows(node, definition, variant.value.values()));
            faults.unless(is_allowed, node, || format!("cannot have {variant}"));
        }
    }

    fn allows(
        &self,
        node: &'a ConcreteSpec,
        definition: &VariantDefinition,
        values: &[Name],
    ) -> bool {
        let listed = |value: &Name| {
            definition
                .values
                .iter()
                .find(|allowed| allowed.value == *value)
        };
        let is_possible = |value: &Name| match listed(value).map(|allowed| &allowed.condition) {
            Some(ValueCondition::Always) => true,
            Some(ValueCondition::When(condition)) => self.may_hold(node, condition),
            Some(ValueCondition::Never) => false,
            None => definition.validator != Validator::Listed || definition.default.contains(value),
        };
        let sets: BTreeSet<u16> = values
            .iter()
            .filter_map(|value| listed(value)?.set)
            .collect();
        let may_be_several = definition.kind == VariantKind::Multi
            && sets.len() <= 1
            && !values.iter().any(|value| value == "none");
        values.iter().all(is_possible)
            && (values.len() == 1 || (values.len() > 1 && may_be_several))
    }

    pub(super) fn check_sticky_variants(&self, node: &'a ConcreteSpec, faults: &mut Faults) {
        for variant in node.variants.iter().filter(|_| self.is_built(node)) {
            let Some(definition) = self
                .definition(node, &variant.name)
                .filter(|definition| definition.sticky)
            else {
                continue;
            };
            let is_default = self
                .defaults(node, definition)
                .iter()
                .all(|value| variant.value.contains(value));
            let is_set = || {
                self.set_values(node)
                    .iter()
                    .any(|(name, _)| *name == variant.name)
            };
            faults.unless(is_default || is_set(), node, || {
                format!("has the sticky {variant}, which nothing asked for")
            });
        }
    }

    /// The request's values, or else the configuration's, or else the recipe's.
    pub(super) fn defaults(
        &self,
        node: &ConcreteSpec,
        definition: &VariantDefinition,
    ) -> Vec<Name> {
        let values_in = |spec: &Spec| {
            spec.variants
                .value(&definition.name)
                .map_or_else(Vec::new, |value| value.values().to_vec())
        };
        let requests = self.answers.iter().flat_map(|(request, _)| request.nodes());
        let requested: Vec<Name> = requests
            .filter(|spec| spec.name_or_empty() == node.name)
            .flat_map(values_in)
            .collect();
        let mut preferred = self
            .rules
            .packages
            .variants(&node.name)
            .map_or_else(Vec::new, |spec| values_in(&spec.value));
        let is_listed = |value: &Name| {
            definition
                .values
                .iter()
                .any(|allowed| allowed.value == *value)
        };
        if definition.validator == Validator::Listed && !preferred.iter().all(is_listed) {
            preferred.clear();
        }
        [requested, preferred]
            .into_iter()
            .find(|values| !values.is_empty())
            .unwrap_or_else(|| definition.default.clone())
    }

    /// The variant values that something has asked of `node`, as pairs of name and value.
    pub(super) fn set_values(&self, node: &'a ConcreteSpec) -> BTreeSet<(Name, Name)> {
        let pairs = |spec: &Spec| -> Vec<(Name, Name)> {
            let pairs = spec.variants.iter().flat_map(|variant| {
                variant
                    .value
                    .values()
                    .iter()
                    .map(|value| (variant.name.clone(), value.clone()))
            });
            pairs
                .filter(|(name, value)| {
                    node.variants
                        .value(name)
                        .is_some_and(|own| own.contains(value))
                })
                .collect()
        };
        let mut set: BTreeSet<(Name, Name)> =
            self.imposed_on(node).iter().flat_map(pairs).collect();
        // Asking for a conditional variant asks for the variants in its condition too.
        loop {
            let definitions = set
                .iter()
                .filter(|_| self.is_built(node))
                .filter_map(|(name, _)| self.definition(node, name));
            let implied: Vec<_> = definitions
                .flat_map(|definition| pairs(&definition.when))
                .collect();
            let before = set.len();
            set.extend(implied);
            if set.len() == before {
                return set;
            }
        }
    }

    /// The parts of requests, dependents' directives, requirements and conditional values that
    /// are imposed on `node`.
    fn imposed_on(&self, node: &'a ConcreteSpec) -> Vec<Spec> {
        let mut imposed = Vec::new();
        let mut impose = |owner: &ConcreteSpec, spec: &Spec| {
            let is_about = |part: &&Spec| {
                part.name
                    .as_ref()
                    .map_or(owner == node, |name| *name == node.name)
            };
            imposed.extend(
                spec.nodes()
                    .filter(is_about)
                    .map(Spec::without_dependencies),
            );
        };
        self.answers
            .iter()
            .for_each(|(request, root)| impose(root, request));
        for &other in &self.nodes {
            self.met_requirements(other)
                .iter()
                .for_each(|spec| impose(other, spec));
            for directive in self
                .recipe(other)
                .into_iter()
                .flat_map(|recipe| &recipe.dependencies)
            {
                if self.is_built(other)
                    && directive.types != DepTypes::TEST
                    && self.visible_from(other).contains(node)
                    && self.may_hold(other, &directive.when)
                {
                    impose(other, &directive.spec);
                }
            }
        }
        for definition in self
            .recipe(node)
            .into_iter()
            .flat_map(|recipe| &recipe.variants)
        {
            for allowed in &definition.values {
                let is_chosen = node
                    .variants
                    .value(&definition.name)
                    .is_some_and(|own| own.contains(&allowed.value));
                if let (ValueCondition::When(condition), true) = (&allowed.condition, is_chosen) {
                    impose(node, condition);
                }
            }
        }
        imposed
    }

    /// Each variant that a request propagates, with each built node that it reaches.
    pub(super) fn propagated(&self) -> Vec<(&'a Variant, &'a ConcreteSpec)> {
        let mut reached = Vec::new();
        for (request, root) in self.answers {
            for (index, part) in request.nodes().enumerate() {
                let sources = self.nodes.iter().copied().filter(|node| {
                    if index == 0 {
                        node == root
                    } else {
                        node.name == part.name_or_empty()
                    }
                });
                let below = self.closure(sources, DepTypes::ALL);
                for variant in part.variants.iter().filter(|variant| variant.propagate) {
                    reached.extend(
                        below
                            .iter()
                            .filter(|node| !node.is_external())
                            .map(|node| (variant, *node)),
                    );
                }
            }
        }
        reached
    }

    pub(super) fn check_propagation(&self, faults: &mut Faults) {
        for (variant, node) in self.propagated() {
            let can_take = self
                .definition(node, &variant.name)
                .is_some_and(|definition| {
                    let is_listed = |value: &Name| {
                        definition
                            .values
                            .iter()
                            .any(|allowed| allowed.value == *value)
                    };
                    variant.value.values().iter().all(is_listed)
                });
            let has_it = node
                .variants
                .get(&variant.name)
                .is_none_or(|own| own.satisfies(variant));
            faults.unless(!can_take || has_it, node, || {
                format!("did not receive {variant}")
            });
        }
    }
}
