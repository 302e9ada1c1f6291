//! Languages, and the compiler that each node has for them.
//!
//! A compiler is always a concrete spec, so a node's variable ranges over a table of those and a
//! condition such as `%gcc@:9` is a plain set of values.

use std::rc::Rc;

use spkg_spec::ConcreteSpec;

use crate::encode::Encoder;
use crate::encode::terms::{
    Candidate, Fact, Language, Needed, NodeId, PackageId, Pending, Role, Rule, WRAPPED_LANGUAGES,
    concrete_meets,
};
use crate::sat::{Cause, Conjunction, Cost, Group, Lit, Values, Var};
use crate::targets::supports;
use crate::{Criterion, Scope};

/// A concrete spec that compiles some language.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) spec: &'a ConcreteSpec,
    pub(crate) package: PackageId,
    /// Its value in the package's nodes.
    pub(crate) value: u32,
}

/// The compilers of one language. The lists are by the value of a node's variable.
pub(crate) struct Offer<'a> {
    able: Values,
    order: Rc<[u32]>,
    /// "Some node uses it for this language."
    pub(crate) used: Vec<Lit>,
    pub(crate) weights: Vec<u32>,
    rules: &'a [Rule],
    rule_weights: Rc<[u32]>,
    cause: Cause,
}

impl Offer<'_> {
    pub(crate) fn best(&self) -> Option<u32> {
        self.order.first().copied()
    }
}

#[derive(Default)]
pub(crate) struct Compilers<'a> {
    table: Vec<Entry<'a>>,
    pub(crate) offers: Vec<Offer<'a>>,
}

impl<'a> Compilers<'a> {
    pub(crate) fn entries(&self) -> impl Iterator<Item = (u32, Entry<'a>)> + '_ {
        (1..).zip(self.table.iter().copied())
    }

    pub(crate) fn entry(&self, value: u32) -> Option<Entry<'a>> {
        self.table.get((value as usize).checked_sub(1)?).copied()
    }

    pub(crate) fn value_of(&self, spec: &ConcreteSpec) -> Option<u32> {
        self.entries()
            .find(|(_, it)| it.spec == spec)
            .map(|(value, _)| value)
    }

    pub(crate) fn values_where(&self, keep: impl Fn(&ConcreteSpec) -> bool) -> Values {
        self.entries()
            .filter(|(_, it)| keep(it.spec))
            .map(|(value, _)| value)
            .collect()
    }

    pub(crate) fn include_package(&self, package: PackageId) -> bool {
        self.table.iter().any(|it| it.package == package)
    }
}

impl<'a> Encoder<'a> {
    pub(crate) fn find_compilers(&mut self) {
        let able: Vec<_> = Language::all()
            .map(|language| self.compilers_for(language))
            .collect();
        for (language, able) in Language::all().zip(able) {
            let offer = self.offer(language, able);
            self.graph.compilers.offers.push(offer);
        }
    }

    fn compilers_for(&mut self, language: Language) -> Values {
        let mut able = Vec::new();
        for name in &*self
            .storage
            .names
            .alloc_extend(self.problem.recipes.providers(language.name()))
        {
            let known = !self.concretes_named(name).is_empty();
            let Some(id) = known.then(|| self.package(name)).flatten() else {
                continue;
            };
            let package = &self.graph.packages[id.0];
            for (value, spec) in package.reusable() {
                let mut provided = package
                    .recipe
                    .provided
                    .iter()
                    .filter(|it| it.spec.name_or_empty() == language.name());
                let works = !WRAPPED_LANGUAGES.contains(&language)
                    || self.problem.compilers.iter().any(|it| it.spec == *spec);
                if works && provided.any(|it| concrete_meets(spec, &it.when, Role::Trigger)) {
                    able.push(self.graph.compilers.value_of(spec).unwrap_or_else(|| {
                        self.graph.compilers.table.push(Entry {
                            spec,
                            package: id,
                            value,
                        });
                        self.graph.compilers.table.len() as u32
                    }));
                }
            }
        }
        able.into_iter().collect()
    }

