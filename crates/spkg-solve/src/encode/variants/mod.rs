//! Variants: which a node has, and which values they may take.

pub(super) mod setters;
pub(super) mod waivers;

use std::borrow::Cow;

use spkg_recipe::{ValueCondition, VariantDefinition, VariantKind};
use spkg_spec::{Name, Variant as Setting};

use self::setters::Setters;
use self::waivers::Waivers;
use super::Encoder;
use super::terms::{
    Fact, NONE, NodeId, Role, Source, VariantId, VariantLimit, allows, and, by_name, has_extras,
    is_automatic, listed,
};
use crate::sat::{Cause, Conjunction, Formula, Lit, Values, Var};

#[derive(Default)]
pub(crate) struct Variants<'a> {
    /// Those that some clause speaks of.
    pub(crate) stated: Vec<Variant<'a>>,
    pub(crate) setters: Setters<'a>,
}

/// A variant of one node that some clause speaks of.
pub(crate) struct Variant<'a> {
    pub(crate) node: NodeId,
    pub(crate) definitions: &'a [VariantDefinition],
    /// Every value that some definition allows.
    pub(crate) values: Vec<&'a Name>,
    /// For each value, "the node is built, and has it".
    pub(crate) has: Vec<Lit>,
    /// Unless the variant is multi-valued: 0, or one more than the index of its value.
    pub(crate) var: Option<Var>,
    /// For each definition, "the node is built, and this is the one that counts".
    pub(crate) active: Vec<Lit>,
    pub(crate) waivers: Waivers,
}

impl<'a> Variant<'a> {
    pub(crate) fn index_of(&self, value: &str) -> Option<usize> {
        self.values.iter().position(|it| *it == value)
    }

    pub(crate) fn values_in(&self, formula: &Formula) -> Cow<'a, [Name]> {
        let mut held = self
            .values
            .iter()
            .zip(&self.has)
            .filter(|(_, has)| formula.holds(has));
        let first = held
            .next()
            .map_or(&[][..], |(&value, _)| std::slice::from_ref(value));
        match held.next().filter(|_| self.var.is_none()) {
            None => Cow::Borrowed(first),
            Some(second) => {
                let others = [second].into_iter().chain(held).map(|(&value, _)| value);
                first.iter().chain(others).cloned().collect()
            }
        }
    }
}

