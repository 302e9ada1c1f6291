//! The settings that excuse a variant's value from its penalty.
//!
//! A value that something sets is free, and only a set value moves a sticky variant. Any recipe
//! might set it, so a model may have such a value without paying. That is a claim, and
//! `check::claims` holds the model to it.

use spkg_spec::Variant as Setting;

use super::Variant;
use super::setters::LONGEST_CHAIN;
use crate::encode::Encoder;
use crate::encode::terms::{NodeId, Source, VariantId, and};
use crate::sat::{Cause, Conjunction, Group, Lit};

/// Something that sets a value of a variant while `guard` holds.
struct Setter {
    value: usize,
    guard: Conjunction,
    source: Source,
}

impl Setter {
    /// The other package whose directive this is. It counts only if that is in the graph.
    fn by(&self) -> Option<NodeId> {
        match self.source {
            Source::Dependent(parent) => Some(parent),
            _ => None,
        }
    }
}

/// While `guard` holds, the node pays for the value or something sets it.
#[derive(Clone)]
pub(crate) struct Claim {
    pub(crate) value: usize,
    pub(crate) guard: Conjunction,
    pub(crate) paid: Lit,
}

#[derive(Default)]
pub(crate) struct Waivers {
    setters: Vec<Setter>,
    /// For each value, "the built node has it and pays". Empty until a clause or a cost needs it.
    pub(crate) paid: Vec<Lit>,
    pub(crate) claims: Vec<Claim>,
    /// One bit for each level at which it is priced.
    pub(crate) priced: u64,
}

impl Waivers {
    /// The guards of all that is known to set the value.
    pub(crate) fn guards_of(&self, value: usize) -> impl Iterator<Item = &Conjunction> {
        let setters = self.setters.iter().filter(move |it| it.value == value);
        setters.map(|it| &it.guard)
    }
}

impl Variant<'_> {
    /// Whether a request sets the value, or with none, any value.
    pub(crate) fn is_requested(&self, value: Option<&str>) -> bool {
        let mut setters = self.waivers.setters.iter();
        setters.any(|it| {
            it.source == Source::Request && value.is_none_or(|value| self.values[it.value] == value)
        })
    }
}

impl<'a> Encoder<'a> {
    /// Records that `setting` is set on the node while `guard` holds.
    pub(crate) fn note_setter(
        &mut self,
        node: NodeId,
        guard: &[Lit],
        setting: &Setting,
        source: Source,
    ) {
        let source = match self.variants.setters.required {
            Some((spec, parent)) if spec.variants.iter().any(|it| std::ptr::eq(it, setting)) => {
                Source::Dependent(parent)
            }
            _ => source,
        };
        self.note_chain(node, guard, setting, source, 0);
    }

    fn note_chain(
        &mut self,
        node: NodeId,
        guard: &[Lit],
        setting: &Setting,
        source: Source,
        depth: usize,
    ) {
        let Some(id) = self.variant(node, &setting.name, &[]) else {
            return;
        };
        let variant = &mut self.variants.stated[id.0];
        for value in setting.value.values() {
            if let Some(value) = variant.index_of(value) {
                let guard = guard.into();
                variant.waivers.setters.push(Setter {
                    value,
                    guard,
                    source,
                });
            }
        }
        // Asking for `cuda_arch=80` asks for the `+cuda` that it exists under.
        let chain: Vec<_> = variant
            .definitions
            .iter()
            .zip(variant.active.clone())
            .collect();
        for (definition, active) in chain.into_iter().filter(|_| depth < LONGEST_CHAIN) {
            for implied in definition.when.variants.iter() {
                self.note_chain(
                    node,
                    &and(guard, active.clone()),
                    implied,
                    source,
                    depth + 1,
                );
            }
        }
    }

    /// Whether something in the working graph gives the variant `value`, or with none, any value.
    pub(crate) fn is_set(&self, id: VariantId, value: Option<usize>) -> bool {
        self.variants.stated[id.0]
            .waivers
            .setters
            .iter()
            .any(|setter| {
                value.is_none_or(|value| value == setter.value)
                    && self.formula.all_hold(&setter.guard)
                    && setter
                        .by()
                        .is_none_or(|parent| self.graph.working.contains(parent))
            })
    }