    fn offer(&mut self, language: Language, able: Values) -> Offer<'a> {
        let (name, entries) = (language.name(), self.graph.compilers.table.clone());
        let rules = self.virtual_rules(name);
        let names: Vec<_> = entries.iter().map(|it| it.spec.name.clone()).collect();
        let weights = [vec![0], self.provider_weights(name, rules, &names)].concat();
        let mut rule_weights = vec![0; weights.len()];
        let mut used = vec![Lit::FALSE; weights.len()];
        let (mut earlier, mut previous) = (Lit::FALSE, Lit::FALSE);
        for value in able.iter().map(|value| value as usize) {
            let entry = entries[value - 1];
            earlier = self.formula.any(&[earlier, previous]);
            used[value] = self.formula.boolean(Group::UNWATCHED);
            previous = used[value].clone();
            self.require_compiler_node(&used[value], entry);
            for rule in rules {
                match rule.weight_of(name, entry.spec) {
                    Some(weight) => rule_weights[value] += weight,
                    None => {
                        let cause = self.cause(Fact::Rule(name, rule));
                        self.formula.forbid(&used[value..=value], cause);
                    }
                }
            }
            let preferred = Cost::flat(used[value..=value].into(), weights[value]);
            self.formula
                .charge(Criterion::Compilers.level(Scope::Reused), preferred);
            let another = Cost::flat([earlier.clone(), previous.clone()].into_iter().collect(), 1);
            self.formula
                .charge(Criterion::Duplicates.level(Scope::Graph), another);
        }
        let mut order: Vec<u32> = able.iter().collect();
        order.sort_by_key(|&value| {
            let (at, entry) = (value as usize, entries[value as usize - 1]);
            (
                rule_weights[at],
                weights[at],
                self.graph.packages[entry.package.0].badness(entry.value),
            )
        });
        let listed = order
            .iter()
            .map(|&value| entries[value as usize - 1].spec)
            .collect();
        let cause = self.cause(Fact::Compilers(name, listed));
        Offer {
            able,
            order: order.into(),
            used,
            weights,
            rules,
            rule_weights: rule_weights.into(),
            cause,
        }
    }

    /// A compiler that is used is one of its package's nodes.
    fn require_compiler_node(&mut self, used: &Lit, entry: Entry<'a>) {
        let (used, value) = (std::slice::from_ref(used), Values::one(entry.value));
        let copies = self.copies(entry.package);
        let options: Vec<_> = copies
            .iter()
            .map(|&node| self.takes(node, value.clone()))
            .collect();
        self.formula.require_any(used, &options, Cause::DEFINITION);
        for (at, option) in options.iter().enumerate() {
            for other in &options[..at] {
                self.formula
                    .forbid(&[option.clone(), other.clone()], Cause::DEFINITION);
            }
        }
        let first = self.no_better_than(entry.package, &value);
        self.formula.require(used, first, Cause::DEFINITION);
    }

    /// The node's variable for a language, unless its recipe never uses that.
    pub(crate) fn language_var(&mut self, node: NodeId, language: Language) -> Option<Var> {
        if let Some(var) = self.graph.nodes[node.0].compilers[language.0] {
            return Some(var);
        }
        if !self.package_of(node).languages[language.0] {
            return None;
        }
        let directives = self.dependencies(node).enumerate();
        let directives: Vec<_> = directives
            .filter(|(_, it)| it.spec.name_or_empty() == language.name())
            .collect();
        // One value more than there are compilers, so that the lack of one has a cause to blame.
        let var = self.formula.variable(
            self.graph.compilers.table.len() + 2,
            self.graph.nodes[node.0].edge_group,
        );
        self.graph.nodes[node.0].compilers[language.0] = Some(var);
        let offer = &self.graph.compilers.offers[language.0];
        self.formula.prefer(var, offer.order.clone());
        let weights = offer.rule_weights.iter().copied().chain([0]).collect();
        self.formula.charge(
            Criterion::Requirements.level(Scope::Graph),
            Cost {
                guard: Conjunction::new(),
                var,
                weights,
            },
        );
        self.formula.require(
            &[],
            self.formula.among(var, offer.able.or(&Values::one(0))),
            offer.cause,
        );

        for (index, _) in directives {
            self.state_now(node, Pending::Dependency(index));
        }
        let needed = self.depends_on_language(node, language);
        self.formula
            .require(&[self.formula.nonzero(var)], needed, Cause::DEFINITION);
        let offer = &self.graph.compilers.offers[language.0];
        for value in offer.able.iter() {
            let used = offer.used[value as usize].clone();
            self.formula
                .require(&[self.formula.equals(var, value)], used, Cause::DEFINITION);
        }
        self.pair_c_with_cxx(node, language);
        Some(var)
    }

    fn depends_on_language(&mut self, node: NodeId, language: Language) -> Lit {
        let links = self.graph.nodes[node.0].links.iter();
        let links = links.filter(|it| it.needed == Needed::Language(language));
        let guards: Vec<_> = links.map(|link| link.guard.clone()).collect();
        let guards: Conjunction = guards.iter().map(|guard| self.formula.all(guard)).collect();
        self.formula.any(&guards)
    }

    fn pair_c_with_cxx(&mut self, node: NodeId, added: Language) {
        let [Some(c), Some(cxx), ..] = self.graph.nodes[node.0].compilers else {
            return;
        };
        if self.graph.compilers.table.len() < 2 || ![Language::C, Language::CXX].contains(&added) {
            return;
        }
        let cause = self.cause(Fact::Other(format!(
            "{} must take C and C++ from one compiler",
            self.name_of(node)
        )));
        for (value, _) in self.graph.compilers.entries() {
            let same = self.formula.among(cxx, [0, value].into_iter().collect());
            self.formula
                .require(&[self.formula.equals(c, value)], same, cause);
        }
    }

    /// How many compilers a graph may have for a language.
    pub(crate) fn max_compilers(&self, language: Language) -> usize {
        match self.problem.concretizer.duplicates {
            spkg_config::Duplicates::None => 1,
            _ => self.problem.concretizer.max_dupes(language.name()).max(1),
        }
    }

    pub(crate) fn uses_language(&mut self, node: NodeId, language: Language) -> Lit {
        self.language_var(node, language)
            .map_or(Lit::FALSE, |var| self.formula.nonzero(var))
    }

    /// "The node takes the language from one of `compilers`."
    pub(crate) fn compiled_by(
        &mut self,
        node: NodeId,
        language: Language,
        compilers: &Values,
    ) -> Lit {
        if compilers.avoids(&self.graph.compilers.offers[language.0].able) {
            return Lit::FALSE;
        }
        self.language_var(node, language)
            .map_or(Lit::FALSE, |var| self.formula.among(var, compilers.clone()))
    }

    /// For each compiler that `child` can be, "it is, and `parent` takes a language from it".
    pub(crate) fn compiler_edges(&mut self, parent: NodeId, child: NodeId) -> Conjunction {
        let package = self.graph.nodes[child.0].package;
        let entries: Vec<_> = self
            .graph
            .compilers
            .entries()
            .filter(|(_, it)| it.package == package)
            .collect();
        let edge = |(value, entry): (u32, Entry<'a>)| {
            let uses: Conjunction = Language::all()
                .map(|it| self.compiled_by(parent, it, &Values::one(value)))
                .collect();
            let uses = self.formula.any(&uses);
            self.formula
                .all(&[uses, self.takes(child, Values::one(entry.value))])
        };
        entries.into_iter().map(edge).collect()
    }

    /// The node's compiler for a language in the working model, as a value of its variable.
    pub(crate) fn compiler_of(&self, node: NodeId, language: Language) -> Option<u32> {
        let value = self
            .formula
            .value(self.graph.nodes[node.0].compilers[language.0]?);
        self.graph.compilers.entry(value).map(|_| value)
    }

    /// The node that is the compiler `value` in the working model.
    pub(crate) fn compiler_node(&self, value: u32) -> Option<NodeId> {
        let entry = self.graph.compilers.entry(value)?;
        let mut copies = self.graph.packages[entry.package.0].copies.iter().copied();
        copies.find(|&node| self.formula.value(self.graph.nodes[node.0].var) == entry.value)
    }

    /// Puts the compiler `value` into a broken working model that lacks it, so that the same walk
    /// finds what the compiler brings.
    pub(crate) fn guess_compiler_node(&mut self, value: u32) {
        if self.formula.is_broken()
            && self.compiler_node(value).is_none()
            && let Some(entry) = self.graph.compilers.entry(value)
        {
            let mut copies = self.graph.packages[entry.package.0].copies.iter();
            if let Some(&node) = copies.find(|&&it| !self.formula.holds(&self.is_present(it))) {
                self.formula
                    .assume(&self.takes(node, Values::one(entry.value)));
            }
        }
    }

    /// The compiler that the node is in the working model, if it is one.
    pub(crate) fn as_compiler(&self, node: NodeId) -> Option<&'a ConcreteSpec> {
        let Candidate::Concrete(spec) = self.candidate(node) else {
            return None;
        };
        self.graph.compilers.value_of(spec).map(|_| spec)
    }

    /// Holds reused specs to the rules for the languages that they were built with.
    pub(crate) fn judge_earlier_compilers(&mut self, node: NodeId) {
        for language in Language::all() {
            for rule in self.graph.compilers.offers[language.0].rules {
                let package = self.package_of(node);
                let (mut weights, mut broken) = (vec![0; package.size()], Vec::new());
                for (value, spec) in package.reusable() {
                    let compiler = spec.direct_dependency(language.name());
                    match compiler.map_or(Some(0), |it| rule.weight_of(language.name(), it)) {
                        Some(weight) => weights[value as usize] = weight,
                        None => broken.push(value),
                    }
                }
                let cause = self.cause(Fact::Rule(language.name(), rule));
                self.formula
                    .forbid(&[self.takes(node, broken.into_iter().collect())], cause);
                let cost = Cost {
                    guard: Conjunction::new(),
                    var: self.graph.nodes[node.0].var,
                    weights: weights.into(),
                };
                self.formula
                    .charge(Criterion::Requirements.level(Scope::Graph), cost);
            }
        }
    }

    pub(crate) fn check_compiler_targets(&mut self, node: NodeId) {
        for language in Language::all() {
            let Some(value) = self.compiler_of(node, language) else {
                continue;
            };
            let Some(compiler) = self.graph.compilers.entry(value).map(|it| it.spec) else {
                continue;
            };
            let target = self.target_of(node).clone();
            let known = self.checks.supported.entry((value, target.clone()));
            if *known.or_insert_with(|| supports(compiler, &target)) {
                continue;
            }
            let text = format!(
                "{}@{} cannot build for {target}",
                compiler.name, compiler.version
            );
            let cause = self.cause(Fact::Other(text));
            let fit = self.built_for(node, |target| supports(compiler, target));
            let used = self.compiled_by(node, language, &Values::one(value));
            self.formula.require(&[used], fit, cause);
        }
    }
}
