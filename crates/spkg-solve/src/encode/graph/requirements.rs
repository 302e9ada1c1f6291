//! Requirements, preferences and conflicts, from recipes and configuration alike.

use spkg_config::{PackageSettings, Requirement};
use spkg_recipe::{Recipe, RuntimeRule};
use spkg_spec::Spec;

use super::copies::{Demand, Want};
use crate::encode::Encoder;
use crate::encode::terms::{
    Fact, NodeId, Owner, PackageId, Role, Rule, RuleKind, Source, VirtualId, WRAPPED_LANGUAGES,
    allows, and, is_automatic,
};
use crate::sat::{Cause, Conjunction, Cost, Lit};
use crate::{Criterion, Scope};

fn sections(settings: &PackageSettings) -> [(RuleKind, &[Requirement]); 3] {
    [
        (RuleKind::Require, &settings.require),
        (RuleKind::Prefer, &settings.prefer),
        (RuleKind::Conflict, &settings.conflict),
    ]
}

/// Whether an alternative of a rule under `all` makes sense for this package.
fn suits(recipe: &Recipe, kind: RuleKind, spec: &Spec) -> bool {
    let is_toolchain = recipe.has_tag("runtime") || recipe.has_tag("compiler");
    let mut needs = recipe.dependencies.iter().map(|it| it.spec.name_or_empty());
    let compiles = needs.any(|name| WRAPPED_LANGUAGES.iter().any(|it| it.name() == name));
    // Dependencies there are nearly always `%compiler`, which is for what gets compiled.
    let takes_dependencies = kind != RuleKind::Require || (compiles && !is_toolchain);
    let knows_variants = spec
        .variants
        .iter()
        .filter(|it| !it.propagate)
        .all(|setting| {
            let mut definitions = recipe.variant_definitions(&setting.name).iter();
            is_automatic(&setting.name)
                || definitions
                    .any(|it| setting.value.values().iter().all(|value| allows(it, value)))
        });
    knows_variants
        && spec.name.as_ref().is_none_or(|name| *name == recipe.name)
        && (takes_dependencies || spec.dependencies.is_empty())
}

