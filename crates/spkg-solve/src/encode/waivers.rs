//! The settings that excuse a variant's value from its penalty.
//!
//! A value that something sets is free, and only a set value moves a sticky variant. Who could
//! set it is an open question, since any recipe might. It is answered from the recipes read so
//! far, as late as possible; if another setter turns up after that, the solve starts again.

use spkg_recipe::ValueCondition;
use spkg_spec::{Name, Spec, Variant as Setting};

use super::flags::Source;
use super::impose::and;
use super::node::{NodeId, Pending};
use super::package::{Candidate, PackageId};
use super::variants::{Variant, VariantId};
use super::{Encoder, Fact, VariantLimit};
use crate::sat::{Cause, Conjunction, Group, Lit};

/// Chains of variants that exist only when another is set are followed this far.
const LONGEST_CHAIN: usize = 4;

/// Something that sets a value of a variant while `guard` holds.
struct Setter {
    value: usize,
    guard: Conjunction,
    /// The dependent whose directive this is. It counts only if the dependent is in the graph.
    by: Option<NodeId>,
}

#[derive(Default)]
pub(super) struct Waivers {
    setters: Vec<Setter>,
    /// For each value, "it is excused". Empty until the variant is priced.
    excused: Vec<Lit>,
    /// Whether clauses rely on `setters` being all there are.
    closed: bool,
    /// Whether an excuse is tied to the setters, and not merely assumed.
    justified: bool,
    sticks: bool,
    /// One bit for each level at which it is priced.
    pub(super) priced: u64,
}

impl<'a> Encoder<'a> {
    /// Records that `setting` is set on the node while `guard` holds.
    pub(super) fn note_setter(
        &mut self,
        node: NodeId,
        guard: &[Lit],
        setting: &Setting,
        source: Source,
    ) {
        let by = if let Source::Dependent(parent) = source {
            Some(parent)
        } else {
            None
        };
        self.note_chain(node, guard, setting, by, 0);
    }

    fn note_chain(
        &mut self,
        node: NodeId,
        guard: &[Lit],
        setting: &Setting,
        by: Option<NodeId>,
        depth: usize,
    ) {
        let Some(id) = self.variant(node, &setting.name, &[]) else {
            return;
        };
        for value in setting.value.values() {
            let Some(value) = self.variants[id.0].index_of(value) else {
                continue;
            };
            let waivers = &self.variants[id.0].waivers;
            let ruled_out = waivers.closed || waivers.excused.get(value).is_some_and(Lit::is_false);
            if ruled_out && !guard.iter().any(Lit::is_false) && !self.is_always_default(id, value) {
                self.outdated |= self.variants[id.0].waivers.has_no_setter_like(value, guard);
            }
            self.variants[id.0].waivers.setters.push(Setter {
                value,
                guard: guard.into(),
                by,
            });
        }
        // Asking for `cuda_arch=80` asks for the `+cuda` that it exists under.
        let variant = &self.variants[id.0];
        let chain: Vec<_> = variant
            .definitions
            .iter()
            .zip(variant.active.clone())
            .collect();
        for (definition, active) in chain.into_iter().filter(|_| depth < LONGEST_CHAIN) {
            for implied in definition.when.variants.iter() {
                self.note_chain(node, &and(guard, active.clone()), implied, by, depth + 1);
            }
        }
    }

    fn is_always_default(&self, id: VariantId, value: usize) -> bool {
        let Variant {
            node,
            definitions,
            ref values,
            ..
        } = self.variants[id.0];
        definitions.iter().all(|it| {
            self.defaults(self.name_of(node), it)
                .contains(values[value])
        })
    }

    /// The values of the variant that `spec` sets, itself or through a variant that needs them.
    fn values_set_by(
        &self,
        id: VariantId,
        spec: &'a Spec,
        depth: usize,
        found: &mut Vec<&'a Name>,
    ) {
        let Variant {
            node, definitions, ..
        } = self.variants[id.0];
        for setting in spec.variants.iter().filter(|_| depth <= LONGEST_CHAIN) {
            if setting.name == definitions[0].name {
                found.extend(setting.value.values());
            }
            for definition in self
                .package_of(node)
                .recipe
                .variant_definitions(&setting.name)
            {
                self.values_set_by(id, &definition.when, depth + 1, found);
            }
        }
    }

