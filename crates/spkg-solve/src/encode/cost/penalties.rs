//! What the values of variants cost, on nodes to build and on concrete specs.

use spkg_recipe::{VariantDefinition, VariantKind};
use spkg_spec::Name;

use crate::encode::Encoder;
use crate::encode::terms::{
    Candidate, NodeId, Role, VariantId, allows, and, by_name, concrete_meets, group_value, penalty,
};
use crate::encode::variants::Variant;
use crate::sat::{Conjunction, Cost, Lit};

impl<'a> Encoder<'a> {
    /// What the values of a built node's variant cost.
    pub(crate) fn value_costs(&mut self, id: VariantId) -> Vec<Cost> {
        let paid = self.paid_values(id);
        let Variant {
            node,
            definitions,
            ref values,
            ref has,
            ref active,
            var,
            ..
        } = self.variants.stated[id.0];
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
                if var.is_some() && paid[at] == has[at] {
                    ladder[at + 1] = weight;
                } else {
                    costs.push(Cost::flat(and(&paid[at..=at], counts.clone()), weight));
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
    pub(crate) fn unused_default_costs(&self, id: VariantId) -> Vec<Cost> {
        let variant = &self.variants.stated[id.0];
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
    pub(crate) fn concrete_value_costs(&mut self, node: NodeId) -> Vec<Cost> {
        let (var, name) = (self.graph.nodes[node.0].var, self.name_of(node));
        let mut ladder = vec![0; self.package_of(node).size()];
        let mut by_value: Vec<((&'a VariantDefinition, &'a Name), Vec<u32>)> = Vec::new();
        for candidate in self.formula.possible(var).iter() {
            for (definition, values) in self.concrete_variants(node, candidate) {
                let defaults = self.defaults(name, definition);
                let is_charged = |it: &&Name| !defaults.contains(it) && allows(definition, it);
                for value in values.iter().filter(is_charged) {
                    group_value(&mut by_value, (definition, value), candidate);
                }
            }
        }
        let mut costs = Vec::new();
        for ((definition, value), candidates) in by_value {
            let weight = penalty(definition, value);
            let has = self.takes(node, candidates.iter().copied().collect());
            let paid = self.variant(node, &definition.name, &[]).and_then(|id| {
                let at = self.variants.stated[id.0].index_of(value)?;
                self.unless_set(id, at, &[has])
            });
            match paid {
                Some(paid) => costs.push(Cost::flat(and(&[], paid), weight)),
                None => (candidates.iter()).for_each(|&it| ladder[it as usize] += weight),
            }
        }
        costs.push(Cost {
            guard: Conjunction::new(),
            var,
            weights: ladder.into(),
        });
        costs
    }

    /// How many defaults of multi-valued variants each concrete spec of the node lacks.
    pub(crate) fn concrete_unused_defaults(&self, node: NodeId) -> Cost {
        let var = self.graph.nodes[node.0].var;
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
