//! What the values of variants cost, on nodes to build and on concrete specs.

use spkg_recipe::{VariantDefinition, VariantKind};
use spkg_spec::Name;

use super::Encoder;
use super::condition::{Role, concrete_meets};
use super::impose::and;
use super::node::NodeId;
use super::package::Candidate;
use super::variants::{Variant, VariantId, allows, by_name, penalty};
use crate::sat::{Conjunction, Cost, Lit, Values};

impl<'a> Encoder<'a> {
    /// What the values of a built node's variant cost.
    pub(super) fn value_costs(&mut self, id: VariantId) -> Vec<Cost> {
        let excuses = self.excuses(id);
        let Variant {
            node,
            definitions,
            ref values,
            ref has,
            ref active,
            var,
            ..
        } = self.variants[id.0];
        let mut costs = Vec::new();
        for (definition, active) in definitions.iter().zip(active) {
            let counts = if definitions.len() == 1 {
                Lit::TRUE
            } else {
                active.clone()
            };
            let defaults = self.defaults(self.name_of(node), definition);
            let mut ladder = vec![0; values.len() + 1];
            for (at, value) in values
                .iter()
                .enumerate()
                .filter(|(_, it)| !defaults.contains(it))
            {
                let weight = penalty(definition, value);
                if var.is_some() && excuses[at].is_false() {
                    ladder[at + 1] = weight;
                } else {
                    let guard = [counts.clone(), has[at].clone(), !&excuses[at]];
                    costs.push(Cost::flat(guard.into(), weight));
                }
            }
            costs.extend(var.map(|var| Cost {
                guard: and(&[], counts),
                var,
                weights: ladder.into(),
            }));
        }
        costs
    }

    /// One for each default of a built node's multi-valued variant that it lacks.
    pub(super) fn unused_default_costs(&self, id: VariantId) -> Vec<Cost> {
        let variant = &self.variants[id.0];
        let definitions = variant.definitions.iter().zip(&variant.active);
        let mut costs = Vec::new();
        for (definition, active) in definitions.filter(|(it, _)| it.kind == VariantKind::Multi) {
            for default in self.defaults(self.name_of(variant.node), definition) {
                let has = variant
                    .index_of(default)
                    .map_or(Lit::FALSE, |at| variant.has[at].clone());
                costs.push(Cost::flat(and(&[!&has], active.clone()), 1));
            }
        }
        costs
    }

    /// Each variant that a concrete spec has, with the definition that counts for it.
    fn concrete_variants(
        &self,
        node: NodeId,
        value: u32,
    ) -> Vec<(&'a VariantDefinition, &'a [Name])> {
        let package = self.package_of(node);
        let Candidate::Concrete(spec) = package.candidate(value) else {
            return Vec::new();
        };
        let variants = by_name(&package.recipe.variants).filter_map(|definitions| {
            let definition = definitions
                .iter()
                .rfind(|it| concrete_meets(spec, &it.when, Role::Trigger))?;
            let values = spec
                .node()
                .variants
                .value(&definition.name)
                .map_or(&[][..], |it| it.values());
            Some((definition, values))
        });
        variants.collect()
    }

    /// What the variants of the node's concrete specs cost.
    pub(super) fn concrete_value_costs(&mut self, node: NodeId) -> Vec<Cost> {
        let (var, name) = (self.nodes[node.0].var, self.name_of(node));
        let mut ladder = vec![0; self.package_of(node).size()];
        let mut settable: Vec<((VariantId, usize, u32), Values)> = Vec::new();
        for candidate in self.formula.possible(var).iter() {
            for (definition, values) in self.concrete_variants(node, candidate) {
                let defaults = self.defaults(name, definition);
                for value in values.iter().filter(|it| !defaults.contains(it)) {
                    let weight = penalty(definition, value);
                    let definitions = self
                        .package_of(node)
                        .recipe
                        .variant_definitions(&definition.name);
                    let set = self.stated_variant(node, definitions).and_then(|id| {
                        let at = self.variants[id.0].index_of(value)?;
                        let mut setters = self.variants[id.0].waivers.guards_of(at);
                        setters.next().map(|_| (id, at, weight))
                    });
                    match (set, settable.iter_mut().find(|(key, _)| Some(*key) == set)) {
                        (None, _) if allows(definition, value) => {
                            ladder[candidate as usize] += weight
                        }
                        (None, _) => {}
                        (_, Some((_, candidates))) => {
                            *candidates = candidates.or(&Values::one(candidate))
                        }
                        (Some(key), None) => settable.push((key, Values::one(candidate))),
                    }
                }
            }
        }
        let mut costs = vec![Cost {
            guard: Conjunction::new(),
            var,
            weights: ladder.into(),
        }];
        for ((id, at, weight), candidates) in settable {
            let guards: Vec<_> = self.variants[id.0].waivers.guards_of(at).cloned().collect();
            let unset: Conjunction = guards
                .iter()
                .map(|guard| !&self.formula.all(guard))
                .collect();
            costs.push(Cost::flat(
                and(&unset, self.takes(node, candidates)),
                weight,
            ));
        }
        costs
    }

    /// How many defaults of multi-valued variants each concrete spec of the node lacks.
    pub(super) fn concrete_unused_defaults(&self, node: NodeId) -> Cost {
        let var = self.nodes[node.0].var;
        let mut ladder = vec![0; self.package_of(node).size()];
        for candidate in self.formula.possible(var).iter() {
            for (definition, values) in self.concrete_variants(node, candidate) {
                if definition.kind == VariantKind::Multi {
                    let defaults = self.defaults(self.name_of(node), definition).iter();
                    ladder[candidate as usize] +=
                        defaults.filter(|it| !values.contains(it)).count() as u32;
                }
            }
        }
        Cost {
            guard: Conjunction::new(),
            var,
            weights: ladder.into(),
        }
    }
}
