//! Specs as conditions: literals that hold exactly when a node meets the spec.

use smallvec::smallvec;
use spkg_recipe::Dependency;
use spkg_spec::{DepTypes, Edge, Name, Spec};

use crate::encode::Encoder;
use crate::encode::terms::{
    Language, NodeId, Owner, PackageId, Role, VirtualId, and, binds, concrete_meets, is_broad,
    is_narrower,
};
use crate::sat::{Conjunction, Lit, Values};

/// An edge of a condition, without its own `when`.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    spec: &'a Spec,
    edge: Option<&'a Edge>,
}

impl<'a> Wanted<'a> {
    fn virtuals(self) -> &'a [Name] {
        self.edge.map_or(&[], |edge| &edge.virtuals)
    }

    fn is_direct(self) -> bool {
        self.edge.is_some_and(|edge| edge.direct)
    }
}

impl<'a> Encoder<'a> {
    /// "The node is present and meets `spec`."
    pub(crate) fn meets(&mut self, node: NodeId, spec: &'a Spec, role: Role) -> Conjunction {
        let built = self.built_and(node, spec, role);
        let concretes = self
            .package_of(node)
            .concretes_where(|it| concrete_meets(it, spec, role));
        let concrete = self.takes(node, concretes);
        if concrete.is_false() {
            return built;
        }
        let built = self.formula.all(&built);
        smallvec![self.formula.any(&[built, concrete])]
    }

    /// "The node is built and meets `spec`."
    pub(crate) fn built_and(&mut self, node: NodeId, spec: &'a Spec, role: Role) -> Conjunction {
        let package = self.package_of(node);
        if spec
            .name
            .as_ref()
            .is_some_and(|name| name != package.name())
        {
            return smallvec![
                self.is_built(node),
                self.has_edge(node, Wanted { spec, edge: None }, role)
            ];
        }
        let versions = self.takes(
            node,
            self.buildable_as(self.graph.nodes[node.0].package, spec),
        );
        if versions.is_false() {
            return smallvec![Lit::FALSE];
        }
        let mut parts = self.arch_literals(node, &spec.arch);
        for variant in spec.variants.iter() {
            parts.extend(self.variant_literals(node, variant, role));
        }
        // Only a node that is built has a value for a variant or a target.
        if versions != self.is_built(node) || parts.iter().all(Lit::is_true) {
            parts.insert(0, versions);
        }
        parts.extend(self.extra_literal(node, spec, role));
        for edge in &spec.dependencies {
            if parts.iter().any(Lit::is_false) {
                break;
            }
            parts.push(self.edge_holds(node, edge, role));
        }
        parts.retain(|part| !part.is_true());
        parts
    }

    /// The versions at which a build of the package could meet `spec`.
    pub(crate) fn buildable_as(&self, package: PackageId, spec: &Spec) -> Values {
        let package = &self.graph.packages[package.0];
        let elsewhere = spec
            .namespace
            .as_ref()
            .is_some_and(|it| *it != package.recipe.namespace);
        let foreign = spec
            .arch
            .platform
            .as_ref()
            .is_some_and(|it| *it != self.problem.host.platform);
        if elsewhere || foreign || spec.hash.is_some() {
            return Values::NONE;
        }
        package.built_at(&spec.versions)
    }

    /// "The built node has this edge, or the edge's own condition does not apply."
    pub(crate) fn edge_holds(&mut self, node: NodeId, edge: &'a Edge, role: Role) -> Lit {
        let applies = match &edge.when {
            Some(when) => self.built_and(node, when, Role::Trigger),
            None => Conjunction::new(),
        };
        let exempt = !&self.formula.all(&applies);
        if exempt.is_true() {
            return exempt;
        }
        let present = self.has_edge(
            node,
            Wanted {
                spec: &edge.spec,
                edge: Some(edge),
            },
            role,
        );
        self.formula.any(&[exempt, present])
    }