    /// The specs that could set the variant without having been stated, each with who holds it.
    fn potential_setters(&self, id: VariantId) -> Vec<(Holder<'a>, &'a Spec)> {
        let node = self.variants[id.0].node;
        let package = self.package_of(node);
        let mut found = Vec::new();
        for &(parent, index) in self.setters.get(package.name()).into_iter().flatten() {
            found.push((
                Holder::Dependent(parent, index),
                &self.packages[parent.0].recipe.dependencies[index].spec,
            ));
        }
        for (index, rule) in package.rules.unwrap_or_default().iter().enumerate() {
            found.extend(
                rule.members
                    .iter()
                    .map(|member| (Holder::Rule(index), member)),
            );
        }
        for definition in &package.recipe.variants {
            for value in &definition.values {
                if let ValueCondition::When(when) = &value.condition {
                    found.push((Holder::Value(&definition.name), &**when));
                }
            }
        }
        found.retain(|(_, spec)| !spec.variants.is_empty());
        found
    }

    /// States everything known that could set a value other than the default.
    fn close(&mut self, id: VariantId) {
        if self.variants[id.0].waivers.closed {
            return;
        }
        let node = self.variants[id.0].node;
        for (holder, spec) in self.potential_setters(id) {
            let mut values = Vec::new();
            self.values_set_by(id, spec, 0, &mut values);
            let mut indices = values
                .iter()
                .filter_map(|value| self.variants[id.0].index_of(value));
            if indices.all(|value| self.is_always_default(id, value)) {
                continue;
            }
            match holder {
                Holder::Dependent(parent, index) => {
                    for copy in self.copies(parent) {
                        self.state_now(copy, Pending::Dependency(index));
                    }
                }
                Holder::Rule(index) => self.state_now(node, Pending::Rule(index)),
                Holder::Value(name) => drop(self.variant(node, name, &[])),
            }
        }
        self.variants[id.0].waivers.closed = true;
    }

    /// "Something in the graph sets a value that `keep` accepts."
    fn setter_literals(&mut self, id: VariantId, keep: impl Fn(usize) -> bool) -> Conjunction {
        let setters = self.variants[id.0]
            .waivers
            .setters
            .iter()
            .filter(|it| keep(it.value));
        let setters: Vec<_> = setters.map(|it| (it.guard.clone(), it.by)).collect();
        let literal = |(guard, by): (Conjunction, Option<NodeId>)| {
            let in_graph = by.map_or(Lit::TRUE, |parent| self.is_in_graph(parent));
            self.formula.all(&and(&guard, in_graph))
        };
        let mut literals: Conjunction = setters.into_iter().map(literal).collect();
        literals.push(self.awaits_split(self.variants[id.0].node));
        literals
    }

    /// Lets `restate` note known setters of the package's variants anew, for each of its copies.
    ///
    /// What was concluded from them holds while there is one copy, and is concluded again.
    pub(super) fn restate_setters(&mut self, package: PackageId, restate: impl FnOnce(&mut Self)) {
        let nodes = self.packages[package.0].copies.iter();
        let ids = nodes.flat_map(|node| self.nodes[node.0].variants.iter().flatten());
        let mut closed = Vec::new();
        for &id in ids {
            let waivers = &mut self.variants[id.0].waivers;
            (waivers.justified, waivers.sticks) = (false, false);
            closed.extend(std::mem::take(&mut waivers.closed).then_some(id));
        }
        restate(self);
        for id in closed {
            self.variants[id.0].waivers.closed = true;
        }
    }

    /// Whether something in the working graph sets a value that `keep` accepts.
    fn is_set(&self, id: VariantId, keep: impl Fn(usize) -> bool) -> bool {
        self.variants[id.0].waivers.setters.iter().any(|setter| {
            keep(setter.value)
                && self.formula.all_hold(&setter.guard)
                && setter.by.is_none_or(|parent| self.graph.contains(parent))
        })
    }

