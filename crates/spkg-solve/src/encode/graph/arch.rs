//! A node's target and operating system.

use std::cell::OnceCell;
use std::cmp::Reverse;

use spkg_spec::{Arch, ArchSpec, Name, Spec, Target};

use crate::encode::Encoder;
use crate::encode::terms::{Candidate, Fact, NodeId};
use crate::sat::{Cause, Conjunction, Cost, Lit, Values, Var};
use crate::{Criterion, Problem, targets};

/// The operating systems of a solve.
pub(crate) struct Systems {
    /// Those to build for, the host's first.
    buildable: Vec<Name>,
    /// Those of the concrete specs too, the most preferred first. It is made when the first spec of
    /// another system is priced, and then kept, so that no weight changes afterwards.
    ranked: OnceCell<Vec<Name>>,
}

impl Systems {
    pub(crate) fn new(problem: &Problem<'_>, requests: &[Spec]) -> Self {
        Self {
            buildable: targets::buildable_systems(problem, requests),
            ranked: OnceCell::new(),
        }
    }
}

/// The values, counted from 1, of the items that `keep` accepts.
fn values_where<T>(items: &[T], keep: impl Fn(&T) -> bool) -> Values {
    (1..)
        .zip(items)
        .filter(|(_, item)| keep(item))
        .map(|(value, _)| value)
        .collect()
}

