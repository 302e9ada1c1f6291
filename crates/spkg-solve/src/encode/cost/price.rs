//! The costs that wait until their criterion's turn: those of each node, variant and edge.
//!
//! Rules, providers, targets and build sets are charged where their variables are made.

use spkg_spec::{ConcreteSpec, DepTypes, Target};

use crate::encode::Encoder;
use crate::encode::check::Key;
use crate::encode::graph::package::Package;
use crate::encode::terms::{Candidate, KEPT, Language, NodeId, VariantId, and, group_value};
use crate::sat::{Cause, Conjunction, Cost, Lit, Values};
use crate::{Criterion, Scope};

/// Sets the bit for `level`, and says whether it was clear.
fn is_unpriced(priced: &mut u64, level: usize) -> bool {
    let before = *priced;
    *priced |= 1 << level;
    before != *priced
}

impl<'a> Encoder<'a> {
    pub(crate) fn price_level(&mut self, level: usize) {
        use Criterion::*;
        self.cost.progress.advance_to(level);
        let (graph, (criterion, scope)) = (self.graph.working.clone(), Criterion::at(level));
        let mut costs = Vec::new();
        // A node that is present and out of reach is there to prop up some claim. It pays too.
        let strays = (0..self.graph.nodes.len()).map(NodeId);
        // So does a spare copy, or the search would try each of them at every level below.
        let strays = strays.filter(|&it| {
            let is_spare =
                matches!(criterion, Builds | Duplicates) && self.graph.nodes[it.0].copy > 0;
            !graph.contains(it)
                && (is_spare
                    || self.graph.nodes[it.0].is_offered
                    || self.formula.holds(&self.is_present(it)))
        });
        for node in [graph.top_down.clone(), strays.collect()].concat() {
            if is_unpriced(&mut self.graph.nodes[node.0].priced, level) {
                costs.extend(self.node_costs(node, criterion, scope));
            }
            match (criterion, scope) {
                (TargetMismatches, _) => self.price_mismatches(node, scope),
                (EdgeProviders | EdgeVersions, Scope::Reused) => {
                    costs.extend(self.edge_costs(node, criterion, level))
                }
                _ => {}
            }
        }
        if (criterion, scope) == (EdgeVersions, Scope::Reused) {
            costs.extend(self.symmetry_costs());
        }
        if matches!(
            criterion,
            RootVariants | Variants | RootDefaultsUnused | DefaultsUnused
        ) {
            for id in (0..self.variants.stated.len()).map(VariantId) {
                let node = self.variants.stated[id.0].node;
                // A cut offers many values. Unpriced, each of them would look free for one search.
                let is_offered = !self.variants.stated[id.0].waivers.paid.is_empty();
                if (is_offered || self.formula.holds(&self.is_present(node)))
                    && self.build_scope(node) == scope
                    && is_unpriced(&mut self.variants.stated[id.0].waivers.priced, level)
                {
                    costs.extend(
                        self.where_it_counts(node, criterion, |this| match criterion {
                            RootVariants | Variants => this.value_costs(id),
                            _ => this.unused_default_costs(id),
                        }),
                    );
                }
            }
        }
        for cost in costs {
            self.formula.charge(level, cost);
        }
    }

    /// Where a build of the node counts.
    pub(crate) fn build_scope(&self, node: NodeId) -> Scope {
        self.package_of(node).build_scope()
    }

    /// The node's values that count in `scope`.
    pub(crate) fn counted_values(&self, node: NodeId, scope: Scope) -> Values {
        let package = self.package_of(node);
        let as_built = if package.is_runtime {
            Values::NONE
        } else {
            package.built.clone()
        };
        match scope {
            Scope::Reused => {
                Values::below(package.size() as u32).without(&as_built.or(&Values::one(0)))
            }
            _ => as_built,
        }
    }

