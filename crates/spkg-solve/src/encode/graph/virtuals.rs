//! Virtuals other than languages. Each has one provider in the whole graph.

use std::rc::Rc;

use smallvec::SmallVec;
use spkg_recipe::Generation;
use spkg_spec::{Name, Spec, VersionList};

use super::copies::{Demand, Want};
use super::runtimes::FORTRAN_RUNTIME;
use crate::encode::Encoder;
use crate::encode::terms::{
    Fact, Language, NodeId, Owner, PackageId, Role, Rule, RuleKind, Source, VirtualId, and,
};
use crate::sat::{Cause, Conjunction, Cost, Group, Lit, Values, Var};
use crate::{Criterion, Scope};

/// The weight of a provider that the configuration does not list.
const UNLISTED_WEIGHT: u32 = 100;

/// Once walks have come upon this many providers of a virtual, all of them are stated.
const PATIENCE: usize = 3;

pub(crate) struct Virtual<'a> {
    pub(crate) name: &'a Name,
    pub(crate) providers: &'a [Name],
    /// 0, or one more than the index of the provider.
    pub(crate) var: Var,
    pub(crate) group: Group,
    pub(crate) choices: SmallVec<[(PackageId, Var); 2]>,
    rules: &'a [Rule],
    weights: Vec<u32>,
    /// Whether the providers are ranked and the rules stated, which waits for the first use.
    pub(crate) prepared: bool,
    /// The providers whose conditions are stated.
    activated: Values,
    /// Those that a walk has come upon.
    tried: Values,
    /// For each range of versions that was named, "the virtual's version lies in it".
    ranges: Vec<(&'a VersionList, Lit)>,
    /// What is asked of the provider, whichever it is.
    demands: Vec<Demand<'a>>,
}

impl<'a> Encoder<'a> {
    /// The virtual called `name`, unless that is a language or no virtual.
    pub(crate) fn virtual_named(&mut self, name: &'a str) -> Option<VirtualId> {
        if let Some(&known) = self.graph.virtual_ids.get(name) {
            return known;
        }
        let is_virtual = Language::named(name).is_none() && self.problem.recipes.is_virtual(name);
        let id = is_virtual.then(|| {
            let providers = self
                .storage
                .names
                .alloc_extend(self.problem.recipes.providers(name));
            let group = self.formula.group();
            self.graph.virtuals.push(Virtual {
                name: self.storage.names.alloc(name.into()),
                var: self.formula.variable(providers.len() + 1, group),
                providers,
                group,
                choices: SmallVec::new(),
                rules: &[],
                weights: Vec::new(),
                prepared: false,
                activated: Values::NONE,
                tried: Values::NONE,
                ranges: Vec::new(),
                demands: Vec::new(),
            });
            VirtualId(self.graph.virtuals.len() - 1)
        });
        self.graph.virtual_ids.insert(name, id);
        id
    }

    /// For each dependency directive of the node, the virtual that it names.
    pub(crate) fn dependency_virtuals(&mut self, node: NodeId) -> Rc<[Option<VirtualId>]> {
        if let Some(known) = &self.package_of(node).virtuals {
            return known.clone();
        }
        let ids: Rc<[_]> = self
            .dependencies(node)
            .map(|it| self.virtual_named(it.spec.name_or_empty()))
            .collect();
        self.graph.packages[self.graph.nodes[node.0].package.0]
            .virtuals
            .insert(ids)
            .clone()
    }

    /// "The virtual is in the graph, from a provider that `keep` accepts."
    pub(crate) fn provider_among(&self, id: VirtualId, keep: impl Fn(&str) -> bool) -> Lit {
        let Virtual { providers, var, .. } = self.graph.virtuals[id.0];
        let values = (1..)
            .zip(providers)
            .filter(|(_, name)| keep(name))
            .map(|(value, _)| value);
        self.formula.among(var, values.collect())
    }

    pub(crate) fn is_provider(&self, id: VirtualId, package: &str) -> Lit {
        self.provider_among(id, |name| name == package)
    }