impl<'a> Encoder<'a> {
    /// What the request, or else the configuration, or else the recipe would have.
    pub(crate) fn defaults(&self, package: &str, definition: &'a VariantDefinition) -> &'a [Name] {
        let preferred = || {
            let values = self
                .problem
                .packages
                .variants(package)?
                .variants
                .value(&definition.name)?
                .values();
            let fits = definition.kind == VariantKind::Multi || values.len() == 1;
            (fits && !values.is_empty() && values.iter().all(|it| allows(definition, it)))
                .then_some(values)
        };
        self.requested_default(package, &definition.name)
            .or_else(preferred)
            .unwrap_or(&definition.default)
    }

    fn slot(&self, node: NodeId, definitions: &[VariantDefinition]) -> Option<usize> {
        self.package_of(node)
            .recipe
            .variants
            .element_offset(definitions.first()?)
    }

    pub(crate) fn stated_variant(
        &self,
        node: NodeId,
        definitions: &[VariantDefinition],
    ) -> Option<VariantId> {
        self.graph.nodes[node.0].variants[self.slot(node, definitions)?]
    }

    /// The variant called `name`, able to take `wanted` if the recipe allows that.
    pub(crate) fn variant(
        &mut self,
        node: NodeId,
        name: &str,
        wanted: &'a [Name],
    ) -> Option<VariantId> {
        let definitions = self.package_of(node).recipe.variant_definitions(name);
        let slot = self.slot(node, definitions)?;
        let Some(id) = self.graph.nodes[node.0].variants[slot] else {
            return Some(self.add_variant(node, slot, definitions, wanted));
        };
        for value in wanted {
            if self.variants.stated[id.0].index_of(value).is_none()
                && definitions.iter().any(|it| allows(it, value))
            {
                self.foresight
                    .values
                    .push([self.name_of(node).into(), name.into(), value.clone()]);
                self.outdated = true;
            }
        }
        Some(id)
    }

    /// States the variants whose defaults depend on more than the node's own attributes.
    pub(crate) fn state_delicate_variants(&mut self, node: NodeId) {
        let recipe = self.package_of(node).recipe;
        for definitions in by_name(&recipe.variants) {
            let delicate = definitions.iter().any(|definition| {
                let defaults = self.defaults(&recipe.name, definition);
                let mut values = definition.values.iter();
                !definition.when.dependencies.is_empty()
                    || has_extras(&definition.when)
                    || !defaults.iter().all(|it| allows(definition, it))
                    || values.any(|it| {
                        it.condition != ValueCondition::Always && defaults.contains(&it.value)
                    })
            });
            if delicate {
                self.variant(node, &definitions[0].name, &[]);
            }
        }
    }

    fn add_variant(
        &mut self,
        node: NodeId,
        slot: usize,
        definitions: &'a [VariantDefinition],
        wanted: &'a [Name],
    ) -> VariantId {
        let (recipe, group) = (self.package_of(node).recipe, self.graph.nodes[node.0].group);
        let foreseen = self.foresight.values.iter();
        let foreseen = foreseen
            .filter(|[package, name, _]| *package == recipe.name && *name == definitions[0].name);
        let foreseen = &*self
            .storage
            .names
            .alloc_extend(foreseen.map(|[.., value]| value.clone()));
        let mut values: Vec<&'a Name> = Vec::new();
        for definition in definitions.iter().rev() {
            let named = self
                .defaults(&recipe.name, definition)
                .iter()
                .chain(listed(definition));
            for value in named.chain(wanted).chain(foreseen) {
                if !values.contains(&value) && allows(definition, value) {
                    values.push(value);
                }
            }
        }
        let multi = definitions.iter().any(|it| it.kind == VariantKind::Multi);
        let var = (!multi).then(|| self.formula.variable(values.len() + 1, group));
        let has: Vec<Lit> = (1..=values.len() as u32)
            .map(|value| match var {
                Some(var) => self.formula.equals(var, value),
                None => self.formula.boolean(group),
            })
            .collect();
        // The variables start at what the variant has been taken for so far.
        if self.formula.holds(&self.is_built(node)) {
            let current = self.variant_values(node, definitions);
            for (_, has) in values
                .iter()
                .zip(&has)
                .filter(|(value, _)| current.contains(value))
            {
                self.formula.start_with(has);
            }
        }
        let id = VariantId(self.variants.stated.len());
        let waivers = Waivers::default();
        self.variants.stated.push(Variant {
            node,
            definitions,
            values,
            has,
            var,
            active: Vec::new(),
            waivers,
        });
        self.graph.nodes[node.0].variants[slot] = Some(id);

        self.variants.stated[id.0].active = self.active_literals(node, definitions);
        let cause = self.cause(Fact::Variant {
            recipe,
            definitions,
            limit: VariantLimit::Definition,
        });
        match var {
            Some(var) => self.limit_single(id, var, cause),
            None => self.limit_multi(id, cause),
        }
        self.limit_conditional_values(id);
        id
    }

    fn active_literals(&mut self, node: NodeId, definitions: &'a [VariantDefinition]) -> Vec<Lit> {
        let mut overridden = Conjunction::new();
        let mut active = Vec::new();
        for definition in definitions.iter().rev() {
            let when = self.built_and(node, &definition.when, Role::Trigger);
            let when = self.formula.all(&when);
            active.push(self.formula.all(&and(&overridden, when.clone())));
            overridden.push(!&when);
        }
        active.reverse();
        active
    }

    fn limit_single(&mut self, id: VariantId, var: Var, cause: Cause) {
        let Variant {
            node,
            definitions,
            ref values,
            ref active,
            ..
        } = self.variants.stated[id.0];
        let active = active.clone();
        let allowed = |definition| -> Values {
            (1..)
                .zip(values)
                .filter(|(_, value)| allows(definition, value))
                .map(|it| it.0)
                .collect()
        };
        let allowed: Vec<_> = definitions.iter().map(allowed).collect();
        let (defined, built) = (self.formula.nonzero(var), self.is_built(node));
        let is_plain = active == [built.clone()];
        self.formula
            .require(std::slice::from_ref(&defined), built, Cause::DEFINITION);
        let cause = if is_plain { Cause::DEFINITION } else { cause };
        for (active, allowed) in active.iter().zip(allowed) {
            self.formula.require(
                std::slice::from_ref(active),
                self.formula.among(var, allowed),
                cause,
            );
        }
        if !is_plain {
            self.formula.require_any(&[defined], &active, cause);
        }
    }

    fn limit_multi(&mut self, id: VariantId, cause: Cause) {
        let Variant {
            node,
            definitions,
            ref values,
            ref has,
            ref active,
            ..
        } = self.variants.stated[id.0];
        let (values, has, active) = (values.clone(), has.clone(), active.clone());
        let recipe = self.package_of(node).recipe;
        for (value, has) in values.iter().zip(&has) {
            let allowing = definitions
                .iter()
                .zip(&active)
                .filter(|(it, _)| allows(it, value));
            let allowing: Conjunction = allowing.map(|(_, active)| active.clone()).collect();
            self.formula
                .require_any(std::slice::from_ref(has), &allowing, cause);
        }
        let exclusive = self.cause(Fact::Variant {
            recipe,
            definitions,
            limit: VariantLimit::Exclusive,
        });
        for (definition, active) in definitions.iter().zip(&active) {
            let defaults = self.defaults(&recipe.name, definition);
            for (_, has) in values
                .iter()
                .zip(&has)
                .filter(|(value, _)| defaults.contains(value))
            {
                self.formula.want(has, active.clone());
            }
            self.formula
                .require_any(std::slice::from_ref(active), &has, Cause::DEFINITION);
            let guard = if definitions.len() == 1 {
                Lit::TRUE
            } else {
                active.clone()
            };
            self.separate_sets(definition, guard, &values, &has, exclusive);
        }
    }

    /// Keeps a multi-valued variant within one of its sets of values.
    fn separate_sets(
        &mut self,
        definition: &VariantDefinition,
        guard: Lit,
        values: &[&Name],
        has: &[Lit],
        cause: Cause,
    ) {
        let set_of = |(index, value): (usize, &&Name)| {
            let declared = definition
                .values
                .iter()
                .find(|it| it.value == **value)
                .and_then(|it| it.set);
            let alone = definition.kind != VariantKind::Multi || *value == NONE;
            if alone {
                (None, Some(index))
            } else {
                (declared, None)
            }
        };
        let labels: Vec<_> = values.iter().enumerate().map(set_of).collect();
        let mut sets = labels.clone();
        sets.sort_unstable();
        sets.dedup();
        if sets.len() < 2 {
            return;
        }
        let var = self
            .formula
            .variable(sets.len(), crate::sat::Group::UNWATCHED);
        let in_set = |label| {
            self.formula
                .equals(var, sets.partition_point(|it| it < label) as u32)
        };
        let in_set: Vec<_> = labels.iter().map(in_set).collect();
        if let Some(at) = has.iter().position(|has| self.formula.holds(has)) {
            self.formula.assume(&in_set[at]);
        }
        for (has, in_set) in has.iter().zip(in_set) {
            self.formula
                .require(&[guard.clone(), has.clone()], in_set, cause);
        }
    }

    fn limit_conditional_values(&mut self, id: VariantId) {
        let Variant {
            node, definitions, ..
        } = self.variants.stated[id.0];
        let recipe = self.package_of(node).recipe;
        let values = definitions.iter().flat_map(|definition| &definition.values);
        for value in values.filter(|it| it.condition != ValueCondition::Always) {
            let variant = &self.variants.stated[id.0];
            let Some(has) = variant
                .index_of(&value.value)
                .map(|at| variant.has[at].clone())
            else {
                continue;
            };
            let cause = self.cause(Fact::Variant {
                recipe,
                definitions,
                limit: VariantLimit::Conditional(value),
            });
            match &value.condition {
                ValueCondition::When(when) => {
                    self.impose(node, &[has], when, Source::Requirement, cause)
                }
                _ => self.formula.forbid(&[has], cause),
            }
        }
    }

    /// "The node is built, with this setting."
    pub(crate) fn variant_literals(
        &mut self,
        node: NodeId,
        setting: &'a Setting,
        role: Role,
    ) -> Conjunction {
        let wanted = setting.value.values();
        if wanted.is_empty() || is_automatic(&setting.name) {
            return Conjunction::new();
        }
        let addable = if role == Role::Goal { wanted } else { &[] };
        let Some(id) = self.variant(node, &setting.name, addable) else {
            return [Lit::FALSE].into_iter().collect();
        };
        let variant = &self.variants.stated[id.0];
        let has = |value: &Name| {
            variant
                .index_of(value)
                .map_or(Lit::FALSE, |at| variant.has[at].clone())
        };
        let mut parts: Conjunction = wanted.iter().map(has).collect();
        if setting.value.is_exact() && variant.var.is_none() {
            let others = variant
                .values
                .iter()
                .zip(&variant.has)
                .filter(|(it, _)| !wanted.contains(it));
            parts.extend(others.map(|(_, has)| !has));
        }
        parts
    }

    /// Sets a variant on the node while `guard` holds. `if_built` adds that the node is built.
    pub(crate) fn impose_variant(
        &mut self,
        node: NodeId,
        guard: &[Lit],
        if_built: &[Lit],
        setting: &'a Setting,
        source: Source,
        cause: Cause,
    ) {
        if setting.propagate {
            self.propagate_variant(node, guard, setting, cause);
            if self
                .package_of(node)
                .recipe
                .variant_definitions(&setting.name)
                .is_empty()
            {
                return;
            }
        }
        for part in self.variant_literals(node, setting, Role::Goal) {
            self.formula.require(if_built, part, cause);
        }
        self.note_setter(node, guard, setting, source);
    }
}