impl<'a> Encoder<'a> {
    pub(crate) fn virtual_rules(&self, name: &str) -> &'a [Rule] {
        let sections = self
            .problem
            .packages
            .get(name)
            .into_iter()
            .flat_map(sections);
        let rules = sections
            .flat_map(|(kind, entries)| entries.iter().map(move |it| Rule::configured(kind, it)));
        self.storage
            .rules
            .alloc_extend(rules.chain(self.extra_preferences(name)))
    }

    fn extra_preferences(&self, name: &str) -> impl Iterator<Item = Rule> {
        let own = self
            .problem
            .preferences
            .iter()
            .filter(move |(subject, _)| subject == name);
        own.map(|(_, spec)| Rule::new(RuleKind::Prefer, spec.clone()))
    }

    pub(crate) fn package_rules(&mut self, id: PackageId) -> &'a [Rule] {
        if let Some(rules) = self.graph.packages[id.0].rules {
            return rules;
        }
        let recipe = self.graph.packages[id.0].recipe;
        let declared = recipe.requirements.iter().map(|it| Rule {
            kind: RuleKind::Require,
            when: it.when.clone(),
            members: it.specs.clone(),
            only_one: it.policy == spkg_recipe::Policy::OneOf,
            message: it.message.clone(),
            at: Some(recipe.place(it.at)),
        });
        let mut rules: Vec<_> = declared.chain(self.configured_rules(recipe)).collect();
        let is_ours = |spec: &Spec| spec.name.as_ref() == Some(&recipe.name);
        for rule in &self.graph.runtimes.rules {
            if let RuntimeRule::Requires { spec, when, at } = rule
                && is_ours(spec)
            {
                rules.push(Rule {
                    when: when.clone(),
                    at: Some(at.clone()),
                    ..Rule::new(RuleKind::Require, spec.clone())
                });
            }
        }
        for (kind, specs) in [
            (RuleKind::Develop, self.problem.develop),
            (RuleKind::Pin, self.problem.pins),
        ] {
            rules.extend(
                specs
                    .iter()
                    .filter(|it| is_ours(it))
                    .map(|it| Rule::new(kind, it.clone())),
            );
        }
        rules.extend(self.extra_preferences(&recipe.name));
        let rules = self.storage.rules.alloc_extend(rules);
        self.graph.packages[id.0].rules.insert(rules)
    }

    /// Each kind of rule comes from the package's own entry, or else from `all`.
    fn configured_rules(&self, recipe: &Recipe) -> Vec<Rule> {
        let own = self.problem.packages.get(&recipe.name).map(sections);
        let mut rules = Vec::new();
        for (index, (kind, general)) in sections(&self.problem.packages.all).into_iter().enumerate()
        {
            if let Some(entries) = own.map(|own| own[index].1).filter(|it| !it.is_empty()) {
                rules.extend(entries.iter().map(|entry| Rule::configured(kind, entry)));
                continue;
            }
            for entry in general
                .iter()
                .filter(|it| it.specs.iter().any(|spec| suits(recipe, kind, spec)))
            {
                let mut rule = Rule::configured(kind, entry);
                rule.members.retain(|spec| suits(recipe, kind, spec));
                rules.push(rule);
            }
        }
        rules
    }

    /// States a package's rule for the node, while `guard` holds.
    pub(crate) fn state_rule(&mut self, node: NodeId, guard: &[Lit], rule: &'a Rule) {
        let active = [guard, &self.meets(node, &rule.when, Role::Trigger)].concat();
        let cause = self.cause(Fact::Rule(self.name_of(node), rule));
        match rule.members.as_slice() {
            [only]
                if only
                    .name
                    .as_ref()
                    .is_none_or(|name| name == self.name_of(node)) =>
            {
                self.impose(node, &active, only, Source::Requirement, cause);
            }
            members => {
                let held: Vec<_> = members
                    .iter()
                    .map(|it| self.member(node, &active, rule, it))
                    .collect();
                self.choose_among(&active, &held, 0, rule, cause);
            }
        }
    }

    /// States a virtual's rule for the provider `node`, while `guard` holds.
    pub(crate) fn state_virtual_rule(
        &mut self,
        id: VirtualId,
        node: NodeId,
        guard: &[Lit],
        rule: &'a Rule,
    ) {
        let (name, provider) = (self.graph.virtuals[id.0].name, self.name_of(node));
        let active = match rule.when.name.as_ref() {
            Some(named) if named == name => {
                and(guard, self.virtual_version(id, &rule.when.versions))
            }
            _ => [guard, &self.meets(node, &rule.when, Role::Trigger)]
                .concat()
                .into(),
        };
        let cause = self.cause(Fact::Rule(name, rule));
        if let [only] = rule.members.as_slice()
            && only.name_or_empty() == provider
        {
            let (want, package) = (
                Want::Spec(only, Source::Requirement),
                self.graph.nodes[node.0].package,
            );
            return self.demand(
                package,
                Demand {
                    owner: Owner::Virtual(id),
                    guard: active,
                    want,
                    cause,
                },
            );
        }
        let literal = |member: &'a Spec| match member.name.as_ref() {
            Some(named) if named == name => self.virtual_version(id, &member.versions),
            Some(named) if named != provider => Lit::FALSE,
            _ => self.member(node, &active, rule, member),
        };
        let held: Vec<_> = rule.members.iter().map(literal).collect();
        // What follows from the provider's name alone was charged when the virtual was ranked.
        let paid = rule
            .first_member_for(name, provider)
            .filter(|_| rule.when.is_empty());
        self.choose_among(&active, &held, paid.unwrap_or(0), rule, cause);
    }

    /// "The alternative holds." If it does, its variants count as set.
    fn member(&mut self, node: NodeId, active: &[Lit], rule: &Rule, member: &'a Spec) -> Lit {
        if member.is_empty() {
            return Lit::TRUE;
        }
        let holds = self.meets(node, member, Role::Goal);
        let holds = self.formula.all(&holds);
        for setting in member
            .variants
            .iter()
            .filter(|_| rule.kind != RuleKind::Conflict)
        {
            self.note_setter(
                node,
                &and(active, holds.clone()),
                setting,
                Source::Requirement,
            );
        }
        holds
    }

    fn choose_among(
        &mut self,
        active: &[Lit],
        held: &[Lit],
        paid: usize,
        rule: &Rule,
        cause: Cause,
    ) {
        self.formula.require_any(active, held, cause);
        let step = if rule.kind == RuleKind::Inherit { 2 } else { 1 };
        let mut all_missed: Conjunction = active.into();
        for (at, member) in held.iter().enumerate() {
            for later in held[at + 1..].iter().filter(|_| rule.only_one) {
                self.formula
                    .forbid(&[active, &[member.clone(), later.clone()]].concat(), cause);
            }
            all_missed.push(!member);
            if (paid..held.len() - 1).contains(&at) {
                self.formula.charge(
                    Criterion::Requirements.level(Scope::Graph),
                    Cost::flat(all_missed.clone(), step),
                );
            }
        }
    }
}