    /// "The virtual's version lies in `versions`."
    ///
    /// Ranges that meet in pairs have a version in common, so no variable holds the version itself.
    pub(crate) fn virtual_version(&mut self, id: VirtualId, versions: &'a VersionList) -> Lit {
        if versions.is_any() {
            return Lit::TRUE;
        }
        let Virtual { ranges, group, .. } = &mut self.graph.virtuals[id.0];
        if let Some((_, known)) = ranges.iter().find(|(known, _)| *known == versions) {
            return known.clone();
        }
        let inside = self.formula.boolean(*group);
        for (_, narrower) in ranges.iter().filter(|(other, _)| other.satisfies(versions)) {
            self.formula
                .define(std::slice::from_ref(narrower), inside.clone());
        }
        for (other, literal) in ranges.iter() {
            if !other.intersects(versions) {
                self.formula
                    .forbid(&[inside.clone(), literal.clone()], Cause::DEFINITION);
            } else if versions.satisfies(other) {
                self.formula.require(
                    std::slice::from_ref(&inside),
                    literal.clone(),
                    Cause::DEFINITION,
                );
            }
        }
        ranges.push((versions, inside.clone()));
        inside
    }

    /// While `guard` holds, the virtual is in the graph as `spec` asks.
    pub(crate) fn demand_virtual(
        &mut self,
        id: VirtualId,
        guard: &[Lit],
        spec: &'a Spec,
        source: Source,
        cause: Cause,
    ) {
        self.prepare_virtual(id);
        self.formula.require(
            guard,
            self.formula.nonzero(self.graph.virtuals[id.0].var),
            cause,
        );
        let version = self.virtual_version(id, &spec.versions);
        self.formula.require(guard, version, cause);
        if let Source::Dependent(node) = source {
            // A virtual has no variants. Spack once ignored them; now nothing can meet them.
            let is_current = self.package_of(node).recipe.generation == Generation::Current;
            if is_current && !spec.variants.is_empty() {
                self.formula.forbid(guard, cause);
            }
            return;
        }
        let of_provider = Spec {
            name: None,
            versions: VersionList::any(),
            ..spec.clone()
        };
        if !of_provider.is_unconstrained() {
            let want = Want::Spec(self.storage.specs.alloc(of_provider), source);
            self.graph.virtuals[id.0].demands.push(Demand::new(
                Owner::Virtual(id),
                guard,
                want,
                cause,
            ));
        }
    }

    /// A provider's place among those that rules and `providers` name. It pays for each mention.
    pub(crate) fn provider_weights(
        &self,
        name: &str,
        rules: &[Rule],
        providers: &[Name],
    ) -> Vec<u32> {
        let named = |kind| {
            let unconditional = rules
                .iter()
                .filter(move |it| it.kind == kind && it.when.is_empty());
            unconditional
                .flat_map(|it| &it.members)
                .filter(|it| it.name.is_some())
        };
        let by_rule = named(RuleKind::Require).chain(named(RuleKind::Prefer));
        let configured = self
            .problem
            .packages
            .providers
            .get(name)
            .into_iter()
            .flatten();
        let mut listed: Vec<Spec> = Vec::new();
        for entry in by_rule
            .map(|it| Spec::named(it.name_or_empty()))
            .chain(configured.map(|it| it.value.clone()))
        {
            if !listed.contains(&entry)
                && !named(RuleKind::Conflict).any(|it| it.is_unconstrained() && *it == entry)
            {
                listed.push(entry);
            }
        }
        let weight = |provider: &Name| {
            let places = (0..)
                .zip(&listed)
                .filter(|(_, it)| it.name.as_ref() == Some(provider));
            places
                .map(|(place, _)| place)
                .reduce(|a, b| a + b)
                .unwrap_or(UNLISTED_WEIGHT)
        };
        providers.iter().map(weight).collect()
    }

