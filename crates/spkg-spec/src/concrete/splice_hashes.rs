//! The hashes that Spack gives to the nodes of an explicit splice.
//!
//! Spack changes a graph one edge at a time, and a node keeps the first hash that it is asked for.
//! Comparing two nodes asks for both, so many a hash describes a graph that was half changed. The
//! last seven characters come from a copy of the original that may be half changed as well. To get
//! the same hashes, [`Replay`] goes through the same states and looks at the same moments.
//!
//! Some of those hashes are taken before the replacement is anywhere below the node. They are the
//! same for every replacement, so a store would take one splice for another. A graph with such a
//! node gets the hashes of its finished nodes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ConcreteSpec, Order, SHORT_HASH, traverse};
use crate::DepTypes;

/// For nodes of the original graph, the form in which each was hashed.
pub(super) type Forms<'a> = FxHashMap<&'a ConcreteSpec, ConcreteSpec>;

/// What a graph is changed for.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// It takes the replacement and, for a transitive splice, the rest of this graph.
    TakeAll(&'a ConcreteSpec),
    /// It takes the replacement alone.
    TakeOne,
    /// It is the replacement, and takes the dependencies of the graph that it goes into.
    Adapt,
}

struct Replay<'a> {
    root: &'a ConcreteSpec,
    purpose: Purpose<'a>,
    /// The dependents of each node, in the order in which a depth-first walk meets their edges.
    dependents: FxHashMap<&'a ConcreteSpec, Vec<&'a ConcreteSpec>>,
    /// Where the edge from one node to another leads now.
    turned: FxHashMap<[&'a ConcreteSpec; 2], ConcreteSpec>,
    /// For each node that has become a spliced one, how its hash ends and what was put in below it.
    spliced: FxHashMap<&'a ConcreteSpec, (String, Vec<ConcreteSpec>)>,
    hashed: Forms<'a>,
}

/// The nodes that Spack hashes before it has finished replacing those for which `replace` has an
/// answer. It is empty if one of their hashes would leave a replacement out.
pub(super) fn hashed_early<'a>(
    root: &'a ConcreteSpec,
    purpose: Purpose<'a>,
    replace: &impl Fn(&ConcreteSpec) -> Option<ConcreteSpec>,
) -> Forms<'a> {
    let mut replay = Replay {
        root,
        purpose,
        dependents: FxHashMap::default(),
        turned: FxHashMap::default(),
        spliced: FxHashMap::default(),
        hashed: Forms::default(),
    };
    replay.find_dependents(root);
    while let Some((old, new)) = replay.next(replace) {
        replay.replace(old, &new);
    }
    if replay.is_hashed_at_the_end() {
        replay.hash(root);
    }
    let is_telling = |(node, form): (&&ConcreteSpec, &ConcreteSpec)| {
        let below = form.traverse(Order::Pre, DepTypes::LINK_RUN);
        let mut put_in = replay.spliced.get(node).into_iter().flat_map(|it| &it.1);
        put_in.all(|new| below.contains(&new))
    };
    match replay.hashed.iter().all(is_telling) {
        true => replay.hashed,
        false => Forms::default(),
    }
}

fn links(node: &ConcreteSpec) -> impl Iterator<Item = &ConcreteSpec> {
    node.dependencies_of(DepTypes::LINK_RUN).map(|it| &it.spec)
}

/// A hash without its last characters, and those.
fn halves(spec: &ConcreteSpec) -> (&str, &str) {
    let hash = spec.dag_hash();
    hash.split_at_checked(hash.len().saturating_sub(SHORT_HASH))
        .unwrap_or((hash, ""))
}

impl<'a> Replay<'a> {
    fn find_dependents(&mut self, node: &'a ConcreteSpec) {
        for child in links(node) {
            let known = self.dependents.entry(child).or_default();
            known.push(node);
            if known.len() == 1 {
                self.find_dependents(child);
            }
        }
    }

    /// The nodes whose edges still lead to `node`.
    fn dependents_of(&self, node: &'a ConcreteSpec) -> Vec<&'a ConcreteSpec> {
        let all = self.dependents.get(node).into_iter().flatten().copied();
        all.filter(|parent| !self.turned.contains_key(&[*parent, node]))
            .collect()
    }

    /// The nodes of the original graph that the root still reaches.
    fn remaining(&self) -> FxHashSet<&'a ConcreteSpec> {
        let (mut found, mut pending) = (FxHashSet::default(), vec![self.root]);
        while let Some(node) = pending.pop() {
            if found.insert(node) {
                pending.extend(links(node).filter(|it| !self.turned.contains_key(&[node, *it])));
            }
        }
        found
    }

