//! Holds a model to its claims that a variant's value is set, and so is free or may be sticky.

use spkg_spec::{DepTypes, Name};

use super::{Key, Tag};
use crate::Criterion;
use crate::encode::Encoder;
use crate::encode::reach::Goal;
use crate::encode::terms::{Fact, NodeId, VariantId, VariantLimit, and};
use crate::sat::{Cause, Conjunction, Lit};

/// While `guard` holds, one of `ways` does. These wait until the whole model has been checked,
/// since stating one changes the working model.
pub(super) struct Correction {
    pub(super) guard: Conjunction,
    pub(super) ways: Vec<Lit>,
    pub(super) cause: Cause,
}

/// While `guard` holds, something must give the variant the value, or with none, any value.
struct Unfounded {
    id: VariantId,
    value: Option<usize>,
    guard: Conjunction,
    cause: Cause,
}

impl<'a> Encoder<'a> {
    /// Keeps the sticky variants of a lone root in place. Nothing else can set them, so this need
    /// not wait for a sound model, and spares the search trying each of their values.
    pub(super) fn check_sticky_root(&mut self) {
        let roots = self.graph.working.root_nodes();
        let Some(&root) = roots.first().filter(|&&it| self.is_lone_root(it)) else {
            return;
        };
        for id in self.graph.nodes[root.0]
            .variants
            .clone()
            .into_iter()
            .flatten()
        {
            if let Some(slip) = self.slipped(id).filter(|_| !self.is_set(id, None)) {
                let corrections = self.demand_setter(slip, false);
                self.correct(corrections);
            }
        }
    }

    pub(super) fn check_claims(&mut self) {
        let (mut corrections, mut unfounded) = (Vec::new(), Vec::new());
        for id in (0..self.variants.stated.len()).map(VariantId) {
            if !self.graph.working.contains(self.variants.stated[id.0].node) {
                continue;
            }
            if let Some(slip) = self.slipped(id)
                && !self.is_really_set(id, None, &mut corrections)
            {
                unfounded.push(slip);
            }
            for at in 0..self.variants.stated[id.0].waivers.claims.len() {
                let claim = &self.variants.stated[id.0].waivers.claims[at];
                if !self.formula.all_hold(&claim.guard) || self.formula.holds(&claim.paid) {
                    continue;
                }
                let claim = claim.clone();
                if self.is_really_set(id, Some(claim.value), &mut corrections) {
                    continue;
                } else if !self.cost.progress.has_reached(Criterion::RootVariants) {
                    // Paying costs nothing yet.
                    self.formula.assume(&claim.paid);
                    continue;
                }
                unfounded.push(Unfounded {
                    id,
                    value: Some(claim.value),
                    guard: and(&claim.guard, !&claim.paid),
                    cause: Cause::DEFINITION,
                });
            }
        }
        if !unfounded.is_empty() {
            let never = self.rule_out_claims(&mut corrections);
            unfounded.retain(|it| {
                it.value
                    .is_none_or(|value| !never.contains(&(it.id, value)))
            });
        }
        // A search for a setter reads many recipes, so it waits until nothing else is wrong.
        let (far, near): (Vec<_>, Vec<_>) =
            (unfounded.into_iter()).partition(|it| self.may_have_setter_above(it.id, it.value));
        for it in near {
            corrections.extend(self.demand_setter(it, false));
        }
        let is_violated = |it: &Correction| {
            self.formula.all_hold(&it.guard) && !it.ways.iter().any(|way| self.formula.holds(way))
        };
        if !corrections.iter().any(is_violated) {
            corrections.extend(far.into_iter().flat_map(|it| self.demand_setter(it, true)));
        }
        self.correct(corrections);
    }

    pub(super) fn correct(&mut self, corrections: Vec<Correction>) {
        for it in corrections {
            self.formula.steer(&it.guard, &it.ways, it.cause);
        }
    }

    /// Whether the value is set, or is said to be inherited, in which case that is checked.
    fn is_really_set(
        &mut self,
        id: VariantId,
        value: Option<usize>,
        corrections: &mut Vec<Correction>,
    ) -> bool {
        let (node, before) = (self.variants.stated[id.0].node, corrections.len());
        let (recipe, wanted) = self.variant_and_value(id, value);
        for propagation in self.propagations_to(recipe, wanted).collect::<Vec<_>>() {
            self.check_inheritance_of(propagation, node, corrections);
        }
        corrections.len() > before || self.is_set(id, value)
    }