    /// Ties excuses and sticky variants to real setters, where the model took a liberty.
    pub(super) fn check_waivers(&mut self) {
        for id in (0..self.variants.len()).map(VariantId) {
            let Variant {
                node,
                definitions,
                ref has,
                ref waivers,
                ..
            } = self.variants[id.0];
            if !self.graph.contains(node) || !matches!(self.candidate(node), Candidate::Built(_)) {
                continue;
            }
            let unfounded = |(value, excused): (usize, &Lit)| {
                self.formula.holds(excused)
                    && self.formula.holds(&has[value])
                    && !self.is_set(id, |it| it == value)
            };
            let needs_justifying =
                !waivers.justified && waivers.excused.iter().enumerate().any(unfounded);
            let sticky = self
                .active_definition(node, definitions)
                .filter(|it| it.sticky && !waivers.sticks);
            let slipped = sticky.is_some_and(|definition| {
                let values = self.variant_values(node, definitions);
                let defaults = self.defaults(self.name_of(node), definition);
                !defaults.iter().all(|it| values.contains(it)) && !self.is_set(id, |_| true)
            });
            if needs_justifying {
                self.justify(id);
            }
            if slipped {
                self.stick(id);
            }
        }
    }

    fn justify(&mut self, id: VariantId) {
        self.close(id);
        self.variants[id.0].waivers.justified = true;
        for (value, excused) in self.variants[id.0]
            .waivers
            .excused
            .clone()
            .into_iter()
            .enumerate()
        {
            if !excused.is_false() {
                let setters = self.setter_literals(id, |it| it == value);
                self.formula
                    .require_any(&[excused], &setters, Cause::DEFINITION);
            }
        }
    }

    fn stick(&mut self, id: VariantId) {
        self.close(id);
        self.variants[id.0].waivers.sticks = true;
        let Variant {
            node, definitions, ..
        } = self.variants[id.0];
        let recipe = self.package_of(node).recipe;
        let cause = self.cause(Fact::Variant {
            recipe,
            definitions,
            limit: VariantLimit::Sticky,
        });
        let setters = self.setter_literals(id, |_| true);
        let variant = &self.variants[id.0];
        for (definition, active) in definitions
            .iter()
            .zip(&variant.active)
            .filter(|it| it.0.sticky)
        {
            for default in self.defaults(&recipe.name, definition) {
                let has = variant
                    .index_of(default)
                    .map_or(Lit::FALSE, |at| variant.has[at].clone());
                self.formula
                    .require_any(&[active.clone(), !&has], &setters, cause);
            }
        }
    }

    /// For each value, a literal that the model may make true to be spared its penalty.
    pub(super) fn excuses(&mut self, id: VariantId) -> Vec<Lit> {
        if self.variants[id.0].waivers.excused.is_empty() {
            let mut settable = Vec::new();
            for (_, spec) in self.potential_setters(id) {
                self.values_set_by(id, spec, 0, &mut settable);
            }
            for value in 0..self.variants[id.0].values.len() {
                let variant = &self.variants[id.0];
                let may_be_set = settable.contains(&variant.values[value])
                    || variant.waivers.setters.iter().any(|it| it.value == value)
                    || self.is_propagated(&variant.definitions[0].name, variant.values[value]);
                let excused = match may_be_set && !self.is_always_default(id, value) {
                    true => self.formula.boolean(Group::UNWATCHED),
                    false => Lit::FALSE,
                };
                if self.is_set(id, |it| it == value) {
                    self.formula.assume(&excused);
                }
                self.variants[id.0].waivers.excused.push(excused);
            }
        }
        self.variants[id.0].waivers.excused.clone()
    }
}

impl Waivers {
    /// The guards of all that is known to set the value.
    pub(super) fn guards_of(&self, value: usize) -> impl Iterator<Item = &Conjunction> {
        let setters = self.setters.iter().filter(move |it| it.value == value);
        setters.map(|it| &it.guard)
    }

    /// False if a known setter of the value holds whenever `guard` does.
    fn has_no_setter_like(&self, value: usize, guard: &[Lit]) -> bool {
        let covers = |known: &Setter| {
            known
                .guard
                .iter()
                .all(|it| it.is_true() || guard.contains(it))
        };
        !self
            .setters
            .iter()
            .any(|known| known.value == value && covers(known))
    }
}

/// Where a spec that sets variants stands.
enum Holder<'a> {
    /// A dependency directive of another package.
    Dependent(PackageId, usize),
    Rule(usize),
    /// The condition of a value of the variant with this name.
    Value(&'a str),
}