    /// "This one does", for each known setter of the value that belongs to `by`.
    pub(crate) fn setter_guards(
        &mut self,
        id: VariantId,
        value: Option<usize>,
        by: Option<NodeId>,
    ) -> Vec<Lit> {
        let setters = self.variants.stated[id.0].waivers.setters.iter();
        setters
            .filter(|it| it.by() == by && value.is_none_or(|value| value == it.value))
            .map(|it| self.formula.all(&it.guard))
            .collect()
    }

    /// "This one does", for each way to set the value that takes no other package.
    pub(crate) fn own_ways_to_set(&mut self, id: VariantId, value: Option<usize>) -> Vec<Lit> {
        let node = self.variants.stated[id.0].node;
        let (recipe, wanted) = self.variant_and_value(id, value);
        for holder in self.own_holders(self.graph.nodes[node.0].package, wanted) {
            self.state_holder(node, holder);
        }
        let mut ways = self.setter_guards(id, value, None);
        for propagation in self.propagations_to(recipe, wanted).collect::<Vec<_>>() {
            ways.push(self.inherits(propagation, node));
        }
        ways
    }

    /// False only where it is plain that nothing sets the value.
    fn may_be_set(&mut self, id: VariantId, value: Option<usize>) -> bool {
        let variant = &self.variants.stated[id.0];
        let mut known = variant.waivers.setters.iter();
        let package = self.graph.nodes[variant.node.0].package;
        let (recipe, wanted) = self.variant_and_value(id, value);
        known.any(|it| value.is_none_or(|value| value == it.value))
            || self.propagations_to(recipe, wanted).next().is_some()
            || !self.own_holders(package, wanted).is_empty()
            || self.may_have_setter_above(id, value)
    }

    /// False only if no other package can set the value.
    ///
    /// The answer shapes the formula, and so decides between graphs that tie. That is why a setter
    /// counts only if some chain of directives leads to it.
    pub(crate) fn may_have_setter_above(&mut self, id: VariantId, value: Option<usize>) -> bool {
        if self.is_lone_root(self.variants.stated[id.0].node) {
            return false;
        }
        self.has_configured_setter(id, value) || {
            let setters = self.indexed_setters(id, value);
            self.may_need_any(&setters)
        }
    }

    /// "All of `guard` hold, and nothing sets the value", for a cost to be put on.
    pub(crate) fn unless_set(&mut self, id: VariantId, value: usize, guard: &[Lit]) -> Option<Lit> {
        if guard.iter().any(|it| self.formula.settled(it).is_false()) {
            return Some(Lit::FALSE);
        }
        if !self.may_be_set(id, Some(value)) {
            return None;
        }
        let paid = self.formula.boolean(Group::UNWATCHED);
        if self.formula.all_hold(guard) && !self.is_set(id, Some(value)) {
            self.formula.assume(&paid);
        }
        for part in guard {
            self.formula
                .require(std::slice::from_ref(&paid), part.clone(), Cause::DEFINITION);
        }
        // A claim takes work to check, so the search makes one only to gain something.
        self.formula.want(&paid, guard[0].clone());
        self.variants.stated[id.0].waivers.claims.push(Claim {
            value,
            guard: guard.into(),
            paid: paid.clone(),
        });
        Some(paid)
    }

    /// For each value, "the node is built with it, and pays for it if it is not the default".
    pub(crate) fn paid_values(&mut self, id: VariantId) -> Vec<Lit> {
        if self.variants.stated[id.0].waivers.paid.is_empty() {
            let mut paid = self.variants.stated[id.0].has.clone();
            let settable = if self.may_be_set(id, None) {
                paid.len()
            } else {
                0
            };
            for (value, paid) in paid.iter_mut().enumerate().take(settable) {
                let guard = self.has_other_than_default(id, value);
                if let Some(unless_set) = self.unless_set(id, value, &guard) {
                    *paid = unless_set;
                }
            }
            self.variants.stated[id.0].waivers.paid = paid;
        }
        self.variants.stated[id.0].waivers.paid.clone()
    }

    /// "The node is built with the value, which is not a default of the definition that counts."
    fn has_other_than_default(&mut self, id: VariantId, value: usize) -> Conjunction {
        let variant = &self.variants.stated[id.0];
        let name = self.name_of(variant.node);
        let definitions = variant.definitions.iter().zip(&variant.active);
        let charging: Conjunction = definitions
            .filter(|(it, _)| !self.defaults(name, it).contains(variant.values[value]))
            .map(|(_, active)| active.clone())
            .collect();
        let mut guard = and(&[], variant.has[value].clone());
        if charging.len() < variant.definitions.len() {
            guard.push(self.formula.any(&charging));
        }
        guard
    }
}