    /// "The propagation with this index reaches the node."
    pub(crate) fn inherits(&mut self, propagation: usize, node: NodeId) -> Lit {
        match self.reaches_every_node(propagation) {
            true => Lit::TRUE,
            false => self.flag(Key::Marked(Tag::Variant(propagation), node), false),
        }
    }

    fn check_inheritance_of(
        &mut self,
        index: usize,
        node: NodeId,
        corrections: &mut Vec<Correction>,
    ) {
        let inherits = self.inherits(index, node);
        let propagation = &self.checks.propagations[index];
        let (top, guard) = (propagation.source, propagation.guard.clone());
        let cuts = if !self.formula.holds(&inherits) {
            return;
        } else if !self.formula.all_hold(&guard) {
            guard.into_iter().map(|part| vec![part]).collect()
        } else if !self.graph.working.contains(top) {
            self.cuts_before(Goal::Present(top))
        } else if !self
            .graph
            .working
            .below(&[top], DepTypes::ALL)
            .contains(&node)
        {
            let (name, copy) = (self.name_of(node), Some(node));
            self.cuts_before(Goal::Below { top, name, copy })
        } else {
            return;
        };
        corrections.extend(cuts.into_iter().map(|ways| Correction {
            guard: [inherits.clone()].into_iter().collect(),
            ways,
            cause: Cause::DEFINITION,
        }));
    }

    /// Rules out at once all claims that no package could make true, and returns those values.
    fn rule_out_claims(&mut self, corrections: &mut Vec<Correction>) -> Vec<(VariantId, usize)> {
        // Once the penalties are fixed, few packages can still enter the graph, and all can be read.
        if !self.cost.progress.has_fixed(Criterion::Variants)
            || !self.first_time(Key::ClaimsRuledOut(self.cost.progress))
        {
            return Vec::new();
        }
        let mut open = Vec::new();
        for (id, variant) in (0..).map(VariantId).zip(&self.variants.stated) {
            let is_open = |guard: &[Lit]| !guard.iter().any(|it| self.formula.is_refuted(it));
            let claims = variant.waivers.claims.iter();
            open.extend(
                claims
                    .filter(|it| is_open(&it.guard))
                    .map(|it| (id, it.value)),
            );
        }
        let never = self.never_set(open);
        for &(id, value) in &never {
            let ways = self.own_ways_to_set(id, Some(value));
            let awaits_split = self.awaits_split(self.variants.stated[id.0].node);
            let claims = self.variants.stated[id.0].waivers.claims.iter();
            for claim in claims.filter(|it| it.value == value) {
                corrections.push(Correction {
                    guard: claim.guard.clone(),
                    ways: [&[claim.paid.clone(), awaits_split.clone()], &ways[..]].concat(),
                    cause: Cause::DEFINITION,
                });
            }
        }
        never
    }

    fn demand_setter(&mut self, it: Unfounded, may_be_far: bool) -> Vec<Correction> {
        let cuts = match may_be_far {
            true => self.cuts_before(Goal::Set(it.id, it.value)),
            false => vec![Vec::new()],
        };
        let mut own = self.own_ways_to_set(it.id, it.value);
        // Until the demands on a package are split among its copies, who sets what is not known.
        own.push(self.awaits_split(self.variants.stated[it.id.0].node));
        let correction = |cut| Correction {
            guard: it.guard.clone(),
            ways: [cut, own.clone()].concat(),
            cause: it.cause,
        };
        cuts.into_iter().map(correction).collect()
    }

    /// The claim that a sticky variant makes, if it lacks a default in the working model.
    fn slipped(&mut self, id: VariantId) -> Option<Unfounded> {
        let variant = &self.variants.stated[id.0];
        let (recipe, definitions) = (self.package_of(variant.node).recipe, variant.definitions);
        let mut sticky = definitions.iter().zip(&variant.active);
        let (definition, active) =
            sticky.find(|(it, active)| it.sticky && self.formula.holds(active))?;
        let has = |default: &Name| {
            let at = variant.index_of(default);
            at.map_or(Lit::FALSE, |at| variant.has[at].clone())
        };
        let mut defaults = self.defaults(&recipe.name, definition).iter().map(has);
        let lacking = defaults.find(|has| !self.formula.holds(has))?;
        let guard = and(&[!&lacking], active.clone());
        let cause = self.cause_once(Key::Sticky(id), || Fact::Variant {
            recipe,
            definitions,
            limit: VariantLimit::Sticky,
        });
        Some(Unfounded {
            id,
            value: None,
            guard,
            cause,
        })
    }
}
