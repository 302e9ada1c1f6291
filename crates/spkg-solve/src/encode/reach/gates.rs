//! The choices that let a step be taken: how dear each is, and its literal.

use spkg_spec::Spec;

use super::Goal;
use super::map::{ANY_VALUE, Directive, Place, SettingId, StepKind, Subject};
use crate::encode::Encoder;
use crate::encode::graph::virtuals::provider_criterion;
use crate::encode::terms::{Language, Match, NodeId, Owner, PackageId, Pending, Role, VirtualId};
use crate::encode::variants::setters::Holder;
use crate::sat::{Conjunction, Lit, Values};
use crate::{Criterion, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    /// The place is the root of this request.
    Root(usize, Place),
    /// The condition of the step with this index holds.
    Step(Place, usize),
    /// Likewise, and the step sets the variant that is the goal.
    Sets(Place, usize),
    /// An edge from the first place leads to this copy, as the compiler for a language if one is given.
    Copy(Place, Place, Option<Language>),
    /// This is the copy that the roots share.
    Shared(Place),
    /// Some copy of a package pays for this value.
    Paid(SettingId),
}

/// How much it takes to open a gate, in the order of the criteria that it would cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// It is open in the working model.
    Open,
    /// It is probably open as soon as the graph gets there.
    Likely,
    /// It was in an earlier cut for the same goal.
    Earlier,
    /// Several models of this level have found it worth its cost.
    Liked,
    /// One or two have.
    Tried,
    /// It costs only where the optimum is already fixed, and may be what that optimum pays for.
    Afforded,
    /// It takes another version, compiler or copy.
    Version,
    Provider,
    Variant,
    /// It takes another version or variant of a root.
    Root,
    /// It cannot open, but a refusal may have to say why.
    Refuted,
    Never,
}

impl<'a> Encoder<'a> {
    /// The tier of something that the clauses rule out.
    fn ruled_out(&self) -> Tier {
        if self.cost.progress.has_solution() {
            Tier::Never
        } else {
            Tier::Refuted
        }
    }

    /// The tier of a literal that cannot hold, if it cannot.
    fn if_impossible(&self, literal: &Lit) -> Option<Tier> {
        if self.formula.settled(literal).is_false() {
            return Some(Tier::Never);
        }
        self.formula.is_refuted(literal).then(|| self.ruled_out())
    }

    /// The tier of a literal that holds or cannot hold.
    fn if_plain(&self, literal: &Lit) -> Option<Tier> {
        if self.formula.holds(literal) {
            return Some(Tier::Open);
        }
        self.if_impossible(literal)
    }

    fn known_node(&self, package: PackageId, copy: usize) -> Option<NodeId> {
        self.graph.packages[package.0].copies.get(copy).copied()
    }

    fn node_at(&mut self, place: Place) -> Option<NodeId> {
        match self.subject(place.name) {
            Subject::Package(package) => Some(self.copy(package, place.copy)),
            _ => None,
        }
    }

    /// The node at a place, if the working model has it.
    pub(super) fn present_node(&mut self, place: Place) -> Option<NodeId> {
        let Subject::Package(package) = self.subject(place.name) else {
            return None;
        };
        let node = self.known_node(package, place.copy)?;
        (self.formula.value(self.graph.nodes[node.0].var) != 0).then_some(node)
    }

    fn is_working_root(&self, node: NodeId) -> bool {
        self.graph
            .working
            .roots
            .iter()
            .any(|&(_, root)| root == node)
    }

    /// The tier of "this copy takes one of `values`", if it cannot.
    pub(super) fn if_cannot_take(
        &self,
        id: PackageId,
        copy: usize,
        values: &Values,
    ) -> Option<Tier> {
        let (package, node) = (&self.graph.packages[id.0], self.known_node(id, copy));
        // Once a criterion is fixed, whatever was not priced for it can cost nothing there.
        let must_be_free = |criterion: Criterion, scope| {
            let priced = node.map_or(0, |node| self.graph.nodes[node.0].priced);
            !package.is_runtime
                && self
                    .cost
                    .progress
                    .forbids_more(criterion.level(scope), priced)
        };
        let mut values = values.clone();
        if must_be_free(Criterion::Builds, Scope::Graph) {
            values = values.without(&package.built);
        } else if must_be_free(Criterion::Versions, Scope::Built) {
            let is_free = |&value: &u32| !package.built.has(value) || package.badness(value) == 0;
            values = values.iter().filter(is_free).collect();
        }
        match node {
            Some(node) => self.if_impossible(&self.takes(node, values)),
            None if values == Values::NONE => Some(Tier::Never),
            None => (package.unbuildable.is_some() && values.within(&package.built))
                .then(|| self.ruled_out()),
        }
    }

