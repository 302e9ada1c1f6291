//! The best graph of a small scenario, found by making every graph and asking the checker.
//!
//! It handles what [`crate::random`] makes: no compilers, and dependencies
//! whose conditions speak only of their own package.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use spkg_recipe::{Recipe, VariantKind};
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Name, Node, Variant, VariantValue};

use crate::check::{Cost, Rules};
use crate::scenario::Scenario;

/// How many candidate nodes a search may make before it gives up.
const MAX_NODES: usize = 4000;
/// How many pairs of candidates it may try in one step.
const MAX_COMBINATIONS: usize = 20_000;

/// What a search found.
pub enum Outcome {
    Best(Cost, Vec<ConcreteSpec>),
    Impossible,
    TooLarge,
}

/// Tries every graph for the scenario's requests.
pub fn search(scenario: &Scenario, rules: &Rules<'_>) -> Outcome {
    let mut search = Search {
        scenario,
        rules,
        known: HashMap::new(),
        above: Vec::new(),
        made: HashMap::new(),
        is_too_large: false,
    };
    let mut graphs = vec![Vec::new()];
    for request in &scenario.requests {
        let mut roots = search.candidates(request.name_or_empty()).to_vec();
        roots.retain(|root| root.name != request.name_or_empty() || root.satisfies_node(request));
        if search.is_too_large || graphs.len() * roots.len() > MAX_COMBINATIONS {
            return Outcome::TooLarge;
        }
        graphs = extend(&graphs, &roots, |chosen| search.is_unified(chosen));
    }
    let priced = graphs.into_iter().filter_map(|roots| {
        let answers: Vec<_> = scenario.requests.iter().zip(&roots).collect();
        let cost = rules
            .faults(&answers)
            .is_empty()
            .then(|| rules.cost(&answers))?;
        Some((cost, roots))
    });
    priced
        .min_by(|a, b| a.0.cmp(&b.0))
        .map_or(Outcome::Impossible, |(cost, roots)| {
            Outcome::Best(cost, roots)
        })
}

/// Each of `lists` followed by each of `options`, as far as `keep` allows.
fn extend<T: Clone>(lists: &[Vec<T>], options: &[T], keep: impl Fn(&[T]) -> bool) -> Vec<Vec<T>> {
    let longer = lists.iter().flat_map(|list| {
        options
            .iter()
            .map(move |option| [&list[..], std::slice::from_ref(option)].concat())
    });
    longer.filter(|list| keep(list)).collect()
}

struct Search<'a> {
    scenario: &'a Scenario,
    rules: &'a Rules<'a>,
    /// The candidates for a name, below those of its dependents that it may depend on in turn.
    known: HashMap<(Name, Vec<Name>), Rc<[ConcreteSpec]>>,
    /// The packages whose dependencies are being chosen.
    above: Vec<Name>,
    /// Each node that has been made, by all that it is.
    made: HashMap<String, ConcreteSpec>,
    is_too_large: bool,
}