impl Encoder<'_> {
    /// A variable that is 0 unless the node is built, and then one of `1..=options`, which cost
    /// their position.
    fn built_attribute(&mut self, node: NodeId, options: usize, criterion: Criterion) -> Var {
        let var = self
            .formula
            .variable(options + 1, self.graph.nodes[node.0].group);
        let weights = [0].into_iter().chain(0..options as u32).collect();
        let level = criterion.level(self.build_scope(node));
        self.formula.charge(
            level,
            Cost {
                guard: Conjunction::new(),
                var,
                weights,
            },
        );
        let (built, set) = (self.is_built(node), self.formula.nonzero(var));
        if self.formula.holds(&built) {
            self.formula.assume(&set);
        }
        self.formula
            .require(std::slice::from_ref(&built), set.clone(), Cause::DEFINITION);
        self.formula.require(&[set], built, Cause::DEFINITION);
        var
    }

    fn target_var(&mut self, node: NodeId) -> Var {
        let var = self.graph.nodes[node.0].target;
        let is_runtime = self.package_of(node).is_runtime;
        let criterion = if is_runtime {
            Criterion::RuntimeTargets
        } else {
            Criterion::Targets
        };
        let var =
            var.unwrap_or_else(|| self.built_attribute(node, self.graph.targets.len(), criterion));
        *self.graph.nodes[node.0].target.insert(var)
    }

    fn system_var(&mut self, node: NodeId) -> Var {
        let var = self.graph.nodes[node.0].system;
        let var = var.unwrap_or_else(|| {
            self.built_attribute(
                node,
                self.graph.systems.buildable.len(),
                Criterion::OperatingSystems,
            )
        });
        *self.graph.nodes[node.0].system.insert(var)
    }

    /// What a reused spec of `os` pays. After the host's system come those that no request names,
    /// and then those that one does. Within each group a later name is better: rhel9 before rhel8.
    pub(crate) fn system_weight(&self, os: &Name) -> u32 {
        let (host, buildable) = (&self.problem.host.os, &self.graph.systems.buildable);
        if os == host {
            return 0;
        }
        let merit = |os: &Name| (os == host, !buildable.contains(os), os.clone());
        let ranked = self.graph.systems.ranked.get_or_init(|| {
            let concretes = self.graph.concretes.values().flat_map(|specs| specs.iter());
            let mut all: Vec<_> = concretes.map(|it| &it.arch.os).chain(buildable).collect();
            all.sort_by_cached_key(|os| Reverse(merit(os)));
            all.dedup();
            all.into_iter().cloned().collect()
        });
        ranked.partition_point(|other| merit(other) > merit(os)) as u32
    }

    /// "The node is built for such a target and operating system."
    pub(crate) fn arch_literals(&mut self, node: NodeId, arch: &ArchSpec) -> Conjunction {
        let mut parts = Conjunction::new();
        if let Some(range) = &arch.target {
            parts.push(self.built_for(node, |target| range.contains(target)));
        }
        if let Some(os) = &arch.os {
            let var = self.system_var(node);
            parts.push(self.formula.among(
                var,
                values_where(&self.graph.systems.buildable, |it| it == os),
            ));
        }
        parts
    }

    /// "The node is built for a target that `keep` accepts."
    pub(crate) fn built_for(&mut self, node: NodeId, keep: impl Fn(&Target) -> bool) -> Lit {
        let values = values_where(&self.graph.targets, keep);
        match values.iter().count() {
            0 => Lit::FALSE,
            all if all == self.graph.targets.len() => self.is_built(node),
            _ => {
                let var = self.target_var(node);
                self.formula.among(var, values)
            }
        }
    }

    /// "The node is present, with a target that `keep` accepts."
    pub(crate) fn has_target(&mut self, node: NodeId, keep: impl Fn(&Target) -> bool) -> Lit {
        let concretes = self
            .package_of(node)
            .concretes_where(|it| keep(&it.arch.target));
        let ways = [self.built_for(node, keep), self.takes(node, concretes)];
        self.formula.any(&ways)
    }

    fn attribute_index(&self, var: Option<Var>) -> usize {
        var.map_or(0, |var| self.formula.value(var).saturating_sub(1) as usize)
    }

    /// The node's target in the working model.
    pub(crate) fn target_of(&self, node: NodeId) -> &Target {
        match self.candidate(node) {
            Candidate::Concrete(concrete) => &concrete.arch.target,
            _ => &self.graph.targets[self.attribute_index(self.graph.nodes[node.0].target)],
        }
    }

    /// The architecture of a built node in the working model.
    pub(crate) fn arch_of(&self, node: NodeId) -> Arch {
        Arch {
            platform: self.problem.host.platform.clone(),
            os: self.graph.systems.buildable[self.attribute_index(self.graph.nodes[node.0].system)]
                .clone(),
            target: self.target_of(node).clone(),
        }
    }

    /// Makes a compiler build only for targets it knows, and link and run dependencies run
    /// wherever their dependents do.
    pub(crate) fn check_targets(&mut self) {
        let graph = self.graph.working.clone();
        for &node in &graph.top_down {
            self.check_compiler_targets(node);
            for edge in graph.edges(node).iter().filter(|edge| edge.is_kept()) {
                let (ours, theirs) = (self.target_of(node), self.target_of(edge.to));
                if ours == theirs || ours.can_run(theirs) {
                    continue;
                }
                let (ours, theirs) = (ours.clone(), theirs.clone());
                let (parent, child) = (self.name_of(node), self.name_of(edge.to));
                let text =
                    format!("{child} must run on the target of {parent}, which depends on it");
                let cause = self.cause(Fact::Other(text));
                let linked = self.reason(node, edge);
                let at_most = self.has_target(node, |it| ours.can_run(it));
                let too_new = self.has_target(edge.to, |it| !ours.can_run(it));
                self.formula
                    .forbid(&[&linked[..], &[at_most, too_new]].concat(), cause);
                // Look ahead with the dependency moved, so that one walk goes all the way down.
                let moved = self.built_for(edge.to, |it| *it == ours);
                let at_least = self.has_target(edge.to, |it| it.can_run(&theirs));
                let too_old = self.has_target(node, |it| !it.can_run(&theirs));
                self.formula
                    .forbid(&[&linked[..], &[at_least, too_old]].concat(), cause);
                self.formula.assume(&moved);
            }
        }
    }
}