    pub(super) fn tier_of(&mut self, gate: Gate) -> Tier {
        let tier = self.tier_by_cost(gate);
        let criterion = match tier {
            Tier::Version => Criterion::Versions,
            Tier::Provider => Criterion::Providers,
            Tier::Variant => Criterion::Variants,
            Tier::Root => Criterion::RootVariants,
            _ => return tier,
        };
        match self.reach.offers.times_taken(gate) {
            3.. => Tier::Liked,
            1.. => Tier::Tried,
            0 if self.cost.progress.has_fixed(criterion) => Tier::Afforded,
            0 => tier,
        }
    }

    fn tier_by_cost(&mut self, gate: Gate) -> Tier {
        match gate {
            Gate::Root(request, place) => {
                let literal = self.root_literal(request, place);
                self.if_plain(&literal).unwrap_or(Tier::Root)
            }
            Gate::Step(place, index) => {
                let known = self.reach.conditions.get(&gate);
                let known = known.and_then(|literal| self.if_plain(literal));
                known.unwrap_or_else(|| self.step_tier(place, index))
            }
            Gate::Sets(place, index) => self.step_tier(place, index).max(Tier::Likely),
            Gate::Copy(from, to, _) => self.copy_tier(from, to),
            Gate::Shared(place) => {
                let literal = self.shared_literal(place);
                self.if_plain(&literal).unwrap_or(Tier::Provider)
            }
            Gate::Paid(setting) => self.paid_tier(setting),
        }
    }

    fn step_tier(&mut self, place: Place, index: usize) -> Tier {
        let steps = self.steps_from(place.name);
        let step = &steps[index];
        match (&step.kind, self.subject(place.name)) {
            (StepKind::Directive(directive), Subject::Package(package)) => {
                let own = self.directive_tier(package, place.copy, directive);
                if own >= Tier::Refuted || directive.language.is_some() {
                    return own;
                }
                match self.subject(step.to) {
                    Subject::Package(target) if self.accepts_nothing(directive, target) => {
                        self.ruled_out()
                    }
                    _ => own,
                }
            }
            (StepKind::Reused { values, .. }, Subject::Package(package)) => {
                let node = self.known_node(package, place.copy);
                let is_otherwise = node.is_some_and(|node| {
                    self.graph.working.contains(node)
                        && !self.formula.holds(&self.takes(node, values.clone()))
                });
                let tier = if is_otherwise {
                    Tier::Version
                } else {
                    Tier::Likely
                };
                self.if_cannot_take(package, place.copy, values)
                    .unwrap_or(tier)
            }
            (
                &StepKind::Provider {
                    is_first_choice,
                    may_cost_nothing,
                },
                Subject::Virtual(id),
            ) => {
                let chosen = self.is_provider(id, self.reach.map.name(step.to));
                self.if_plain(&chosen)
                    .unwrap_or_else(|| self.provider_tier(id, is_first_choice, may_cost_nothing))
            }
            _ => Tier::Version,
        }
    }

    fn provider_tier(&self, id: VirtualId, is_first_choice: bool, may_cost_nothing: bool) -> Tier {
        let it = &self.graph.virtuals[id.0];
        let level = provider_criterion(it.name).level(Scope::Built);
        if !it.prepared && !may_cost_nothing && self.cost.progress.forbids_more(level, 0) {
            Tier::Never
        } else if is_first_choice && self.formula.value(it.var) == 0 {
            Tier::Likely
        } else {
            Tier::Provider
        }
    }