    /// Ranks the providers and states what follows from their names alone, so that the search need
    /// not read a provider's recipe to learn that it is out or dear.
    fn prepare_virtual(&mut self, id: VirtualId) {
        if std::mem::replace(&mut self.graph.virtuals[id.0].prepared, true) {
            return;
        }
        let Virtual {
            name,
            providers,
            var,
            ..
        } = self.graph.virtuals[id.0];
        let rules = self.virtual_rules(name);
        let weights = self.provider_weights(name, rules, providers);
        let mut rule_weights = vec![0; providers.len() + 1];
        for rule in rules.iter().filter(|rule| rule.when.is_empty()) {
            for (weight, provider) in rule_weights[1..].iter_mut().zip(providers) {
                *weight += rule.first_member_for(name, provider).unwrap_or(0) as u32;
            }
            let ruled_out = self.provider_among(id, |it| rule.first_member_for(name, it).is_none());
            let cause = self.cause(Fact::Rule(name, rule));
            self.formula.forbid(&[ruled_out], cause);
        }
        let mut if_built = vec![0; providers.len() + 1];
        let mut order = Vec::new();
        for (value, (provider, &weight)) in (1..).zip(providers.iter().zip(&weights)) {
            let is_free = self.may_count_as_reused(provider);
            if_built[value as usize] = if is_free { 0 } else { weight };
            let asked = self
                .specs
                .iter()
                .flat_map(Spec::nodes)
                .any(|it| it.name.as_ref() == Some(provider));
            order.push((
                !asked,
                rule_weights[value as usize],
                !is_free,
                weight,
                value,
            ));
        }
        order.sort_unstable();
        self.formula
            .prefer(var, order.into_iter().map(|it| it.4).collect());
        for (level, weights) in [
            (Criterion::Requirements.level(Scope::Graph), rule_weights),
            (provider_criterion(name).level(Scope::Built), if_built),
        ] {
            self.formula.charge(
                level,
                Cost {
                    guard: Conjunction::new(),
                    var,
                    weights: weights.into(),
                },
            );
        }
        (
            self.graph.virtuals[id.0].rules,
            self.graph.virtuals[id.0].weights,
        ) = (rules, weights);
    }

    pub(crate) fn may_count_as_reused(&mut self, package: &'a str) -> bool {
        self.graph.runtimes.includes(package) || !self.concretes_named(package).is_empty()
    }

    /// The provider in the working model, with its conditions stated.
    pub(crate) fn provider(&mut self, id: VirtualId) -> Option<PackageId> {
        self.prepare_virtual(id);
        let var = self.graph.virtuals[id.0].var;
        self.formula.assume(&self.formula.nonzero(var));
        let value = self.formula.value(var);
        let it = &mut self.graph.virtuals[id.0];
        if !it.tried.has(value) {
            it.tried = it.tried.or(&Values::one(value));
            if it.tried.iter().count() == PATIENCE {
                self.state_all_providers(id);
            }
        }
        self.stated_provider(id, value)
    }

    /// Once the search goes from provider to provider, each that is plainly out would cost a search.
    fn state_all_providers(&mut self, id: VirtualId) {
        for (value, name) in (1..).zip(self.graph.virtuals[id.0].providers) {
            let is_chosen = self.formula.equals(self.graph.virtuals[id.0].var, value);
            // A recipe that does not load is reported only if a graph needs it.
            if !is_chosen.is_false()
                && self.problem.recipes.recipe(name, None).is_ok()
                && let Some(package) = self.stated_provider(id, value)
            {
                let node = self.copy(package, 0);
                self.state_ahead(node);
            }
        }
    }

    /// States the conditions of a provider, though the working model may have another.
    pub(crate) fn state_provider(&mut self, id: VirtualId, name: &str) {
        self.prepare_virtual(id);
        let mut providers = (1..).zip(self.graph.virtuals[id.0].providers);
        if let Some((value, _)) = providers.find(|(_, it)| *it == name) {
            self.stated_provider(id, value);
        }
    }

