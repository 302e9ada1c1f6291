//! What spreads down the graph: propagated variants, and the preferences of `%%`.

use spkg_recipe::Recipe;
use spkg_spec::{DepTypes, Variant};

use super::{Key, Tag};
use crate::encode::Encoder;
use crate::encode::terms::{NodeId, Source, VariantId, allows, and};
use crate::encode::variants::setters::sets;
use crate::sat::{Cause, Conjunction, Lit};

/// `++name` on a node, while `guard` holds.
#[derive(Clone)]
pub(super) struct Propagation<'a> {
    pub(super) source: NodeId,
    pub(super) guard: Conjunction,
    setting: &'a Variant,
    cause: Cause,
}

impl<'a> Encoder<'a> {
    pub(super) fn mark(&mut self, tag: Tag, node: NodeId) -> Lit {
        self.flag(Key::Marked(tag, node), true)
    }

    /// Makes the mark of each of `sources` pass along the graph's edges of `types`.
    ///
    /// Returns the sources and the nodes below them that the tag has not been applied to before.
    pub(super) fn spread(
        &mut self,
        tag: Tag,
        sources: &[NodeId],
        types: DepTypes,
    ) -> Vec<(NodeId, Lit)> {
        let graph = self.graph.working.clone();
        let below = graph.below(sources, types);
        let mut marked = vec![false; self.graph.nodes.len()];
        for &node in &below {
            for edge in graph
                .edges(node)
                .iter()
                .filter(|edge| edge.types.intersects(types))
            {
                // One edge to each node is enough for this model.
                if !std::mem::replace(&mut marked[edge.to.0], true)
                    && self.first_time(Key::Passed(tag, node, edge.link, edge.to))
                {
                    let guard = and(&self.reason(node, edge), self.mark(tag, node));
                    let child = self.mark(tag, edge.to);
                    self.formula.require(&guard, child, Cause::DEFINITION);
                }
            }
        }
        let fresh: Vec<_> = below
            .into_iter()
            .filter(|&node| self.first_time(Key::Applied(tag, node)))
            .collect();
        fresh
            .into_iter()
            .map(|node| (node, self.mark(tag, node)))
            .collect()
    }

    /// Marks the root of a request, for as long as it is that.
    pub(super) fn mark_root(&mut self, tag: Tag, request: usize, root: NodeId) {
        if self.first_time(Key::Passed(tag, root, request, root)) {
            let (is_root, mark) = (self.is_root_of(request, root), self.mark(tag, root));
            self.formula
                .require(&[is_root], mark, self.graph.requests[request].cause);
        }
    }

    pub(crate) fn propagate_variant(
        &mut self,
        source: NodeId,
        guard: &[Lit],
        setting: &'a Variant,
        cause: Cause,
    ) {
        // Costs and cuts are made as if every propagated value were known.
        let is_new = (self.checks.propagations.iter()).all(|it| it.setting != setting);
        self.outdated |= is_new && (self.reach.is_used() || self.cost.progress.has_solution());
        self.checks.propagations.push(Propagation {
            source,
            guard: guard.into(),
            setting,
            cause,
        });
    }

    /// The indices of the propagations that would give a variant of `recipe` a value.
    pub(crate) fn propagations_to(
        &self,
        recipe: &Recipe,
        wanted: (&str, Option<&str>),
    ) -> impl Iterator<Item = usize> {
        let all = self.checks.propagations.iter().enumerate();
        all.filter(move |(_, it)| sets(recipe, it.setting, wanted))
            .map(|(index, _)| index)
    }

    /// Whether the propagation with this index always starts above all that is in the graph.
    pub(super) fn reaches_every_node(&self, index: usize) -> bool {
        let Propagation { source, guard, .. } = &self.checks.propagations[index];
        self.is_lone_root(*source) && guard.iter().all(Lit::is_true)
    }