    fn directive_tier(&self, id: PackageId, copy: usize, directive: &Directive<'a>) -> Tier {
        let (package, when) = (&self.graph.packages[id.0], &directive.dependency.when);
        let is_own = when.name.as_ref().is_none_or(|it| it == package.name());
        let versions = directive.applies_to.get_or_init(|| {
            let range = when.arch.target.as_ref();
            if !is_own {
                package.built.clone()
            } else if range
                .is_none_or(|range| self.graph.targets.iter().any(|it| range.contains(it)))
            {
                self.buildable_as(id, when)
            } else {
                Values::NONE
            }
        });
        if let Some(tier) = self.if_cannot_take(id, copy, versions) {
            return tier;
        }
        let node = self.known_node(id, copy);
        if let Some(tier) = node.and_then(|it| self.if_variants_clash(it, when).filter(|_| is_own))
        {
            return tier;
        }
        let Some(node) = node.filter(|&it| self.graph.working.contains(it)) else {
            let is_usual = package.order.first().is_some_and(|&it| versions.has(it));
            return match is_usual && when.dependencies.is_empty() && when.arch.is_any() {
                true => Tier::Likely,
                false => Tier::Version,
            };
        };
        if !versions.has(self.formula.value(self.graph.nodes[node.0].var)) {
            return match self.is_working_root(node) {
                true => Tier::Root,
                false => Tier::Version,
            };
        }
        match self.may_hold(node, self.graph.working.edges(node), when, Match::Strict) {
            true => Tier::Likely,
            false => Tier::Version,
        }
    }

    fn if_variants_clash(&self, node: NodeId, when: &Spec) -> Option<Tier> {
        let recipe = self.package_of(node).recipe;
        when.variants.iter().find_map(|setting| {
            let id = self.stated_variant(node, recipe.variant_definitions(&setting.name))?;
            let variant = &self.variants.stated[id.0];
            let values = setting.value.values().iter();
            values
                .filter_map(|value| variant.index_of(value))
                .find_map(|at| self.if_impossible(&variant.has[at]))
        })
    }

    fn accepts_nothing(&self, directive: &Directive<'a>, target: PackageId) -> bool {
        let values = directive
            .accepts
            .get_or_init(|| self.allowed_values(target, &directive.dependency.spec));
        let mut copies = 0..self.graph.packages[target.0].max_copies;
        copies.all(|copy| self.if_cannot_take(target, copy, values).is_some())
    }

    fn copy_tier(&mut self, from: Place, to: Place) -> Tier {
        let Subject::Package(target) = self.subject(to.name) else {
            return Tier::Never;
        };
        let owner = match self.subject(from.name) {
            Subject::Package(package) => self.known_node(package, from.copy).map(Owner::Node),
            Subject::Virtual(id) => Some(Owner::Virtual(id)),
            Subject::Nothing => None,
        };
        let chosen = owner.and_then(|owner| self.chosen(owner, target));
        match chosen.map_or(0, |node| self.graph.nodes[node.0].copy) == to.copy {
            true => Tier::Likely,
            false => Tier::Version,
        }
    }

    fn paid_tier(&mut self, setting: SettingId) -> Tier {
        let it = &self.reach.map.settings[setting.0];
        let (name, value) = (it.variant, it.value);
        let (Subject::Package(id), false) = (self.subject(it.package), value == ANY_VALUE) else {
            return Tier::Never;
        };
        let package = &self.graph.packages[id.0];
        let mut requests = self.requests_for(Some(id)).iter();
        let is_root =
            package.max_copies == 1 && requests.any(|&it| self.graph.requests[it].active.is_true());
        let (criterion, usual) = match is_root {
            true => (Criterion::RootVariants, Tier::Root),
            false => (Criterion::Variants, Tier::Variant),
        };
        let level = criterion.level(package.build_scope());
        let definitions = package.recipe.variant_definitions(name);
        let of_copy = |copy| {
            let node = self.known_node(id, copy);
            let stated = node.and_then(|node| self.stated_variant(node, definitions));
            let variant = stated.map(|id| &self.variants.stated[id.0]);
            if (self.cost.progress).forbids_more(level, variant.map_or(0, |it| it.waivers.priced)) {
                return Tier::Never;
            }
            let known = variant.and_then(|variant| {
                let at = variant.index_of(value)?;
                self.if_plain(variant.waivers.paid.get(at).unwrap_or(&variant.has[at]))
            });
            known.unwrap_or(usual)
        };
        let copies = 0..package.max_copies;
        copies.map(of_copy).min().unwrap_or(Tier::Never)
    }

    fn root_literal(&mut self, request: usize, place: Place) -> Lit {
        match self.node_at(place) {
            Some(node) => self.is_root_of(request, node),
            None => self.graph.requests[request].active.clone(),
        }
    }

    /// This holds anyway until some model has had two copies where it may have only one.
    fn shared_literal(&mut self, place: Place) -> Lit {
        match self.subject(place.name) {
            Subject::Package(id) if self.is_held_to_one_copy(id) => {
                let node = self.copy(id, place.copy);
                self.is_shared_copy(node)
            }
            _ => Lit::TRUE,
        }
    }

