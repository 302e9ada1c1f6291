//! Conditions on the working model, without writing clauses. They decide what is worth stating.

use std::borrow::Cow;

use spkg_recipe::VariantDefinition;
use spkg_spec::{Name, Spec};

use super::walk::Edge;
use crate::encode::Encoder;
use crate::encode::terms::{Candidate, Language, Match, NodeId, is_as_wanted, is_automatic};

/// Variant definitions that depend on each other deeper than this are taken not to hold.
const DEEPEST_DEFINITION: usize = 8;

impl<'a> Encoder<'a> {
    /// False only if `spec` does not hold on the node, which has these `edges`.
    pub(crate) fn may_hold(
        &self,
        node: NodeId,
        edges: &[Edge<'a>],
        spec: &Spec,
        how: Match,
    ) -> bool {
        let has = |wanted: &Spec, virtuals: &[Name]| {
            let name = wanted.name_or_empty();
            self.root_mentions(node, name)
                || edges.iter().any(|edge| {
                    edge.is_for(name)
                        || (self.name_of(edge.to) == name
                            && self.matches(edge.to, wanted, how, 0)
                            && (virtuals.is_empty()
                                || virtuals.iter().any(|it| self.may_serve(edge, it))))
                })
        };
        if spec
            .name
            .as_ref()
            .is_some_and(|name| name != self.name_of(node))
        {
            return has(spec, &[]);
        }
        self.matches(node, spec, how, 0)
            && (spec.dependencies.iter())
                .all(|edge| edge.when.is_some() || has(&edge.spec, &edge.virtuals))
    }

    /// A compiler serves a language only on the edge for it. Any other provider serves everyone.
    fn may_serve(&self, edge: &Edge<'a>, name: &str) -> bool {
        edge.is_for(name) || Language::named(name).is_none()
    }

    /// Whether the node itself meets `spec`. Flags and the like are taken to.
    fn matches(&self, node: NodeId, spec: &Spec, how: Match, depth: usize) -> bool {
        let version = match self.candidate(node) {
            Candidate::Absent => return false,
            Candidate::Concrete(concrete) => return is_as_wanted(concrete, spec),
            Candidate::Built(version) => version,
        };
        (how == Match::AnyVersion || spec.versions.contains(version))
            && spec.hash.is_none()
            && (spec.arch.is_any() || self.arch_of(node).satisfies(&spec.arch))
            && spec.variants.iter().all(|wanted| {
                let definitions = self
                    .package_of(node)
                    .recipe
                    .variant_definitions(&wanted.name);
                if definitions.is_empty() {
                    return is_automatic(&wanted.name);
                }
                let values = self.values_at_depth(node, definitions, depth);
                wanted
                    .value
                    .values()
                    .iter()
                    .all(|value| values.contains(value))
            })
    }

    /// The values that a built node has for a variant. None if it does not have the variant.
    pub(crate) fn variant_values(
        &self,
        node: NodeId,
        definitions: &'a [VariantDefinition],
    ) -> Cow<'a, [Name]> {
        self.values_at_depth(node, definitions, 0)
    }

    fn values_at_depth(
        &self,
        node: NodeId,
        definitions: &'a [VariantDefinition],
        depth: usize,
    ) -> Cow<'a, [Name]> {
        if let Some(id) = self.stated_variant(node, definitions) {
            return self.variants.stated[id.0].values_in(&self.formula);
        }
        let definition = self.definition_at_depth(node, definitions, depth);
        Cow::Borrowed(definition.map_or(&[], |it| self.defaults(self.name_of(node), it)))
    }

    /// The definition of a variant that counts on a built node.
    pub(crate) fn active_definition(
        &self,
        node: NodeId,
        definitions: &'a [VariantDefinition],
    ) -> Option<&'a VariantDefinition> {
        match self.stated_variant(node, definitions) {
            Some(id) => {
                let mut stated = definitions.iter().zip(&self.variants.stated[id.0].active);
                stated
                    .find(|(_, active)| self.formula.holds(active))
                    .map(|it| it.0)
            }
            None => self.definition_at_depth(node, definitions, 0),
        }
    }

    fn definition_at_depth(
        &self,
        node: NodeId,
        definitions: &'a [VariantDefinition],
        depth: usize,
    ) -> Option<&'a VariantDefinition> {
        let holds =
            |when| depth < DEEPEST_DEFINITION && self.matches(node, when, Match::Strict, depth + 1);
        definitions
            .iter()
            .rev()
            .find(|definition| holds(&definition.when))
    }
}