impl Search<'_> {
    /// Every node that could stand for a package or virtual, with all below it.
    fn candidates(&mut self, name: &str) -> Rc<[ConcreteSpec]> {
        if self.above.iter().any(|it| it == name) {
            return Rc::default();
        }
        let key = (Name::new(name), self.dependents_within_reach(name));
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let mut found: Vec<ConcreteSpec> = self
            .rules
            .reusable
            .iter()
            .filter(|spec| spec.name == name)
            .cloned()
            .collect();
        match self.scenario.recipes.get(name) {
            Some(recipe) => {
                self.above.push(recipe.name.clone());
                for node in self.configurations(recipe) {
                    found.extend(self.completions(recipe, &node));
                }
                self.above.pop();
            }
            None => self
                .scenario
                .providers(name)
                .iter()
                .for_each(|provider| found.extend_from_slice(&self.candidates(provider))),
        }
        self.known
            .entry(key)
            .insert_entry(found.into())
            .get()
            .clone()
    }

    /// Those packages above that directives could lead back to from `name`.
    fn dependents_within_reach(&self, name: &str) -> Vec<Name> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![Name::new(name)]);
        while let Some(name) = pending.pop() {
            if seen.insert(name.clone()) {
                let directives = self
                    .scenario
                    .recipes
                    .get(&name)
                    .into_iter()
                    .flat_map(|it| &it.dependencies);
                pending.extend(directives.map(|it| Name::new(it.spec.name_or_empty())));
                pending.extend(self.scenario.providers(&name));
            }
        }
        seen.into_iter()
            .filter(|it| self.above.contains(it))
            .collect()
    }

    /// Every version with every setting of the variants that it has, without dependencies.
    fn configurations(&self, recipe: &Recipe) -> Vec<Node> {
        let mut settings = vec![Vec::new()];
        for definition in &recipe.variants {
            let names: Vec<&Name> = definition
                .values
                .iter()
                .map(|allowed| &allowed.value)
                .collect();
            let subset = |bits: usize| {
                names
                    .iter()
                    .enumerate()
                    .filter(move |(at, _)| bits >> at & 1 == 1)
                    .map(|(_, name)| *name)
            };
            let values: Vec<VariantValue> = match definition.kind {
                VariantKind::Bool => vec![VariantValue::Bool(true), VariantValue::Bool(false)],
                VariantKind::Single => names
                    .iter()
                    .map(|name| VariantValue::Single((*name).clone()))
                    .collect(),
                VariantKind::Multi => (1..1 << names.len())
                    .map(|bits| VariantValue::exactly(subset(bits).cloned()))
                    .collect(),
            };
            let present = values
                .into_iter()
                .map(|value| Some(Variant::new(definition.name.clone(), value)));
            settings = extend(
                &settings,
                &present.chain([None]).collect::<Vec<_>>(),
                |_| true,
            );
        }
        let mut nodes = Vec::new();
        for declared in &recipe.versions {
            let bare = Node::new(
                recipe.name.clone(),
                "builtin",
                declared.version.clone(),
                self.rules.host.clone(),
            );
            nodes.extend(settings.iter().map(|setting| Node {
                variants: setting.iter().flatten().cloned().collect(),
                ..bare.clone()
            }));
        }
        nodes.retain(|node| {
            recipe.variants.iter().all(|variant| {
                node.satisfies_node(&variant.when) == node.variants.get(&variant.name).is_some()
            })
        });
        nodes
    }

    /// `node` with every choice of dependencies.
    fn completions(&mut self, recipe: &Recipe, node: &Node) -> Vec<ConcreteSpec> {
        let active: Vec<_> = recipe
            .dependencies
            .iter()
            .filter(|directive| node.satisfies_node(&directive.when))
            .collect();
        let mut needed: BTreeMap<&str, DepTypes> = BTreeMap::new();
        for directive in &active {
            *needed.entry(directive.spec.name_or_empty()).or_default() |= directive.types;
        }
        let mut choices = vec![Vec::new()];
        for name in needed.keys() {
            let mut options = self.candidates(name).to_vec();
            options.retain(|option| {
                active.iter().all(|directive| {
                    directive.spec.name_or_empty() != option.name
                        || option.name != *name
                        || option.satisfies_node(&directive.spec)
                })
            });
            self.is_too_large |=
                self.made.len() > MAX_NODES || choices.len() * options.len() > MAX_COMBINATIONS;
            if self.is_too_large {
                return Vec::new();
            }
            choices = extend(&choices, &options, |chosen| self.is_unified(chosen));
        }
        // A root's conditions can see more than a dependency's, so roots are judged only at the end.
        let is_root = self
            .scenario
            .requests
            .iter()
            .any(|request| request.name_or_empty() == node.name);
        let mut found: Vec<_> = choices
            .iter()
            .map(|chosen| self.seal(node, &needed, chosen))
            .collect();
        found.retain(|spec| is_root || self.rules.could_be_a_dependency(spec));
        found
    }

    fn seal(
        &mut self,
        node: &Node,
        needed: &BTreeMap<&str, DepTypes>,
        chosen: &[ConcreteSpec],
    ) -> ConcreteSpec {
        let mut edges: BTreeMap<&ConcreteSpec, Dependency> = BTreeMap::new();
        for ((name, types), spec) in needed.iter().zip(chosen) {
            let edge = edges
                .entry(spec)
                .or_insert_with(|| Dependency::new(spec.clone(), *types));
            edge.deptypes |= *types;
            edge.virtuals
                .extend((spec.name != *name).then(|| Name::new(name)));
        }
        let below: Vec<_> = chosen.iter().map(ConcreteSpec::dag_hash).collect();
        let all = format!(
            "{} {} {:?} {below:?}",
            node.name, node.version, node.variants
        );
        // Each node is made once, so a number tells it from the others as well as a hash would.
        let number = self.made.len().to_string();
        let sealed = self.made.entry(all).or_insert_with(|| {
            let dependencies = edges.into_values().collect();
            ConcreteSpec::with_hash(
                Node {
                    dependencies,
                    ..node.clone()
                },
                number,
            )
        });
        sealed.clone()
    }

    /// Whether no package has more nodes below `specs` than a graph may have of it.
    fn is_unified(&self, specs: &[ConcreteSpec]) -> bool {
        let mut seen: Vec<&ConcreteSpec> = Vec::new();
        let mut pending: Vec<&ConcreteSpec> = specs.iter().collect();
        while let Some(spec) = pending.pop() {
            if seen.contains(&spec) {
                continue;
            }
            let allowed = match self.scenario.recipes[&spec.name].has_tag("build-tools") {
                true => self.rules.concretizer.max_dupes(&spec.name),
                false => 1,
            };
            if seen.iter().filter(|other| other.name == spec.name).count() >= allowed {
                return false;
            }
            seen.push(spec);
            let followed = if self.rules.reusable.contains(spec) {
                DepTypes::LINK_RUN
            } else {
                DepTypes::ALL
            };
            pending.extend(spec.dependencies_of(followed).map(|edge| &edge.spec));
        }
        true
    }
}
