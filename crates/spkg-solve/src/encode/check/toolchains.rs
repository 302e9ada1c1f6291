//! Rules on how the compilers of different nodes go together.

use spkg_config::CompilerMixing;
use spkg_recipe::RuntimeRule;
use spkg_spec::{ConcreteSpec, DepTypes};

use super::{Key, Tag};
use crate::encode::Encoder;
use crate::encode::terms::{
    Candidate, Fact, GCC_RUNTIME, KEPT, Language, Needed, NodeId, Role, WRAPPED_LANGUAGES, and,
};
use crate::sat::{Cause, Lit, Values};

impl<'a> Encoder<'a> {
    /// A graph has no more compilers for a language than `max_dupes` allows.
    pub(super) fn check_compiler_count(&mut self) {
        for language in Language::all() {
            let limit = self.max_compilers(language);
            let used = self.graph.compilers.offers[language.0]
                .used
                .iter()
                .filter(|it| self.formula.holds(it));
            let used: Vec<_> = used.take(limit + 1).cloned().collect();
            if used.len() > limit {
                let name = language.name();
                let text = format!(
                    "a graph has at most {limit} compiler(s) for {name} (concretizer:duplicates:max_dupes:{name})"
                );
                let cause = self.cause(Fact::Other(text));
                self.formula.forbid(&used, cause);
            }
        }
    }

    /// Without `compiler_mixing`, the roots and all they link to or run share their compilers.
    pub(super) fn check_mixing(&mut self) {
        let CompilerMixing::Only(exempt) = &self.problem.concretizer.compiler_mixing else {
            return;
        };
        let graph = self.graph.working.clone();
        for &(request, root) in &graph.roots {
            self.mark_root(Tag::RootSet, request, root);
        }
        for (node, mark) in self.spread(Tag::RootSet, &graph.root_nodes(), KEPT) {
            if exempt.iter().any(|name| name == self.name_of(node)) {
                continue;
            }
            for language in WRAPPED_LANGUAGES {
                for (compiler, uses) in self.possible_compilers(node, language) {
                    let shared = self.root_compiler(language, compiler);
                    self.formula
                        .require(&[mark.clone(), uses], shared, Cause::DEFINITION);
                }
            }
        }
    }

    /// Each compiler that the node may have, or have had, for a language, with "it does".
    fn possible_compilers(
        &mut self,
        node: NodeId,
        language: Language,
    ) -> Vec<(&'a ConcreteSpec, Lit)> {
        let entries: Vec<_> = self.graph.compilers.entries().collect();
        let mut found: Vec<_> = entries
            .into_iter()
            .map(|(value, it)| {
                (
                    it.spec,
                    self.compiled_by(node, language, &Values::one(value)),
                )
            })
            .collect();
        for (value, spec) in self.package_of(node).reusable() {
            let compiler = spec.node().direct_dependency(language.name());
            found.extend(compiler.map(|compiler| (compiler, self.takes(node, Values::one(value)))));
        }
        found.retain(|(_, uses)| !uses.is_false());
        found
    }

    fn root_compiler(&mut self, language: Language, compiler: &'a ConcreteSpec) -> Lit {
        let key = Key::RootCompiler(language, compiler.dag_hash());
        let is_rival =
            |other: &Key<'a>| matches!(other, Key::RootCompiler(it, _) if *it == language);
        if self.first_time(key) {
            let mut rivals: Vec<_> = self
                .checks
                .variables
                .iter()
                .filter(|(it, _)| is_rival(it))
                .map(|it| *it.1)
                .collect();
            rivals.sort_unstable();
            let text = format!(
                "`compiler_mixing` is off, so one compiler must do for {}",
                language.name()
            );
            let (cause, this) = (self.cause(Fact::Other(text)), self.flag(key, false));
            for rival in rivals {
                self.formula
                    .forbid(&[this.clone(), self.formula.nonzero(rival)], cause);
            }
        }
        self.flag(key, false)
    }

