//! Spack's criteria, for graphs with one operating system, one target and no compilers.

use std::collections::BTreeMap;
use std::fmt;

use spkg_recipe::{VariantDefinition, VariantKind};
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Name, Version};

use super::graph::{Graph, Nodes};

const UNLISTED_WEIGHT: usize = 100;
const MAX_BUILD_SETS: usize = 4;

/// A criterion that is counted, with its priority in `concretize.lp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    Requirements = 310,
    Builds = 120,
    Duplicates = 110,
    BuildSets = 100,
    Deprecated = 73,
    RootVersions = 70,
    RootVariants = 65,
    RootDefaultsUnused = 55,
    Variants = 40,
    Providers = 38,
    Versions = 25,
    DefaultsUnused = 20,
    EdgeVersions = 1,
}

/// What is added to the priority of a term for a node that has to be built.
const BUILT: u16 = 200;

/// The terms that are not zero, by falling priority. The lesser cost is the better one.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost(Vec<(u16, Term, usize)>);

impl Cost {
    /// The value of a term, over the nodes to build if `built` and otherwise over the rest.
    pub fn get(&self, term: Term, built: bool) -> usize {
        let priority = term as u16 + if built { BUILT } else { 0 };
        self.0
            .iter()
            .find(|entry| entry.0 == priority)
            .map_or(0, |entry| entry.2)
    }
}

impl fmt::Debug for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self
            .0
            .iter()
            .map(|(priority, term, value)| format!("{term:?}@{priority}={value}"));
        write!(f, "[{}]", terms.collect::<Vec<_>>().join(", "))
    }
}

impl<'a> Graph<'a> {
    pub(super) fn cost(&self) -> Cost {
        let mut sums: BTreeMap<(u16, Term), usize> = BTreeMap::new();
        let mut add = |term: Term, shift: u16, value: usize| {
            *sums.entry((term as u16 + shift, term)).or_default() += value
        };
        for &node in &self.nodes {
            let shift = if self.is_built(node) { BUILT } else { 0 };
            let [versions, variants, unused] = match self.is_root(node) {
                true => [
                    Term::RootVersions,
                    Term::RootVariants,
                    Term::RootDefaultsUnused,
                ],
                false => [Term::Versions, Term::Variants, Term::DefaultsUnused],
            };
            let (rank, choices) = self.version_rank(node);
            let declared = self
                .recipe(node)
                .and_then(|recipe| recipe.version(&node.version));
            let deprecated = usize::from(
                !node.is_external() && declared.is_some_and(|declared| declared.deprecated),
            );
            let (penalty, unused_defaults) = self.variant_penalties(node);
            add(Term::Requirements, 0, self.requirement_weight(node));
            add(Term::Builds, 0, usize::from(self.is_built(node)));
            add(Term::Duplicates, 0, self.copy_number(node));
            add(Term::Deprecated, shift, deprecated);
            add(versions, shift, rank + deprecated * choices);
            add(variants, shift, penalty);
            add(unused, shift, unused_defaults);
            add(Term::Providers, shift, self.provider_weights(node));
            add(Term::EdgeVersions, 0, self.edge_version_weight(node));
        }
        add(Term::BuildSets, 0, self.build_set_numbers());
        Cost(
            sums.into_iter()
                .rev()
                .filter(|(_, value)| *value > 0)
                .map(|((priority, term), value)| (priority, term, value))
                .collect(),
        )
    }

    /// The place of the node's version in the order of preference, and the length of that order.
    fn version_rank(&self, node: &ConcreteSpec) -> (usize, usize) {
        let declared = self.recipe(node).map_or(&[][..], |recipe| &recipe.versions);
        let usable = declared
            .iter()
            .filter(|declared| !declared.deprecated || self.rules.allow_deprecated);
        let usable: Vec<&Version> = usable.map(|declared| &declared.version).collect();
        let settings = self.rules.packages.get(&node.name);
        let externals = settings
            .iter()
            .flat_map(|settings| &settings.externals)
            .filter_map(|external| external.spec.versions.as_version());
        let existing = self
            .rules
            .reusable
            .iter()
            .filter(|other| other.name == node.name)
            .map(|other| &other.version);

        let mut order: Vec<&Version> = usable
            .iter()
            .copied()
            .chain(externals)
            .chain(existing)
            .chain([&node.version])
            .collect();
        order.sort_by_key(|version| {
            let is_preferred = declared
                .iter()
                .any(|declared| declared.preferred && declared.version == **version);
            std::cmp::Reverse((
                is_preferred,
                !version.is_git(),
                !version.is_develop(),
                !version.is_prerelease(),
                *version,
            ))
        });
        let mut ranked = indexmap::IndexSet::new();
        for wanted in settings.iter().flat_map(|settings| &settings.versions) {
            let mut matching: Vec<&Version> = order
                .iter()
                .copied()
                .filter(|version| wanted.value.contains(version))
                .collect();
            matching.sort_by(|a, b| b.cmp(a));
            ranked.extend(matching);
        }
        ranked.extend(order);
        (
            ranked.get_index_of(&node.version).unwrap_or(0),
            ranked.len(),
        )
    }