    /// "The gate is open."
    pub(super) fn gate_literal(&mut self, gate: Gate, goal: Goal<'a>, tier: Tier) -> Lit {
        match gate {
            Gate::Root(request, place) => self.root_literal(request, place),
            Gate::Step(place, index) => {
                let literal = self.step_literal(place, index, tier);
                self.reach.conditions.insert(gate, literal.clone());
                literal
            }
            Gate::Sets(place, index) => self.setter_literal(place, index, goal),
            Gate::Copy(from, to, language) => self.copy_literal(from, to, language),
            Gate::Shared(place) => self.shared_literal(place),
            Gate::Paid(setting) => self.paid_literal(setting),
        }
    }

    fn step_literal(&mut self, place: Place, index: usize, tier: Tier) -> Lit {
        let steps = self.steps_from(place.name);
        let step = &steps[index];
        if let Subject::Virtual(id) = self.subject(place.name) {
            let provider = self.reach.map.name(step.to);
            if let Subject::Package(_) = self.subject(step.to) {
                self.state_provider(id, provider);
            }
            return self.is_provider(id, provider);
        }
        let Some(node) = self.node_at(place) else {
            return Lit::FALSE;
        };
        let parts = match &step.kind {
            StepKind::Directive(directive) => {
                // The directive itself may be what refutes it.
                if tier == Tier::Refuted {
                    self.state_now(node, Pending::Dependency(directive.index));
                }
                self.built_and(node, &directive.dependency.when, Role::Trigger)
            }
            StepKind::Reused { values, .. } => {
                let takes = self.takes(node, values.clone());
                let in_full = self.brings_along(node, step.types);
                [takes, in_full].into_iter().collect()
            }
            _ => Conjunction::new(),
        };
        self.formula.all(&parts)
    }

    fn setter_literal(&mut self, place: Place, index: usize, goal: Goal<'a>) -> Lit {
        let (Goal::Set(id, value), Some(node)) = (goal, self.node_at(place)) else {
            return Lit::FALSE;
        };
        let holder = match &self.steps_from(place.name)[index].kind {
            StepKind::Directive(it) => Holder::Directive(Pending::Dependency(it.index)),
            &StepKind::Aside(holder) => holder,
            _ => return Lit::FALSE,
        };
        self.state_holder(node, holder);
        let ways = [Some(node), None].map(|by| self.setter_guards(id, value, by));
        self.formula.any(&ways.concat())
    }

    fn copy_literal(&mut self, from: Place, to: Place, language: Option<Language>) -> Lit {
        let Some(child) = self.node_at(to) else {
            return Lit::FALSE;
        };
        let (subject, parent) = (self.subject(from.name), self.node_at(from));
        match (subject, parent, language) {
            (Subject::Virtual(id), ..) => self.chooses(Owner::Virtual(id), child),
            (_, None, _) => Lit::FALSE,
            (_, Some(parent), None) => {
                let chosen = self.chooses(Owner::Node(parent), child);
                let edge = self.has_edge_to(parent, child, &|_| true);
                self.formula.all(&[chosen, edge])
            }
            (_, Some(parent), Some(language)) => {
                let package = self.graph.nodes[child.0].package;
                let entries = self.graph.compilers.entries();
                let entries: Vec<_> = entries.filter(|(_, it)| it.package == package).collect();
                let mut ways = Conjunction::new();
                for (value, entry) in entries {
                    let uses = self.compiled_by(parent, language, &Values::one(value));
                    let is_it = self.takes(child, Values::one(entry.value));
                    ways.push(self.formula.all(&[uses, is_it]));
                }
                self.formula.any(&ways)
            }
        }
    }

    fn paid_literal(&mut self, setting: SettingId) -> Lit {
        let it = &self.reach.map.settings[setting.0];
        let (name, value) = (it.variant, it.value);
        let Subject::Package(package) = self.subject(it.package) else {
            return Lit::FALSE;
        };
        let mut ways = Conjunction::new();
        for node in self.copies(package) {
            if let Some(id) = self.variant(node, name, &[])
                && let Some(at) = self.variants.stated[id.0].index_of(value)
            {
                ways.push(self.paid_values(id)[at].clone());
            }
        }
        self.formula.any(&ways)
    }
}
