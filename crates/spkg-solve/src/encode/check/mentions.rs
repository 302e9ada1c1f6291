//! Each `^` of a request is a dependency of its root, or something that the roots link to or run.

use spkg_recipe::{Dependency, Recipe};
use spkg_spec::DepTypes;

use super::Key;
use super::claims::Correction;
use crate::encode::Encoder;
use crate::encode::graph::request::Mention;
use crate::encode::reach::Goal;
use crate::encode::terms::{Fact, KEPT, Needed, NodeId, Owner, and, binds};
use crate::sat::{Cause, Conjunction, Lit};

/// A `^` that the working graph does not hold.
struct Missed<'a> {
    request: usize,
    root: NodeId,
    name: &'a str,
    /// The copy that the request means, unless it names a virtual.
    node: Option<NodeId>,
    /// Whether the roots link to it or run it, and whether it lies below its own root.
    is_kept: bool,
    is_below: bool,
    /// "The `^` applies, and this is the root."
    guard: Conjunction,
}

impl<'a> Encoder<'a> {
    pub(super) fn check_mentions(&mut self) {
        let missed = self.missed_mentions();
        // The wrong copy is far more often the cause than a missing path, and is cheap to rule out.
        for it in missed.iter().filter(|it| !it.is_kept) {
            self.tie_to_copy(it);
        }
        if self.formula.is_broken() {
            return;
        }
        let mut corrections = Vec::new();
        for it in &missed {
            if let Some(found) = self.ways_outside_build(it) {
                corrections.extend(found);
                continue;
            }
            let (name, copy) = (it.name, it.node);
            let (guard, goal) = if it.is_kept {
                let chosen = copy.map(|copy| self.chooses(Owner::Request(it.request), copy));
                let top = it.root;
                let guard = and(&it.guard, chosen.unwrap_or(Lit::TRUE));
                (guard, Goal::Below { top, name, copy })
            } else {
                let direct = self.is_direct(it);
                (and(&it.guard, !&direct), Goal::Kept(name))
            };
            let cuts = self.cuts_before(goal);
            let cause = self.cause_of_need(it);
            corrections.extend(cuts.into_iter().map(|ways| Correction {
                guard: guard.clone(),
                ways,
                cause,
            }));
        }
        self.correct(corrections);
    }