    /// "The node depends on what `wanted` names, and that is as wanted."
    fn has_edge(&mut self, node: NodeId, wanted: Wanted<'a>, role: Role) -> Lit {
        let name = wanted.spec.name_or_empty();
        if let Some(language) = Language::named(name) {
            return self.uses_language(node, language);
        }
        if let Some(id) = self.virtual_named(name) {
            if !wanted.spec.variants.is_empty() {
                return Lit::FALSE;
            }
            let mut ways = vec![self.needs(node, name, wanted)];
            ways.extend(self.mentions_as_root(node, name).into_iter().map(|it| it.1));
            let needed = self.formula.any(&ways);
            let version = self.virtual_version(id, &wanted.spec.versions);
            return self.formula.all(&[needed, version]);
        }
        if !wanted.is_direct() || wanted.virtuals().is_empty() {
            let mut parts = vec![self.reaches(node, wanted, None, role)];
            for provided in wanted.virtuals() {
                parts.push(match Language::named(provided) {
                    Some(_) => self.reaches(node, wanted, Some(provided), role),
                    None => self
                        .virtual_named(provided)
                        .map_or(Lit::FALSE, |id| self.is_provider(id, name)),
                });
            }
            return self.formula.all(&parts);
        }
        let each = |it: &'a Name| self.reaches(node, wanted, Some(it), role);
        let parts: Conjunction = wanted.virtuals().iter().map(each).collect();
        self.formula.all(&parts)
    }

    /// "The node has an edge to the wanted package", through the virtual `only` if there is one.
    fn reaches(&mut self, node: NodeId, wanted: Wanted<'a>, only: Option<&str>, role: Role) -> Lit {
        let name = wanted.spec.name_or_empty();
        let allows = |way: &str| only.is_none_or(|only| only == way);
        let mut ways = Conjunction::new();
        let typed = wanted
            .edge
            .filter(|it| it.direct)
            .map(|it| it.deptypes)
            .unwrap_or_default();
        if DepTypes::BUILD.contains(typed) {
            let compilers = self
                .graph
                .compilers
                .values_where(|it| concrete_meets(it, wanted.spec, role));
            for language in Language::all().filter(|it| allows(it.name())) {
                ways.push(self.compiled_by(node, language, &compilers));
            }
        }
        let mut routes: Vec<(Owner, Conjunction)> = Vec::new();
        if only.is_none() {
            routes.push((Owner::Node(node), smallvec![self.needs(node, name, wanted)]));
            let mentions = self
                .mentions_as_root(node, name)
                .into_iter()
                .filter(|_| !wanted.is_direct());
            routes.extend(
                mentions.map(|(request, is_root)| (Owner::Request(request), smallvec![is_root])),
            );
        }
        for id in self.virtuals_provided_by(node, name) {
            let provided = self.graph.virtuals[id.0].name;
            if allows(provided) {
                let route = smallvec![
                    self.needs(node, provided, wanted),
                    self.is_provider(id, name)
                ];
                routes.push((Owner::Virtual(id), route));
            }
        }
        routes.retain(|(_, route)| !route.iter().any(Lit::is_false));
        if !routes.is_empty()
            && let Some(package) = self.package(name)
        {
            for child in self.copies(package) {
                let as_wanted = match wanted.spec.is_unconstrained() {
                    true => Conjunction::new(),
                    false => self.meets(child, wanted.spec, role),
                };
                for (owner, route) in &routes {
                    let chosen = self.chooses(*owner, child);
                    ways.push(
                        self.formula
                            .all(&[&route[..], &as_wanted, &[chosen]].concat()),
                    );
                }
            }
        }
        self.formula.any(&ways)
    }

    /// The virtuals that the node may depend on and `provider` may provide.
    pub(crate) fn virtuals_provided_by(&mut self, node: NodeId, provider: &str) -> Vec<VirtualId> {
        let mut ids: Vec<_> = self
            .dependency_virtuals(node)
            .iter()
            .flatten()
            .copied()
            .collect();
        ids.sort_unstable();
        ids.dedup();
        ids.retain(|id| {
            self.graph.virtuals[id.0]
                .providers
                .iter()
                .any(|it| it == provider)
        });
        ids
    }