    /// The penalty of values that are neither defaults nor asked for, and the count of unused defaults.
    fn variant_penalties(&self, node: &'a ConcreteSpec) -> (usize, usize) {
        let mut waived = self.set_values(node);
        for (variant, _) in self
            .propagated()
            .into_iter()
            .filter(|(_, reached)| *reached == node)
        {
            waived.extend(
                variant
                    .value
                    .values()
                    .iter()
                    .map(|value| (variant.name.clone(), value.clone())),
            );
        }
        let (mut penalty, mut unused) = (0, 0);
        for variant in &node.variants {
            let Some(definition) = self.definition(node, &variant.name) else {
                continue;
            };
            let defaults = self.defaults(node, definition);
            let is_free = |value: &Name| {
                defaults.contains(value) || waived.contains(&(variant.name.clone(), value.clone()))
            };
            penalty += variant
                .value
                .values()
                .iter()
                .filter(|value| !is_free(value))
                .map(|value| position(definition, value))
                .sum::<usize>();
            if definition.kind == VariantKind::Multi {
                unused += defaults
                    .iter()
                    .filter(|value| !variant.value.contains(value))
                    .count();
            }
        }
        (penalty, unused)
    }

    fn provider_weights(&self, node: &ConcreteSpec) -> usize {
        let weight = |name: &str| {
            let preferred = self
                .rules
                .packages
                .providers
                .get(name)
                .map_or(&[][..], Vec::as_slice);
            preferred
                .iter()
                .position(|spec| spec.value.name_or_empty() == node.name)
                .unwrap_or(UNLISTED_WEIGHT)
        };
        self.providers
            .iter()
            .filter(|(provider, _)| *provider == node)
            .map(|(_, name)| weight(name))
            .sum()
    }

    /// The copies of a package, as Spack numbers them: the roots' own first, then the better version.
    fn copies(&self, node: &ConcreteSpec) -> Vec<&'a ConcreteSpec> {
        let mut copies: Vec<_> = self
            .nodes
            .iter()
            .copied()
            .filter(|other| other.name == node.name)
            .collect();
        copies.sort_by_key(|copy| (!self.root_set.contains(copy), self.version_rank(copy)));
        copies
    }

    fn copy_number(&self, node: &ConcreteSpec) -> usize {
        self.copies(node)
            .iter()
            .position(|copy| *copy == node)
            .unwrap_or(0)
    }

    /// A tool's version counts once for each dependent, and once more if the next copy is better.
    fn edge_version_weight(&self, node: &'a ConcreteSpec) -> usize {
        if !self.has_tag(node, "build-tools") || self.rules.concretizer.max_dupes(&node.name) == 1 {
            return 0;
        }
        let rank = self.version_rank(node).0;
        let dependents = self
            .nodes
            .iter()
            .filter(|parent| self.edges(parent).any(|edge| edge.spec == *node));
        let next = self.copies(node).get(self.copy_number(node) + 1).copied();
        let on_edges = if self.is_root(node) {
            0
        } else {
            rank * dependents.count()
        };
        on_edges + usize::from(next.is_some_and(|next| self.version_rank(next).0 < rank))
    }

    /// Nodes whose build dependencies clash need different numbers. This is the least sum of them.
    fn build_set_numbers(&self) -> usize {
        let builders = self.nodes.iter().filter(|node| {
            let has_tools = |edge: &Dependency| edge.deptypes.contains(DepTypes::BUILD);
            self.is_built(node) && self.edges(node).any(has_tools)
        });
        let sets: Vec<Nodes<'a>> = builders.map(|node| self.build_set(node)).collect();
        self.least_numbering(&sets, &vec![Nodes::new(); MAX_BUILD_SETS])
            .unwrap_or(usize::MAX)
    }

    fn least_numbering(&self, sets: &[Nodes<'a>], merged: &[Nodes<'a>]) -> Option<usize> {
        let Some((set, rest)) = sets.split_first() else {
            return Some(0);
        };
        let mut best: Option<usize> = None;
        for number in 0..merged.len() {
            if best.is_some_and(|best| best <= number) {
                break;
            }
            let mut merged = merged.to_vec();
            merged[number].extend(set);
            let sum = self
                .clash(&merged[number])
                .is_none()
                .then(|| self.least_numbering(rest, &merged))
                .flatten();
            best = best.into_iter().chain(sum.map(|sum| sum + number)).min();
        }
        best
    }
}

/// The defaults come first, from 1, and then the other values in the recipe's order.
fn position(definition: &VariantDefinition, value: &Name) -> usize {
    let listed = definition.values.iter().map(|allowed| &allowed.value);
    let mut order = definition
        .default
        .iter()
        .chain(listed.filter(|value| !definition.default.contains(value)));
    order
        .position(|other| other == value)
        .map_or(UNLISTED_WEIGHT, |at| at + 1)
}