    fn missed_mentions(&mut self) -> Vec<Missed<'a>> {
        let graph = self.graph.working.clone();
        let mut missed = Vec::new();
        if self.graph.requests.iter().all(|it| it.mentions.is_empty()) {
            return missed;
        }
        let kept = graph.below(&graph.root_nodes(), KEPT);
        for &(request, root) in &graph.roots {
            for Mention {
                name,
                needed,
                guard,
            } in self.graph.requests[request].mentions.clone()
            {
                let node = match needed {
                    Needed::Package(package) => self.chosen(Owner::Request(request), package),
                    _ => None,
                };
                let leads_there = |from: &[NodeId], types: DepTypes| {
                    let mut edges = from.iter().flat_map(|&it| graph.edges(it));
                    edges.any(|edge| {
                        edge.types.intersects(types) && (Some(edge.to) == node || edge.is_for(name))
                    })
                };
                let is_root = |request: usize| self.graph.requests[request].root == Some(needed);
                if !self.formula.all_hold(&guard)
                    || node.map_or(is_root(request), |node| node == root)
                    || leads_there(&[root], DepTypes::ALL)
                {
                    continue;
                }
                let is_kept = leads_there(&kept, KEPT)
                    || match node {
                        Some(node) => kept.contains(&node),
                        None => graph.roots.iter().any(|&(other, _)| is_root(other)),
                    };
                let is_below = leads_there(&graph.below(&[root], DepTypes::ALL), DepTypes::ALL);
                if !(is_kept && is_below) {
                    missed.push(Missed {
                        request,
                        root,
                        name,
                        node,
                        is_kept,
                        is_below,
                        guard: and(&guard, self.is_root_of(request, root)),
                    });
                }
            }
        }
        missed
    }

    /// The roots and all they link to or run share one copy of a package. So a `^` means that
    /// copy, or else the one that its root depends on.
    fn tie_to_copy(&mut self, missed: &Missed<'a>) {
        let package = missed.node.map(|node| self.graph.nodes[node.0].package);
        let Some(package) = package.filter(|it| self.graph.packages[it.0].max_copies > 1) else {
            return;
        };
        if !self.first_time(Key::Tied(missed.request, missed.root, package)) {
            return self.unify_package(package);
        }
        self.share_one_copy(package);
        let cause = self.cause_of_need(missed);
        for copy in self.copies(package) {
            let chosen = self.chooses(Owner::Request(missed.request), copy);
            let ways = [
                self.is_shared_copy(copy),
                self.has_edge_to(missed.root, copy, &|_| true),
            ];
            self.formula
                .require_any(&and(&missed.guard, chosen), &ways, cause);
        }
        if !self.formula.is_broken() {
            self.unify_package(package);
        }
    }

    /// The ways to the copy that a `^` means, if its root builds with another copy.
    ///
    /// A root builds with most of what it links to or runs, and none of that can lead to the copy.
    /// Saying so at once spares refuting every such path by itself.
    fn ways_outside_build(&mut self, missed: &Missed<'a>) -> Option<Vec<Correction>> {
        let Missed {
            request,
            root,
            name,
            ..
        } = *missed;
        let copy = missed.node.filter(|_| !missed.is_kept)?;
        let clash = [
            self.builds_with_other_copy(root, copy)?,
            self.is_shared_copy(copy),
        ];
        if !self.formula.all_hold(&clash) {
            return None;
        }
        let guard = and(&clash, self.is_root_of(request, root));
        let root_name = self.name_of(root);
        let key = Key::OutsideBuild(root, self.graph.nodes[copy.0].package);
        let cause = self.cause_once(key, || {
            Fact::Other(format!(
                "a second {name} can come only through a dependency that {root_name} does not build with"
            ))
        });
        let correction = |ways| Correction {
            guard: guard.clone(),
            ways,
            cause,
        };
        let cuts = self.cuts_before(Goal::KeptOutsideBuild(name, root));
        Some(cuts.into_iter().map(correction).collect())
    }

    /// "The root itself depends on what the `^` means."
    fn is_direct(&mut self, missed: &Missed<'a>) -> Lit {
        let Missed { root, name, .. } = *missed;
        let mut ways = Conjunction::new();
        if let Some(node) = missed.node {
            for copy in self.copies(self.graph.nodes[node.0].package) {
                let chosen = self.chooses(Owner::Request(missed.request), copy);
                let edge = self.has_edge_to(root, copy, &|_| true);
                ways.push(self.formula.all(&[chosen, edge]));
            }
        } else {
            let reused = self.package_of(root).concretes_where(|spec| {
                let mut edges = spec.dependencies.iter();
                edges.any(|edge| binds(edge) && edge.provides(name))
            });
            ways.push(self.takes(root, reused));
            ways.push(self.depends_on(root, name, &|_| true));
        }
        self.formula.any(&ways)
    }

    fn cause_of_need(&mut self, missed: &Missed<'a>) -> Cause {
        let Missed { request, name, .. } = *missed;
        let cause = self.cause_once(Key::Needed(request, name), || Fact::Needed {
            request,
            name,
            ways: Vec::new(),
            helps_build: false,
        });
        // After the first solution there will be no refusal to word.
        if !self.cost.progress.has_solution() {
            let found = self.directives_that_lead_to(missed);
            if let Fact::Needed {
                ways, helps_build, ..
            } = &mut self.facts[cause.0 as usize]
            {
                *helps_build |= missed.is_below && !missed.is_kept;
                for way in found {
                    if !ways.iter().any(|known| std::ptr::eq(known.1, way.1)) {
                        ways.push(way);
                    }
                }
            }
        }
        cause
    }

    /// The directives in the working graph that would meet the `^` at once.
    fn directives_that_lead_to(
        &mut self,
        missed: &Missed<'a>,
    ) -> Vec<(&'a Recipe, &'a Dependency)> {
        let provided = missed.node.map(|it| &self.package_of(it).recipe.provided);
        let leads_there = |name: &str| {
            let mut provided = provided.into_iter().flatten();
            name == missed.name || provided.any(|it| it.spec.name_or_empty() == name)
        };
        let mut found = Vec::new();
        for node in self
            .graph
            .working
            .below(&self.graph.working.root_nodes(), KEPT)
        {
            let recipe = self.package_of(node).recipe;
            let counts = |it: &&Dependency| {
                (node == missed.root || self.types_of(node, it).intersects(KEPT))
                    && leads_there(it.spec.name_or_empty())
            };
            found.extend(
                recipe
                    .dependencies
                    .iter()
                    .filter(counts)
                    .map(|it| (recipe, it)),
            );
        }
        found
    }
}