    pub(super) fn check_propagation(&mut self) {
        let mut heirs = Vec::new();
        for (index, propagation) in self.checks.propagations.clone().into_iter().enumerate() {
            let Propagation {
                source,
                guard,
                setting,
                cause,
            } = propagation;
            if !self.graph.working.contains(source) || !self.formula.all_hold(&guard) {
                continue;
            }
            let tag = Tag::Variant(index);
            let reached = if self.reaches_every_node(index) {
                let nodes = self.graph.working.top_down.clone().into_iter();
                let fresh = nodes.filter(|&node| self.first_time(Key::Applied(tag, node)));
                fresh.map(|node| (node, Lit::TRUE)).collect()
            } else {
                self.spread(tag, &[source], DepTypes::ALL)
            };
            for (node, mark) in reached {
                if node == source {
                    self.formula
                        .require(&guard, mark.clone(), Cause::DEFINITION);
                }
                let variant = self.inherit_variant(node, mark.clone(), setting, cause);
                heirs.extend(variant.map(|id| (id, mark, setting, cause)));
            }
        }
        // This comes last, since the values that reach a node from several sources add up.
        for (id, mark, setting, cause) in heirs {
            self.exclude_other_values(id, mark, setting, cause);
        }
    }

    /// Gives the node the values of `setting` that it can take. An external stays as it is.
    fn inherit_variant(
        &mut self,
        node: NodeId,
        mark: Lit,
        setting: &'a Variant,
        cause: Cause,
    ) -> Option<VariantId> {
        let wanted = setting.value.values();
        let id = self.variant(node, &setting.name, wanted)?;
        let variant = &self.variants.stated[id.0];
        let possible = |value: &&spkg_spec::Name| variant.index_of(value).is_some();
        let differing = self.package_of(node).concretes_where(|spec| {
            let own = spec
                .variants
                .value(&setting.name)
                .filter(|_| !spec.is_external());
            own.is_some_and(|own| {
                !wanted
                    .iter()
                    .filter(possible)
                    .all(|value| own.contains(value))
            })
        });
        self.formula
            .forbid(&[mark.clone(), self.takes(node, differing)], cause);
        for (definition, active) in variant.definitions.iter().zip(&variant.active) {
            for (value, has) in variant.values.iter().zip(&variant.has) {
                if wanted.contains(value) && allows(definition, value) {
                    self.formula
                        .require(&[mark.clone(), active.clone()], has.clone(), cause);
                }
            }
        }
        self.note_setter(node, &[mark], setting, Source::Requirement);
        Some(id)
    }

    /// A multi-valued variant that inherits `setting` keeps no value that nothing asks for, unless
    /// a request names the variant on that package.
    fn exclude_other_values(&mut self, id: VariantId, mark: Lit, setting: &Variant, cause: Cause) {
        let (variant, wanted) = (&self.variants.stated[id.0], setting.value.values());
        let requested = self.requested_default(self.name_of(variant.node), &setting.name);
        if variant.var.is_some() || requested.is_some() {
            return;
        }
        for (definition, active) in variant.definitions.iter().zip(&variant.active) {
            if !wanted.iter().any(|value| allows(definition, value)) {
                continue;
            }
            for (index, (value, has)) in variant.values.iter().zip(&variant.has).enumerate() {
                if !(wanted.contains(value) && allows(definition, value)) {
                    let setters = variant.waivers.guards_of(index);
                    let asked: Conjunction = setters.map(|it| self.formula.all(it)).collect();
                    let guard = [mark.clone(), active.clone(), has.clone()];
                    self.formula.require_any(&guard, &asked, cause);
                }
            }
        }
    }

    pub(super) fn check_inheritance(&mut self) {
        for &(request, root) in &self.graph.working.clone().roots {
            let (tag, rules) = (
                Tag::Inherited(request),
                self.graph.requests[request].inherited,
            );
            if rules.is_empty() {
                continue;
            }
            self.mark_root(tag, request, root);
            for (node, mark) in self.spread(tag, &[root], DepTypes::LINK_RUN) {
                for rule in rules.iter().filter(|_| node != root) {
                    self.state_rule(node, std::slice::from_ref(&mark), rule);
                }
            }
        }
    }
}