    /// What a compiler's recipe demands of the compilers below, such as "no newer gcc".
    pub(super) fn check_compiler_limits(&mut self) {
        self.check_runtime_source();
        let graph = self.graph.working.clone();
        for (index, rule) in self.graph.runtimes.rules.clone().into_iter().enumerate() {
            let RuntimeRule::Propagate { spec, when, at } = rule else {
                continue;
            };
            let Some(package) = self.package(spec.name_or_empty()) else {
                continue;
            };
            let mut copies = self.graph.packages[package.0].copies.clone();
            copies.retain(|node| graph.contains(*node));
            if copies.len() < 2 {
                continue;
            }
            let tag = Tag::CompilerLimit(index);
            let mut sources = Vec::new();
            for &node in &graph.top_down {
                let applies = self.built_and(node, when, Role::Trigger);
                if self.formula.all_hold(&applies) {
                    sources.push(node);
                    if self.first_time(Key::Passed(tag, node, usize::MAX, node)) {
                        let mark = self.mark(tag, node);
                        self.formula.require(&applies, mark, Cause::DEFINITION);
                    }
                }
            }
            let cause = self.cause(Fact::Other(format!(
                "below a package built with `{when}`, all must use {spec} ({at})"
            )));
            let allowed = self.allowed_values(package, spec);
            for (node, mark) in self.spread(tag, &sources, DepTypes::ALL) {
                for copy in self
                    .copies(package)
                    .into_iter()
                    .filter(|_| !self.package_of(node).is_runtime)
                    .collect::<Vec<_>>()
                {
                    let builds =
                        self.has_edge_to(node, copy, &|types| types.contains(DepTypes::BUILD));
                    self.formula.require(
                        &[mark.clone(), builds],
                        self.takes(copy, allowed.clone()),
                        cause,
                    );
                }
            }
        }
    }

    /// gcc's runtime is taken from a gcc that compiles something, if any does.
    fn check_runtime_source(&mut self) {
        let graph = self.graph.working.clone();
        let Some(&runtime) = graph
            .top_down
            .iter()
            .find(|&&it| self.name_of(it) == GCC_RUNTIME)
        else {
            return;
        };
        let Some(edge) = graph
            .edges(runtime)
            .iter()
            .find(|it| it.types.contains(DepTypes::BUILD))
        else {
            return;
        };
        let compiles = |node: NodeId| {
            let mut users = graph.top_down.iter().filter(|&&it| it != runtime);
            users.any(|&it| {
                graph
                    .edges(it)
                    .iter()
                    .any(|edge| edge.to == node && edge.types.contains(DepTypes::BUILD))
            })
        };
        let package = self.graph.nodes[edge.to.0].package;
        if compiles(edge.to)
            || !self.graph.packages[package.0]
                .copies
                .iter()
                .any(|&it| compiles(it) && self.as_compiler(it).is_some())
        {
            return;
        }
        let (mut used, mut from_used) = (Vec::new(), Vec::new());
        for (value, entry) in self
            .graph
            .compilers
            .entries()
            .filter(|(_, it)| it.package == package)
            .collect::<Vec<_>>()
        {
            let uses: Vec<_> = self
                .graph
                .compilers
                .offers
                .iter()
                .map(|it| it.used[value as usize].clone())
                .collect();
            let uses = self.formula.any(&uses);
            from_used.push(
                self.formula
                    .all(&[uses.clone(), self.takes(edge.to, Values::one(entry.value))]),
            );
            used.push(uses);
        }
        let guard = and(&self.reason(runtime, edge), self.formula.any(&used));
        let cause = self.cause(Fact::Other(format!(
            "{GCC_RUNTIME} must come from a gcc that the graph uses"
        )));
        self.formula.require_any(&guard, &from_used, cause);
    }

    /// Whether the node may be an installed compiler, or something that one runs.
    pub(crate) fn is_toolchain(&self, node: NodeId) -> bool {
        self.graph.runtimes.tools.contains(&self.name_of(node))
    }

    /// "The node is there for its own sake." Otherwise what it links to stays out of the solve, so
    /// that a compiler's zlib does not dictate everyone's.
    pub(crate) fn is_library(&mut self, node: NodeId) -> Lit {
        self.flag(Key::Library(node), false)
    }

    pub(super) fn check_libraries(&mut self) {
        if self.graph.runtimes.tools.is_empty() {
            return;
        }
        let graph = self.graph.working.clone();
        let mut reasons: Vec<_> = graph
            .roots
            .iter()
            .map(|&(request, root)| (root, and(&[], self.is_root_of(request, root))))
            .collect();
        for &node in graph
            .top_down
            .iter()
            .filter(|&&it| !self.package_of(it).is_runtime)
            .collect::<Vec<_>>()
        {
            for edge in graph
                .edges(node)
                .iter()
                .filter(|it| self.is_toolchain(it.to))
                .collect::<Vec<_>>()
            {
                let link = &self.graph.nodes[node.0].links[edge.link];
                if matches!(link.needed, Needed::Language(_))
                    || (!edge.is_kept() && self.as_compiler(edge.to).is_some())
                {
                    continue;
                }
                let mut reason = self.reason(node, edge);
                if self.is_toolchain(node) && matches!(self.candidate(node), Candidate::Concrete(_))
                {
                    reason.push(self.is_library(node));
                }
                reasons.push((edge.to, reason));
            }
        }
        for (node, reason) in reasons {
            if self.is_toolchain(node) && self.formula.all_hold(&reason) {
                let library = self.is_library(node);
                if !self.formula.holds(&library) {
                    self.formula.require(&reason, library, Cause::DEFINITION);
                }
            }
        }
    }
}