    fn needs(&mut self, node: NodeId, name: &'a str, wanted: Wanted<'a>) -> Lit {
        let types = wanted
            .edge
            .filter(|it| it.direct)
            .map(|it| it.deptypes)
            .unwrap_or_default();
        self.depends_on(node, name, &|its| its.contains(types))
    }

    /// "A directive of the built node asks for `name`", among those whose types `keep` accepts.
    pub(crate) fn depends_on(
        &mut self,
        node: NodeId,
        name: &'a str,
        keep: &dyn Fn(DepTypes) -> bool,
    ) -> Lit {
        // `depends_on("x+a", when="^x")` cannot be the reason for its own condition.
        if self.checks.asking.contains(&(node, name)) {
            return Lit::FALSE;
        }
        self.checks.asking.push((node, name));
        let named = (self.dependencies(node)).filter(|it| it.spec.name_or_empty() == name);
        let counted = named.filter(|it| {
            let types = self.types_of(node, it);
            !types.is_empty() && keep(types)
        });
        let directives: Vec<_> = counted.collect();
        let guards = match directives.iter().any(|it| it.when.is_unconstrained()) {
            // Nothing can be added to "whenever it is built".
            true => smallvec![self.is_built(node)],
            false => self.conditions_of(node, &directives),
        };
        self.checks.asking.pop();
        self.formula.any(&guards)
    }

    /// Literals of which one holds exactly when one of the directives applies.
    ///
    /// A recipe may repeat a dependency for each of its versions or GPU targets. The search would
    /// have to refute each repetition by itself, so those that add nothing are dropped or merged.
    fn conditions_of(&mut self, node: NodeId, directives: &[&'a Dependency]) -> Conjunction {
        let broad: Vec<_> = directives.iter().filter(|it| is_broad(&it.when)).collect();
        let var = self.graph.nodes[node.0].var;
        let mut by_rest: Vec<(Conjunction, Lit)> = Vec::new();
        for dependency in directives {
            if broad
                .iter()
                .any(|it| is_narrower(&dependency.when, &it.when))
            {
                continue;
            }
            let mut rest = self.built_and(node, &dependency.when, Role::Trigger);
            let versions = rest.iter().position(|it| it.is_about(var));
            let versions = versions.map_or(Lit::TRUE, |at| rest.remove(at));
            match by_rest.iter_mut().find(|(known, _)| *known == rest) {
                Some((_, known)) => *known = self.formula.any(&[known.clone(), versions]),
                None => by_rest.push((rest, versions)),
            }
        }
        let whole = |(rest, versions): (Conjunction, Lit)| self.formula.all(&and(&rest, versions));
        by_rest.into_iter().map(whole).collect()
    }

    /// "`parent` has an edge to `child`", by a directive or a link whose types `keep` accepts.
    pub(crate) fn has_edge_to(
        &mut self,
        parent: NodeId,
        child: NodeId,
        keep: &dyn Fn(DepTypes) -> bool,
    ) -> Lit {
        let name = self.name_of(child);
        let by_name = self.depends_on(parent, name, keep);
        let as_concrete = self.package_of(parent).concretes_where(|spec| {
            let mut edges = spec.dependencies.iter();
            edges.any(|it| it.spec.name == name && binds(it) && keep(it.deptypes - DepTypes::BUILD))
        });
        let direct = self
            .formula
            .any(&[by_name, self.takes(parent, as_concrete)]);
        let mut ways = Conjunction::new();
        if !direct.is_false() {
            let chosen = self.chooses(Owner::Node(parent), child);
            ways.push(self.formula.all(&[direct, chosen]));
        }
        for id in self.virtuals_provided_by(parent, name) {
            let needed = self.depends_on(parent, self.graph.virtuals[id.0].name, keep);
            let route = [
                needed,
                self.is_provider(id, name),
                self.chooses(Owner::Virtual(id), child),
            ];
            ways.push(self.formula.all(&route));
        }
        if keep(DepTypes::BUILD) {
            ways.extend(self.compiler_edges(parent, child));
        }
        self.formula.any(&ways)
    }
}
