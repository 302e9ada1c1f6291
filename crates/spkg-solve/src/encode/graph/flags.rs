//! Compiler flags, and the variants that any package may be given without declaring them.
//!
//! None of them is ever chosen: a built node has those that something sets on it.

use spkg_spec::{DepTypes, Flag, FlagKind, Flags, Name, Spec, Variant, VariantValue};

use crate::encode::Encoder;
use crate::encode::terms::{
    COMMIT, Fact, Language, NodeId, PATCHES, Role, Source, and, automatic, has_extras,
};
use crate::sat::{Cause, Conjunction, Lit};

/// Whether `text` names a commit in full. A shorter form can come to mean another commit.
fn is_whole_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// The flags and automatic variants of `spec`, which a node has while `guard` holds.
pub(crate) struct Extra<'a> {
    guard: Conjunction,
    spec: &'a Spec,
    source: Source,
}

/// A condition on flags or automatic variants, which a directive that is stated later may yet meet.
pub(crate) struct Awaited<'a> {
    spec: &'a Spec,
    /// "Something that was stated after the condition supplies it."
    is_met: Lit,
    /// The guards of those statements.
    suppliers: Conjunction,
}

/// Whether a node that is given `given` has the flags and automatic variants of `wanted`.
fn supplies(given: &Spec, wanted: &Spec) -> bool {
    let has = |it: &Variant| {
        given
            .variants
            .get(&it.name)
            .is_some_and(|own| own.satisfies(it))
    };
    given.flags.satisfies(&wanted.flags) && automatic(wanted).all(has)
}