    fn stated_provider(&mut self, id: VirtualId, value: u32) -> Option<PackageId> {
        let Virtual { providers, var, .. } = self.graph.virtuals[id.0];
        let package = self.package(providers.get((value as usize).checked_sub(1)?)?);
        if !self.graph.virtuals[id.0].activated.has(value) {
            self.graph.virtuals[id.0].activated =
                self.graph.virtuals[id.0].activated.or(&Values::one(value));
            match package {
                Some(package) => self.activate(id, value, package),
                None => self
                    .formula
                    .forbid(&[self.formula.equals(var, value)], Cause::DEFINITION),
            }
        }
        package
    }

    fn activate(&mut self, id: VirtualId, value: u32, package: PackageId) {
        let Virtual {
            name,
            var,
            rules,
            ref weights,
            ref demands,
            ..
        } = self.graph.virtuals[id.0];
        let (weight, demands) = (weights[value as usize - 1], demands.clone());
        let recipe = self.graph.packages[package.0].recipe;
        let chosen = self.formula.equals(var, value);
        let cause = self.cause(Fact::Provides(recipe, name));
        let want = Want::Spec(
            self.storage.specs.alloc(Spec::default()),
            Source::Requirement,
        );
        self.demand(
            package,
            Demand::new(
                Owner::Virtual(id),
                std::slice::from_ref(&chosen),
                want,
                cause,
            ),
        );
        for demand in demands {
            self.demand(
                package,
                Demand {
                    guard: and(&demand.guard, chosen.clone()),
                    ..demand
                },
            );
        }
        let splits_weight = self.may_count_as_reused(&recipe.name);
        for node in self.copies(package) {
            let guard = [chosen.clone(), self.chooses(Owner::Virtual(id), node)];
            let provides = self.provides(node, id, &guard, cause);
            self.formula.require(&guard, provides, cause);
            for rule in rules {
                self.state_virtual_rule(id, node, &guard, rule);
            }
            for scope in [Scope::Built, Scope::Reused]
                .into_iter()
                .filter(|_| splits_weight)
            {
                let guard = and(&guard, self.takes(node, self.counted_values(node, scope)));
                self.formula.charge(
                    provider_criterion(name).level(scope),
                    Cost::flat(guard, weight),
                );
            }
        }
        self.defer_to_roots(id, &recipe.name, chosen);
    }

    /// "The node provides the virtual." While `guard` holds, it also limits the virtual's version.
    fn provides(&mut self, node: NodeId, id: VirtualId, guard: &[Lit], cause: Cause) -> Lit {
        let name = self.graph.virtuals[id.0].name;
        let mut ways = Conjunction::new();
        for provided in self
            .package_of(node)
            .recipe
            .provided
            .iter()
            .filter(|it| it.spec.name.as_ref() == Some(name))
        {
            let when = self.meets(node, &provided.when, Role::Trigger);
            let version = self.virtual_version(id, &provided.spec.versions);
            self.formula
                .require(&[guard, &when].concat(), version, cause);
            ways.push(self.formula.all(&when));
        }
        self.formula.any(&ways)
    }

    /// A root that provides the virtual is its provider.
    fn defer_to_roots(&mut self, id: VirtualId, provider: &str, chosen: Lit) {
        let Virtual {
            name, providers, ..
        } = self.graph.virtuals[id.0];
        let is_root = |name: &str| self.specs.iter().any(|root| root.name_or_empty() == name);
        if is_root(provider) {
            return;
        }
        let roots: Vec<_> = providers.iter().filter(|it| is_root(it)).collect();
        for root in roots {
            let Some(package) = self.package(root) else {
                continue;
            };
            let cause = self.cause(Fact::RootProvides(root, name));
            for node in self.copies(package) {
                let provides = self.provides(node, id, &[Lit::FALSE], Cause::DEFINITION);
                let is_root = self.is_root(node);
                self.formula
                    .forbid(&[chosen.clone(), is_root, provides], cause);
            }
        }
    }
}

pub(crate) fn provider_criterion(name: &str) -> Criterion {
    if name == FORTRAN_RUNTIME {
        Criterion::RuntimeProviders
    } else {
        Criterion::Providers
    }
}