    /// The highest node that is still to be replaced, and what takes its place.
    fn next(
        &self,
        replace: &impl Fn(&ConcreteSpec) -> Option<ConcreteSpec>,
    ) -> Option<(&'a ConcreteSpec, ConcreteSpec)> {
        // The order is that of the graph as it is now, in which each node goes by its old hash.
        let mut now = Forms::default();
        for node in self.root.traverse(Order::Post, DepTypes::LINK_RUN) {
            if self.spliced.contains_key(node) {
                let turned = |child| self.turned.get(&[node, child]).or_else(|| now.get(child));
                let children: Forms = links(node)
                    .filter_map(|it| Some((it, turned(it)?.clone())))
                    .collect();
                let rewired = node.rewired(|edge| children.get(&edge.spec).cloned());
                now.insert(node, ConcreteSpec::with_hash(rewired, node.dag_hash()));
            }
        }
        let (root, remaining) = (now.get(self.root).unwrap_or(self.root), self.remaining());
        let below = root.traverse(Order::Topological, DepTypes::LINK_RUN);
        let mut below = below.into_iter().skip(1).filter_map(|it| remaining.get(it));
        below.find_map(|&old| Some((old, replace(old)?)))
    }

    /// The remaining nodes above `node`, depth first and by name.
    fn above(&self, node: &'a ConcreteSpec) -> Vec<&'a ConcreteSpec> {
        let (mut unseen, mut found, mut pending) = (self.remaining(), Vec::new(), vec![node]);
        while let Some(next) = pending.pop() {
            if unseen.remove(next) {
                found.extend((next != node).then_some(next));
                let mut parents = self.dependents_of(next);
                parents.sort_by(|a, b| b.name.cmp(&a.name));
                pending.extend(parents);
            }
        }
        found
    }

    fn replace(&mut self, old: &'a ConcreteSpec, new: &ConcreteSpec) {
        let above = self.above(old);
        self.hash(self.root);
        for &node in &above {
            if !self.spliced.contains_key(node) {
                let tail = halves(&self.copy_of_original(node)).1.to_owned();
                self.spliced.insert(node, (tail, Vec::new()));
            }
            self.spliced
                .entry(node)
                .and_modify(|it| it.1.push(new.clone()));
            self.hashed.remove(node);
        }
        // Each dependent is looked for in that list, and compared with all that come before it.
        for parent in self.dependents_of(old) {
            let position = above.iter().position(|it| *it == parent);
            if position != Some(0) {
                let compared = position.map_or(above.len(), |last| last + 1);
                above.iter().take(compared).for_each(|it| self.hash(it));
            }
            if position.is_some() {
                self.turned.insert([parent, old], new.clone());
            }
        }
    }

    /// What stands for the original of `node` while the splice goes on.
    fn copy_of_original(&self, node: &'a ConcreteSpec) -> ConcreteSpec {
        if let Some(original) = &node.build_spec {
            return original.clone();
        }
        let (mut copy, mut forms) = (node.node().clone(), Forms::default());
        for (edge, own) in copy.dependencies.iter_mut().zip(&node.dependencies) {
            edge.spec = self.form(&own.spec, &mut forms);
            if !matches!(self.purpose, Purpose::TakeOne) {
                edge.deptypes -= DepTypes::BUILD;
            }
        }
        ConcreteSpec::new(copy)
    }

    /// Settles the hashes of `node` and of all below it.
    fn hash(&mut self, node: &'a ConcreteSpec) {
        let mut forms = Forms::default();
        self.form(node, &mut forms);
        self.hashed.extend(forms);
    }

    /// `node` as it would be hashed now. `forms` gains each node whose hash is not settled.
    fn form(&self, node: &'a ConcreteSpec, forms: &mut Forms<'a>) -> ConcreteSpec {
        let Some((tail, _)) = self.spliced.get(node) else {
            return node.clone();
        };
        if let Some(known) = self.hashed.get(node).or_else(|| forms.get(node)) {
            return known.clone();
        }
        let now = |child| match self.turned.get(&[node, child]) {
            Some(new) => (child, new.clone()),
            None => (child, self.form(child, forms)),
        };
        let children: Forms<'a> = links(node).map(now).collect();
        let form = ConcreteSpec::new(node.rewired(|edge| children.get(&edge.spec).cloned()));
        let hash = format!("{}{tail}", halves(&form).0);
        let form = ConcreteSpec::with_hash(form.node().clone(), hash);
        forms.insert(node, form.clone());
        form
    }

    /// A transitive splice ends by looking for a stand-in for each node that is left. The whole
    /// graph is hashed as soon as one has no namesake in the replacement's.
    fn is_hashed_at_the_end(&self) -> bool {
        let Purpose::TakeAll(donor) = self.purpose else {
            return true;
        };
        let offered = donor.traverse(Order::Pre, DepTypes::ALL);
        let offered: FxHashSet<_> = offered.iter().map(|it| &it.name).collect();
        let left = self.remaining().into_iter().filter(|it| *it != self.root);
        let (spliced, kept): (Vec<_>, Vec<_>) = left.partition(|it| self.spliced.contains_key(it));
        let kept = traverse(kept, Order::Pre, DepTypes::ALL);
        !(spliced.iter().chain(&kept)).all(|it| offered.contains(&it.name))
    }
}