impl<'a> Encoder<'a> {
    pub(crate) fn add_extras(
        &mut self,
        node: NodeId,
        guard: &[Lit],
        spec: &'a Spec,
        source: Source,
        cause: Cause,
    ) {
        if !has_extras(spec) {
            return;
        }
        if let Some(commit) = spec.variants.value(COMMIT) {
            self.limit_to_commit(node, guard, commit, cause);
        }
        let clashes = |other: &&Extra<'a>| {
            let differs = |kind| {
                let (ours, theirs) = (spec.flags.of(kind), other.spec.flags.of(kind));
                let (ours, theirs): (Vec<_>, Vec<_>) = (ours.collect(), theirs.collect());
                !ours.is_empty() && !theirs.is_empty() && ours != theirs
            };
            let both_requests = source == Source::Request && other.source == Source::Request;
            (both_requests && FlagKind::ALL.into_iter().any(differs))
                || automatic(spec).filter(|it| it.name != PATCHES).any(|it| {
                    other
                        .spec
                        .variants
                        .value(&it.name)
                        .is_some_and(|theirs| theirs.values() != it.value.values())
                })
        };
        for other in self.graph.nodes[node.0].extras.iter().filter(clashes) {
            self.formula.forbid(&[guard, &other.guard].concat(), cause);
        }
        for awaited in &mut self.graph.nodes[node.0].awaited {
            if supplies(spec, awaited.spec) {
                self.formula.require(guard, awaited.is_met.clone(), cause);
                awaited.suppliers.push(self.formula.all(guard));
            }
        }
        self.graph.nodes[node.0].extras.push(Extra {
            guard: guard.into(),
            spec,
            source,
        });
    }

    /// While `guard` holds, the node is at a version that can stand at `commit`.
    fn limit_to_commit(
        &mut self,
        node: NodeId,
        guard: &[Lit],
        commit: &VariantValue,
        cause: Cause,
    ) {
        let package = self.package_of(node);
        let (unfit, text) = match commit.values().iter().find(|it| !is_whole_commit(it)) {
            Some(partial) => (
                package.built.clone(),
                format!("`commit=` takes 40 hexadecimal digits, which `{partial}` is not"),
            ),
            None => (
                package.built_where(|version| match package.recipe.version(version) {
                    Some(declared) => {
                        let own = declared.commit.as_ref();
                        !declared.needs_commit || own.is_some_and(|own| !commit.contains(own))
                    }
                    None => !version.is_git(),
                }),
                format!(
                    "only a version of {} that is a branch, a tag or that commit takes `commit=`",
                    package.name()
                ),
            ),
        };
        let reason = self.cause(Fact::Other(text));
        let asked = self.formula.boolean(self.graph.nodes[node.0].group);
        self.formula.require(guard, asked.clone(), cause);
        self.formula
            .forbid(&[asked, self.takes(node, unfit)], reason);
    }

    /// "The built node has the flags and automatic variants of `spec`", if that has any.
    pub(crate) fn extra_literal(
        &mut self,
        node: NodeId,
        spec: &'a Spec,
        role: Role,
    ) -> Option<Lit> {
        if !has_extras(spec) {
            return None;
        }
        let extras = self.graph.nodes[node.0].extras.iter();
        let guards = extras.filter(|extra| supplies(extra.spec, spec));
        let guards: Vec<_> = guards.map(|extra| extra.guard.clone()).collect();
        let mut ways: Conjunction = guards.iter().map(|guard| self.formula.all(guard)).collect();
        if role == Role::Goal {
            let granted = self.formula.boolean(self.graph.nodes[node.0].group);
            let guard = and(&[self.is_built(node)], granted.clone());
            self.add_extras(node, &guard, spec, Source::Requirement, Cause::DEFINITION);
            ways.push(granted);
        }
        let is_met = self.formula.boolean(self.graph.nodes[node.0].group);
        ways.push(is_met.clone());
        self.graph.nodes[node.0].awaited.push(Awaited {
            spec,
            is_met,
            suppliers: Conjunction::new(),
        });
        Some(self.formula.any(&ways))
    }

    /// Ties a condition to the statements that could meet it, where the model took it as met
    /// without one. By then the whole graph has been walked, so they have been stated.
    pub(crate) fn check_awaited_extras(&mut self) {
        for node in &mut self.graph.nodes {
            node.awaited.retain(|it| {
                let is_unfounded = !self.formula.is_broken()
                    && self.formula.holds(&it.is_met)
                    && !it.suppliers.iter().any(|it| self.formula.holds(it));
                if is_unfounded {
                    let is_met = std::slice::from_ref(&it.is_met);
                    self.formula
                        .require_any(is_met, &it.suppliers, Cause::DEFINITION);
                }
                !is_unfounded
            });
        }
    }

    fn extras_of(&self, node: NodeId) -> impl Iterator<Item = &Extra<'a>> {
        self.graph.nodes[node.0]
            .extras
            .iter()
            .filter(|extra| self.formula.all_hold(&extra.guard))
    }

    pub(crate) fn automatic_variants(&self, node: NodeId) -> impl Iterator<Item = &'a Variant> {
        self.extras_of(node).flat_map(|extra| automatic(extra.spec))
    }

    /// The flags of each built node of the graph, by the node's index.
    pub(crate) fn flags(&self) -> Vec<Flags> {
        let mut groups: Vec<Vec<(Source, Vec<&Flag>)>> = vec![Vec::new(); self.graph.nodes.len()];
        for &node in &self.graph.working.top_down {
            for extra in self.extras_of(node) {
                groups[node.0].push((extra.source, extra.spec.flags.iter().collect()));
                let propagated = || extra.spec.flags.iter().filter(|flag| flag.propagate);
                if propagated().next().is_none() {
                    continue;
                }
                for heir in self.heirs(node) {
                    let inherited =
                        propagated().filter(|flag| !self.has_requested_flag(heir, flag.kind));
                    groups[heir.0].push((extra.source, inherited.collect()));
                }
            }
        }
        let mut all = vec![Flags::new(); self.graph.nodes.len()];
        for &node in &self.graph.working.top_down {
            let groups = &mut groups[node.0];
            let mut dependents = Vec::new();
            let from_dependents = groups
                .iter()
                .filter(|it| matches!(it.0, Source::Dependent(_)));
            if from_dependents.count() > 1 {
                self.dependents_first(node, &mut dependents);
            }
            let place = |parent| dependents.iter().position(|&it| it == parent);
            groups.sort_by_key(|(source, flags)| match *source {
                Source::Dependent(parent) => (None, place(parent), flags.clone()),
                other => (Some(other), None, flags.clone()),
            });
            let defaults = self.default_flags(node);
            let mut ordered: Vec<(FlagKind, &Name)> = Vec::new();
            for flag in defaults
                .iter()
                .chain(groups.iter().flat_map(|(_, flags)| flags.iter().copied()))
            {
                // The later place wins on a command line, so a repeated flag moves there.
                ordered.retain(|&other| other != (flag.kind, &flag.value));
                ordered.push((flag.kind, &flag.value));
            }
            for (kind, value) in ordered {
                all[node.0].push(Flag {
                    kind,
                    value: value.clone(),
                    propagate: false,
                });
            }
        }
        all
    }

    /// Adds `node` to `ordered`, after all that depend on it. Equals go by name.
    fn dependents_first(&self, node: NodeId, ordered: &mut Vec<NodeId>) {
        if ordered.contains(&node) {
            return;
        }
        let mut parents = self.graph.working.top_down.clone();
        parents.retain(|&parent| {
            self.graph
                .working
                .edges(parent)
                .iter()
                .any(|edge| edge.to == node)
        });
        parents.sort_by_key(|&parent| self.name_of(parent));
        for parent in parents {
            self.dependents_first(parent, ordered);
        }
        ordered.push(node);
    }

    fn has_requested_flag(&self, node: NodeId, kind: FlagKind) -> bool {
        self.extras_of(node)
            .any(|it| it.source == Source::Request && it.spec.flags.of(kind).next().is_some())
    }

    /// The link and run dependencies that have the same compilers as `source`.
    fn heirs(&self, source: NodeId) -> Vec<NodeId> {
        let mut below = self.graph.working.below(&[source], DepTypes::LINK_RUN);
        below.retain(|&node| {
            let agrees = |language| {
                let theirs = self.compiler_of(source, language);
                theirs.is_none() || theirs == self.compiler_of(node, language)
            };
            node != source && !self.package_of(node).is_runtime && Language::all().all(agrees)
        });
        below
    }

    /// The flags that the configuration gives to everything that the node's compilers build.
    fn default_flags(&self, node: NodeId) -> Flags {
        let mut flags = Flags::new();
        let build_edges = self
            .graph
            .working
            .edges(node)
            .iter()
            .filter(|it| it.types.contains(DepTypes::BUILD));
        let compilers = build_edges.filter_map(|edge| self.as_compiler(edge.to));
        for compiler in compilers.filter(|it| !self.problem.without_flags.contains(it)) {
            let configured = compiler
                .external
                .as_ref()
                .and_then(|it| it.extra_attributes.get("flags"));
            for (name, text) in configured
                .and_then(|it| it.as_object())
                .into_iter()
                .flatten()
            {
                if let (Some(kind), Some(text)) = (FlagKind::from_name(name), text.as_str()) {
                    flags.push_text(kind, text, false);
                }
            }
        }
        flags
    }
}
