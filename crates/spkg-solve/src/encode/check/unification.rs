//! Where duplicates may meet: nowhere below the roots at run time, nor in one node's build.
//!
//! Each node's build dependencies, with all they link to and run, go in one of a few numbered
//! sets. A set holds one copy of each package, and a node pays its set's number.

use std::rc::Rc;

use spkg_spec::DepTypes;

use super::Key;
use crate::encode::Encoder;
use crate::encode::terms::{Fact, KEPT, Language, NodeId, PackageId};
use crate::sat::{Cause, Conjunction, Cost, Lit, Values, Var};
use crate::{Criterion, Scope};

const BUILD_SETS: u32 = 4;

impl Encoder<'_> {
    pub(super) fn check_unification(&mut self) {
        let graph = self.graph.working.clone();
        let is_twice = |it: &PackageId| {
            let copies = self.graph.packages[it.0].copies.iter();
            copies.filter(|&&it| graph.contains(it)).count() > 1
        };
        let twice = (0..self.graph.packages.len())
            .map(PackageId)
            .filter(is_twice);
        let (plain, others): (Vec<_>, Vec<_>) = twice.partition(|&it| self.plainly_has_two(it));
        for &package in &plain {
            self.share_one_copy(package);
        }
        // The other second copies may be there only for the sake of those.
        if plain.is_empty() || !self.formula.is_broken() {
            for package in [plain, others].concat() {
                self.unify_package(package);
            }
        }
        for language in Language::all() {
            let uses = graph
                .top_down
                .iter()
                .filter_map(|&node| Some((node, self.compiler_of(node, language)?)));
            let uses: Vec<_> = uses.collect();
            let compilers: Values = uses.iter().map(|&(_, compiler)| compiler).collect();
            for (node, _) in uses.into_iter().filter(|_| !compilers.is_single()) {
                for compiler in compilers.iter() {
                    if self.first_time(Key::SetCompiler(node, language, compiler)) {
                        let uses = self.compiled_by(node, language, &Values::one(compiler));
                        let size = self.graph.compilers.entries().count() + 1;
                        self.fill_set(node, uses, language.name(), size, compiler);
                    }
                }
            }
        }
    }

    /// Holds a copy that nothing depends on to the rules of a graph.
    ///
    /// The model has it in order to get past a cut. If it is unsound in itself, that is better found
    /// now than after the search has tried each edge that could lead to it.
    pub(super) fn check_spare_copies(&mut self) {
        let is_present = |node: &NodeId| self.formula.holds(&self.is_present(*node));
        let duplicated = self.graph.packages.iter().map(|it| &it.copies);
        let duplicated = duplicated.filter(|copies| copies.get(1).is_some_and(is_present));
        let spare = duplicated.flatten().copied().filter(is_present);
        let spare: Vec<_> = spare
            .filter(|&it| !self.graph.working.contains(it))
            .collect();
        if !spare.is_empty() && self.reach.is_used() {
            let widened = Rc::new(self.walk(&spare));
            let graph = std::mem::replace(&mut self.graph.working, widened);
            self.check_cycles();
            self.check_propagation();
            self.check_unification();
            self.graph.working = graph;
        }
    }

    /// The variable for "which copy is at or below the node at run time": 0, or the copy plus 1.
    fn kept_copy(&mut self, node: NodeId, package: PackageId) -> Var {
        let (var, is_new) = self.helper(
            Key::KeptCopy(node, package),
            self.graph.packages[package.0].max_copies + 1,
        );
        if is_new && self.graph.nodes[node.0].package == package {
            let itself = self
                .formula
                .equals(var, self.graph.nodes[node.0].copy as u32 + 1);
            self.formula
                .require(&[self.is_present(node)], itself, Cause::DEFINITION);
        }
        var
    }

    /// "If the roots link to or run the node's package, it is this copy."
    pub(crate) fn is_shared_copy(&mut self, node: NodeId) -> Lit {
        let package = self.package_of(node);
        let (shared, _) = self.helper(Key::Holds(None, package.name()), package.max_copies + 1);
        self.formula
            .equals(shared, self.graph.nodes[node.0].copy as u32 + 1)
    }

    /// "What `builder` builds with holds another copy of the node's package."
    pub(super) fn builds_with_other_copy(&self, builder: NodeId, node: NodeId) -> Option<Lit> {
        let node = &self.graph.nodes[node.0];
        let var = (self.checks.variables).get(&Key::BuildCopy(builder, node.package))?;
        let harmless = Values::from_iter([0, node.copy as u32 + 1]);
        Some(self.formula.among(*var, harmless.others()))
    }

    pub(super) fn unify_package(&mut self, package: PackageId) {
        let graph = self.graph.working.clone();
        let (name, size) = (
            self.graph.packages[package.0].name(),
            self.graph.packages[package.0].max_copies + 1,
        );
        let mut keeps = vec![false; self.graph.nodes.len()];
        for &node in graph.top_down.iter().rev() {
            keeps[node.0] = self.graph.nodes[node.0].package == package;
            for edge in graph.edges(node) {
                if keeps[edge.to.0] {
                    keeps[node.0] |= edge.is_kept();
                    for types in [KEPT, DepTypes::BUILD]
                        .into_iter()
                        .filter(|it| it.intersects(edge.types))
                    {
                        self.pass_copy_up(node, edge.to, package, types);
                    }
                }
            }
        }
        for &(request, root) in graph.roots.iter().filter(|(_, root)| keeps[root.0]) {
            if self.first_time(Key::Unified(root, root, package, false)) {
                let cause = self.cause_of_sharing(name);
                let (shared, _) = self.helper(Key::Holds(None, name), size);
                let (is_root, own) = (
                    self.is_root_of(request, root),
                    self.kept_copy(root, package),
                );
                self.copy_value(is_root, own, shared, size, cause);
            }
        }
    }

    fn pass_copy_up(&mut self, parent: NodeId, child: NodeId, package: PackageId, types: DepTypes) {
        let for_build = types == DepTypes::BUILD;
        if !self.first_time(Key::Unified(parent, child, package, for_build)) {
            return;
        }
        let (name, size) = (
            self.graph.packages[package.0].name(),
            self.graph.packages[package.0].max_copies + 1,
        );
        let above = match for_build {
            true => self.build_copy(parent, package),
            false => self.kept_copy(parent, package),
        };
        let cause = self.cause(Fact::OneCopy {
            package: name,
            parent: self.name_of(parent),
            child: self.name_of(child),
            to_build: for_build,
        });
        let edge = self.has_edge_to(parent, child, &|its| its.intersects(types));
        let below = self.kept_copy(child, package);
        self.copy_value(edge, below, above, size, cause);
    }

    /// While `guard` holds, any value of `from` but 0 is also that of `to`.
    fn copy_value(&mut self, guard: Lit, from: Var, to: Var, size: usize, cause: Cause) {
        for value in 1..size as u32 {
            self.formula.require(
                &[guard.clone(), self.formula.equals(from, value)],
                self.formula.equals(to, value),
                cause,
            );
        }
    }

    fn build_copy(&mut self, node: NodeId, package: PackageId) -> Var {
        let (name, size) = (
            self.graph.packages[package.0].name(),
            self.graph.packages[package.0].max_copies + 1,
        );
        let (var, is_new) = self.helper(Key::BuildCopy(node, package), size);
        for value in (1..size as u32).filter(|_| is_new) {
            self.fill_set(node, self.formula.equals(var, value), name, size, value);
        }
        var
    }
}

impl<'a> Encoder<'a> {
    /// While `guard` holds, the node's build set has `value` for the package or language `name`.
    fn fill_set(&mut self, node: NodeId, guard: Lit, name: &'a str, size: usize, value: u32) {
        let (set, is_new) = self.helper(Key::BuildSet(node), BUILD_SETS as usize);
        if is_new {
            let cost = Cost {
                guard: Conjunction::new(),
                var: set,
                weights: (0..BUILD_SETS).collect(),
            };
            self.formula
                .charge(Criterion::BuildSets.level(Scope::Graph), cost);
        }
        for number in 0..BUILD_SETS {
            let (held, _) = self.helper(Key::Holds(Some(number), name), size);
            let guard = [guard.clone(), self.formula.equals(set, number)];
            self.formula
                .require(&guard, self.formula.equals(held, value), Cause::DEFINITION);
        }
    }
}
