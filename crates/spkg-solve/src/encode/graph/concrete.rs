//! Specs that are concrete already: which may be used, and what using one brings along.

use rustc_hash::FxHashSet;
use smallvec::smallvec;
use spkg_recipe::Recipe;
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Order};

use super::copies::{Demand, Want};
use super::node::Link;
use super::runtimes::WRAPPER;
use crate::encode::terms::{
    Fact, GCC_RUNTIME, LIBC, Language, Needed, NodeId, Owner, binds, group_value,
};
use crate::encode::{Encoder, Stop};
use crate::sat::{Conjunction, Lit, Values};

/// The first format in which a spec records its compiler's runtime.
const FIRST_REUSABLE_FORMAT: u32 = 5;

impl<'a> Encoder<'a> {
    /// The concrete specs of a package that the solve knows of: externals first, then by hash.
    pub(crate) fn concretes_named(&mut self, name: &'a str) -> &'a [ConcreteSpec] {
        if let Some(known) = self.graph.concretes.get(name) {
            return known;
        }
        let [mut specs, mut reusable] =
            [self.problem.externals, self.problem.reusable].map(|source| {
                source.named(name).unwrap_or_else(|error| {
                    self.fail(Stop::Catalog(error));
                    Vec::new()
                })
            });
        reusable.retain(|spec| self.may_reuse(spec, &specs));
        reusable.sort_unstable_by(|a, b| a.dag_hash().cmp(b.dag_hash()));
        let given = self
            .problem
            .given
            .iter()
            .chain(self.graph.runtimes.toolchain.iter().copied());
        specs.extend(given.filter(|spec| spec.name == name).cloned());
        specs.extend(reusable);
        let mut seen = FxHashSet::default();
        specs.retain(|spec| seen.insert(spec.clone()));
        let specs = self.storage.concretes.alloc_extend(specs);
        self.graph.concretes.insert(name, specs);
        specs
    }

    fn may_reuse(&self, spec: &ConcreteSpec, externals: &[ConcreteSpec]) -> bool {
        let reuse = &self.problem.concretizer.reuse;
        let still_configured = |external: &ConcreteSpec| {
            let (Some(now), Some(then)) = (&external.external, &spec.external) else {
                return false;
            };
            external.version == spec.version
                && now.modules == then.modules
                && (now.path.is_none() || now.path == then.path)
        };
        let holds_a_root = || {
            let below = spec.traverse(Order::Pre, DepTypes::LINK_RUN);
            self.specs
                .iter()
                .any(|root| below.iter().any(|node| node.satisfies(root)))
        };
        let sound = match spec.is_external() {
            true => externals.iter().any(still_configured),
            false => spec.annotations.original_specfile_version >= FIRST_REUSABLE_FORMAT,
        };
        sound
            && spec.dev_path().is_none()
            && spec.name != WRAPPER
            && (reuse.roots || !reuse.enabled || !holds_a_root())
    }

    /// Whether a concrete spec can run where this solve's packages will.
    pub(crate) fn is_usable(&self, spec: &ConcreteSpec) -> bool {
        let libcs = || {
            self.problem
                .compilers
                .iter()
                .filter_map(|it| it.libc.as_ref())
        };
        let libc_fits = match spec.direct_dependency(LIBC) {
            Some(needed) if libcs().next().is_some() => libcs().any(|it| can_replace(it, needed)),
            _ => true,
        };
        let asked_by_hash = || {
            self.specs
                .iter()
                .any(|root| root.hash.is_some() && spec.satisfies(root))
        };
        libc_fits
            && spec.arch.platform == self.problem.host.platform
            && self.graph.targets.contains(&spec.arch.target)
            && (spec.name != GCC_RUNTIME || spec.is_external() || asked_by_hash())
    }

    /// Whether the spec was made from a recipe that another repository now hides. It is then not
    /// reused, unless it is asked for by its hash, is a declared external, or is part of a compiler.
    pub(crate) fn is_shadowed(&self, spec: &ConcreteSpec, recipe: &Recipe) -> bool {
        let is_declared = || {
            let externals = self.problem.externals.named(&spec.name);
            externals.is_ok_and(|externals| externals.contains(spec))
        };
        let is_wanted_anyway = || {
            self.problem.given.contains(spec)
                || self.graph.runtimes.toolchain.contains(&spec)
                || (spec.is_external() && is_declared())
        };
        spec.namespace != recipe.namespace && !is_wanted_anyway()
    }

    /// States the edges of the node's concrete spec, and of more of its siblings each time.
    pub(crate) fn link_concrete(&mut self, node: NodeId, value: u32) {
        let linked = &self.graph.nodes[node.0].linked;
        if linked.has(value) {
            return;
        }
        let package = self.package_of(node);
        let possible = self.formula.possible(self.graph.nodes[node.0].var);
        let siblings = package.order.iter().copied().filter(|&other| {
            other != value && possible.has(other) && !package.built.has(other) && !linked.has(other)
        });
        let batch: Values = siblings
            .take(2 * linked.iter().count())
            .chain([value])
            .collect();
        let specs: Vec<_> = package
            .reusable()
            .filter(|(value, _)| batch.has(*value))
            .collect();
        self.graph.nodes[node.0].linked = linked.or(&batch);

        let mut edges: Vec<(&'a Dependency, Vec<u32>)> = Vec::new();
        for (value, spec) in specs {
            for edge in spec
                .dependencies
                .iter()
                .filter(|it| it.deptypes != DepTypes::BUILD)
            {
                group_value(&mut edges, edge, value);
            }
        }
        for (edge, values) in edges {
            let guard = smallvec![self.takes(node, values.into_iter().collect())];
            self.link_concrete_edge(node, guard, edge);
        }
    }

    /// "A concrete spec of the node brings its dependencies of these types into the graph."
    pub(crate) fn brings_along(&mut self, node: NodeId, types: DepTypes) -> Lit {
        if !types.contains(DepTypes::RUN) && self.is_toolchain(node) {
            self.is_library(node)
        } else {
            Lit::TRUE
        }
    }

    fn link_concrete_edge(&mut self, node: NodeId, mut guard: Conjunction, edge: &'a Dependency) {
        let child = &edge.spec;
        let text = format!(
            "the reusable {} was built with {}",
            self.name_of(node),
            child.label()
        );
        let cause = self.cause(Fact::Other(text));
        if !binds(edge) {
            // The runtime in the graph, if there is one, must do for what was built against this.
            let Some(package) = self.package(&child.name) else {
                return;
            };
            let runtime = self.copy(package, 0);
            let package = &self.graph.packages[package.0];
            let too_old = match edge.provides(LIBC) {
                true => package.concretes_where(|libc| !can_replace(libc, child)),
                false => package
                    .built_where(|version| *version < child.version)
                    .or(&package.concretes_where(|it| it.version < child.version)),
            };
            // A compiler runs with the runtime that it was built against, whatever it compiles for.
            if !edge.provides(LIBC) && self.is_toolchain(node) {
                guard.push(self.is_library(node));
            }
            guard.push(self.takes(runtime, too_old));
            return self.formula.forbid(&guard, cause);
        }
        let types = edge.deptypes - DepTypes::BUILD;
        guard.push(self.brings_along(node, types));
        let Some(package) = self.package(&child.name) else {
            return self.formula.forbid(&guard, cause);
        };
        let want =
            Want::Values(self.graph.packages[package.0].concretes_where(|spec| spec == child));
        self.demand(package, Demand::new(Owner::Node(node), &guard, want, cause));
        for name in edge
            .virtuals
            .iter()
            .filter(|name| Language::named(name).is_none())
        {
            if let Some(id) = self.virtual_named(name) {
                let provided = self.is_provider(id, &child.name);
                self.formula.require(&guard, provided, cause);
            }
        }
        let link = Link {
            directive: None,
            guard,
            needed: Needed::Package(package),
            types,
            virtuals: &edge.virtuals,
        };
        self.graph.nodes[node.0].links.push(link);
    }
}

/// Whether programs linked against the C library `old` run with `new`.
fn can_replace(new: &ConcreteSpec, old: &ConcreteSpec) -> bool {
    let path = |spec: &ConcreteSpec| spec.external.as_ref().and_then(|it| it.path.clone());
    new.name == old.name && new.version >= old.version && path(new) == path(old)
}