    /// A cost for each of the node's values that counts in `scope`.
    fn ladder(
        &self,
        node: NodeId,
        scope: Scope,
        weight: impl Fn(&Package<'a>, u32) -> u32,
    ) -> Vec<Cost> {
        let (package, var) = (self.package_of(node), self.graph.nodes[node.0].var);
        let counted = self
            .counted_values(node, scope)
            .and(self.formula.possible(var));
        if counted.iter().all(|value| weight(package, value) == 0) {
            return Vec::new();
        }
        let weights = (0..package.size() as u32).map(|value| {
            if counted.has(value) {
                weight(package, value)
            } else {
                0
            }
        });
        vec![Cost {
            guard: Conjunction::new(),
            var,
            weights: weights.collect(),
        }]
    }

    fn concrete_ladder(&self, node: NodeId, weight: impl Fn(&ConcreteSpec) -> u32) -> Vec<Cost> {
        self.ladder(node, Scope::Reused, |package, value| {
            match package.candidate(value) {
                Candidate::Concrete(spec) => weight(spec),
                _ => 0,
            }
        })
    }

    /// Limits `costs` to roots, or to the other nodes, as the criterion says.
    fn where_it_counts(
        &mut self,
        node: NodeId,
        criterion: Criterion,
        costs: impl FnOnce(&mut Self) -> Vec<Cost>,
    ) -> Vec<Cost> {
        let is_root = self.is_root(node);
        let for_roots = matches!(
            criterion,
            Criterion::RootVersions | Criterion::RootVariants | Criterion::RootDefaultsUnused
        );
        let counts = if for_roots { is_root } else { !&is_root };
        let costs = if counts.is_false() {
            Vec::new()
        } else {
            costs(self)
        };
        costs
            .into_iter()
            .map(|cost| Cost {
                guard: and(&cost.guard, counts.clone()),
                ..cost
            })
            .collect()
    }

    fn node_costs(&mut self, node: NodeId, criterion: Criterion, scope: Scope) -> Vec<Cost> {
        use Criterion::*;
        let is_runtime = self.package_of(node).is_runtime;
        let is_reused = scope == Scope::Reused && !self.package_of(node).concretes.is_empty();
        let target_weight = |spec: &ConcreteSpec| {
            self.graph
                .targets
                .iter()
                .position(|it| *it == spec.arch.target)
                .unwrap_or(0) as u32
        };
        match criterion {
            Deprecated => self.ladder(node, scope, |package, value| {
                package.deprecated.has(value).into()
            }),
            RootVersions | Versions if criterion == RootVersions || !is_runtime => self
                .where_it_counts(node, criterion, |this| {
                    this.ladder(node, scope, Package::badness)
                }),
            RuntimeVersions if is_runtime => {
                self.ladder(node, scope, |package, value| package.ranks[value as usize])
            }
            RootVariants | Variants if is_reused => {
                self.where_it_counts(node, criterion, |this| this.concrete_value_costs(node))
            }
            RootDefaultsUnused | DefaultsUnused if is_reused => {
                self.where_it_counts(node, criterion, |this| {
                    vec![this.concrete_unused_defaults(node)]
                })
            }
            Targets if is_reused && !is_runtime => self.concrete_ladder(node, target_weight),
            RuntimeTargets if is_reused && is_runtime => self.concrete_ladder(node, target_weight),
            OperatingSystems if is_reused => {
                self.concrete_ladder(node, |spec| self.system_weight(&spec.arch.os))
            }
            CompilersPerNode if scope == self.build_scope(node) => self.mixed_compiler_costs(node),
            ReusedCompilers if scope == Scope::Reused => self.earlier_compiler_costs(node),
            Builds => self.ladder(node, Scope::Built, |_, _| 1),
            Duplicates if self.graph.nodes[node.0].copy > 0 => {
                // A compiler that builds its own successor is no duplicate.
                let first = self.package_of(node).copies[0];
                let bootstraps = self.compiler_edges(first, node);
                let guard = and(&[self.is_present(node)], !&self.formula.any(&bootstraps));
                vec![Cost::flat(guard, self.graph.nodes[node.0].copy as u32)]
            }
            _ => Vec::new(),
        }
    }

    /// One for each compiler of the node after its first.
    fn mixed_compiler_costs(&mut self, node: NodeId) -> Vec<Cost> {
        let compilers: Vec<_> = self
            .graph
            .compilers
            .entries()
            .map(|(value, _)| Values::one(value))
            .collect();
        let mut costs = Vec::new();
        // C++ always shares C's compiler, so it is never the one that adds another.
        for language in Language::all().skip(2).filter(|_| compilers.len() > 1) {
            let earlier = Language::all().take(language.0);
            for compiler in &compilers {
                let mut guard = and(&[], self.compiled_by(node, language, compiler));
                if !guard[0].is_false() {
                    let any: Conjunction = earlier
                        .clone()
                        .map(|it| self.uses_language(node, it))
                        .collect();
                    guard.push(self.formula.any(&any));
                    guard.extend(
                        earlier
                            .clone()
                            .map(|it| !&self.compiled_by(node, it, compiler)),
                    );
                    costs.push(Cost::flat(guard, 1));
                }
            }
        }
        costs
    }

    /// If anything is built: one for each compiler that made a reused spec and builds nothing now.
    fn earlier_compiler_costs(&mut self, node: NodeId) -> Vec<Cost> {
        let any_build = self.imply(&[self.is_built(node)], Key::AnyBuild);
        let mut by_compiler: Vec<(&'a ConcreteSpec, Vec<u32>)> = Vec::new();
        for (value, spec) in self.package_of(node).reusable() {
            let edges = spec
                .node()
                .dependencies
                .iter()
                .filter(|edge| edge.deptypes == DepTypes::BUILD);
            for edge in edges.filter(|edge| Language::all().any(|it| edge.provides(it.name()))) {
                group_value(&mut by_compiler, &edge.spec, value);
            }
        }
        let mut costs = Vec::new();
        for (compiler, values) in by_compiler {
            let key = Key::EarlierCompiler(compiler.dag_hash());
            let earlier = self.imply(&[self.takes(node, values.into_iter().collect())], key);
            if self.first_time(key) {
                let offers = self.graph.compilers.offers.iter();
                let idle = offers.filter_map(|it| {
                    Some(!&it.used[self.graph.compilers.value_of(compiler)? as usize])
                });
                costs.push(Cost::flat(
                    [earlier, any_build.clone()]
                        .into_iter()
                        .chain(idle)
                        .collect(),
                    1,
                ));
            }
        }
        costs
    }

    /// The helper Boolean `key`, made to hold whenever `guard` does.
    fn imply(&mut self, guard: &[Lit], key: Key<'a>) -> Lit {
        let flag = self.flag(key, self.formula.all_hold(guard));
        self.formula.require(guard, flag.clone(), Cause::DEFINITION);
        flag
    }

    /// One for each link or run edge whose ends have different targets.
    fn price_mismatches(&mut self, node: NodeId, scope: Scope) {
        for edge in self
            .graph
            .working
            .clone()
            .edges(node)
            .iter()
            .filter(|edge| edge.is_kept())
        {
            let (child, key) = (edge.to, Key::Mismatch(node, edge.to));
            if self.target_of(node) == self.target_of(child) || self.package_of(child).is_runtime {
                continue;
            }
            let counts = self.takes(child, self.counted_values(child, scope));
            if !self.formula.holds(&counts) {
                continue;
            }
            let mismatch = self.flag(key, true);
            if self.first_time(key) {
                for scope in [Scope::Built, Scope::Reused] {
                    let guard = and(
                        &[self.takes(child, self.counted_values(child, scope))],
                        mismatch.clone(),
                    );
                    self.formula.charge(
                        Criterion::TargetMismatches.level(scope),
                        Cost::flat(guard, 1),
                    );
                }
            } else if self.formula.holds(&mismatch) {
                continue;
            }
            let linked = self.has_edge_to(node, child, &|types| types.intersects(KEPT));
            for target in [node, child].map(|it| self.target_of(it).clone()) {
                let [ours, theirs] =
                    [node, child].map(|it| self.has_target(it, |other: &Target| *other == target));
                for differ in [[ours.clone(), !&theirs], [!&ours, theirs]] {
                    self.formula.require(
                        &and(&differ, linked.clone()),
                        mismatch.clone(),
                        Cause::DEFINITION,
                    );
                }
            }
        }
    }

    /// What the node pays for each edge to an old build tool or a less preferred compiler.
    fn edge_costs(&mut self, node: NodeId, criterion: Criterion, level: usize) -> Vec<Cost> {
        let mut costs = Vec::new();
        for child in self
            .graph
            .working
            .clone()
            .edges(node)
            .iter()
            .map(|edge| edge.to)
        {
            let (package, var) = (self.package_of(child), self.graph.nodes[child.0].var);
            let value = self.formula.value(var);
            let own: Vec<Cost> = match criterion {
                Criterion::EdgeVersions
                    if package.max_copies > 1 && package.ranks[value as usize] > 0 =>
                {
                    vec![Cost {
                        guard: Conjunction::new(),
                        var,
                        weights: package.ranks.clone(),
                    }]
                }
                Criterion::EdgeProviders if self.as_compiler(child).is_some() => {
                    self.compiler_weights(child)
                }
                _ => continue,
            };
            if !own.is_empty() && self.cost.priced_edges.insert((level, node, child)) {
                let counts = [
                    self.has_edge_to(node, child, &|_| true),
                    !&self.is_root(child),
                ];
                costs.extend(own.into_iter().map(|cost| Cost {
                    guard: [&cost.guard[..], &counts].concat().into(),
                    ..cost
                }));
            }
        }
        costs
    }

    /// One for each package whose copy among the roots' dependencies is not its best.
    fn symmetry_costs(&mut self) -> Vec<Cost> {
        let graph = self.graph.working.clone();
        let mut costs = Vec::new();
        for node in graph.below(&graph.root_nodes(), KEPT) {
            let (package, value) = (
                self.package_of(node),
                self.formula.value(self.graph.nodes[node.0].var),
            );
            let others = package
                .copies
                .iter()
                .copied()
                .filter(|&it| it != node && graph.contains(it));
            let Some(other) = others.min() else { continue };
            let rank = package.ranks[value as usize];
            let better = (1..package.size() as u32)
                .filter(|&it| package.ranks[it as usize] < rank)
                .collect();
            let is_shared = self.is_shared_copy(node);
            if self.first_time(Key::Symmetry(node, value)) {
                costs.push(Cost::flat(
                    [
                        is_shared,
                        self.takes(node, Values::one(value)),
                        self.takes(other, better),
                    ]
                    .into(),
                    1,
                ));
            }
        }
        costs
    }

    /// The provider weights of the node, for the languages that may have several compilers.
    fn compiler_weights(&self, node: NodeId) -> Vec<Cost> {
        let several = Language::all().filter(|it| self.max_compilers(*it) > 1);
        let entries = || {
            self.graph
                .compilers
                .entries()
                .filter(|(_, it)| it.package == self.graph.nodes[node.0].package)
        };
        let cost = |language: Language, value: u32, own: u32| {
            let offer = &self.graph.compilers.offers[language.0];
            let guard = and(
                &[self.takes(node, Values::one(own))],
                offer.used[value as usize].clone(),
            );
            Some(Cost::flat(guard, offer.weights[value as usize])).filter(|it| it.weights[0] > 0)
        };
        several
            .flat_map(|language| {
                entries().filter_map(move |(value, it)| cost(language, value, it.value))
            })
            .collect()
    }
}
