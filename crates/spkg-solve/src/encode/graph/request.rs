//! What the user asks for. Each version, variant and dependency is a fact of its own, so that a
//! refusal can name the one that matters.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spkg_spec::{ArchSpec, Edge, Name, Spec};

use super::copies::{Demand, Want};
use crate::encode::Encoder;
use crate::encode::terms::{
    Fact, Language, Needed, NodeId, Owner, PackageId, RequestPart, Role, Rule, RuleKind, Source,
    and,
};
use crate::sat::{Cause, Conjunction, Cost, Group, Lit, Var};
use crate::{Criterion, Scope};

pub(crate) struct Request<'a> {
    /// "It is solved", which is certain unless requests are optional.
    pub(crate) active: Lit,
    pub(crate) root: Option<Needed>,
    /// The cause of the root's being there at all.
    pub(crate) cause: Cause,
    pub(crate) choices: SmallVec<[(PackageId, Var); 2]>,
    pub(crate) mentions: Vec<Mention<'a>>,
    /// What `%%` prefers for the link and run dependencies.
    pub(crate) inherited: &'a [Rule],
}

/// A `^` dependency.
#[derive(Clone)]
pub(crate) struct Mention<'a> {
    pub(crate) name: &'a str,
    pub(crate) needed: Needed,
    pub(crate) guard: Conjunction,
}

/// A node of a request, one attribute at a time. The first part is the bare name.
fn parts(spec: &Spec) -> Vec<Spec> {
    let bare = || Spec {
        name: spec.name.clone(),
        ..Spec::default()
    };
    let arch = |arch| Spec { arch, ..bare() };
    let mut parts = vec![
        Spec {
            namespace: spec.namespace.clone(),
            ..bare()
        },
        Spec {
            versions: spec.versions.clone(),
            ..bare()
        },
        Spec {
            hash: spec.hash.clone(),
            ..bare()
        },
        Spec {
            flags: spec.flags.clone(),
            ..bare()
        },
        arch(ArchSpec {
            platform: spec.arch.platform.clone(),
            ..ArchSpec::default()
        }),
        arch(ArchSpec {
            os: spec.arch.os.clone(),
            ..ArchSpec::default()
        }),
        arch(ArchSpec {
            target: spec.arch.target.clone(),
            ..ArchSpec::default()
        }),
    ];
    for variant in spec.variants.iter() {
        let mut part = bare();
        part.variants.insert(variant.clone());
        parts.push(part);
    }
    let direct = spec
        .dependencies
        .iter()
        .filter(|edge| edge.direct || names_a_language(edge));
    parts.extend(direct.map(|edge| Spec {
        dependencies: vec![Edge {
            direct: true,
            ..edge.clone()
        }],
        ..bare()
    }));
    parts.retain(|part| !part.is_unconstrained());
    parts.insert(0, bare());
    parts
}

/// A language belongs to an edge, so `^c` and `^[virtuals=c] gcc` can only mean `%`.
fn names_a_language(edge: &Edge) -> bool {
    edge.virtuals
        .iter()
        .chain(&edge.spec.name)
        .any(|name| Language::named(name).is_some())
}

/// `%%c,cxx=llvm` prefers llvm for each language apart, on the nodes that use it.
fn inherited(edge: &Edge) -> Vec<Rule> {
    let edge = Edge {
        propagate: false,
        ..edge.clone()
    };
    let for_virtual = |name: &Name| {
        let when = Spec {
            dependencies: vec![Edge::direct(Spec::named(name.clone()))],
            ..Spec::default()
        };
        Edge {
            virtuals: vec![name.clone()],
            when: Some(Box::new(when)),
            ..edge.clone()
        }
    };
    let edges = if edge.virtuals.is_empty() {
        vec![edge.clone()]
    } else {
        edge.virtuals.iter().map(for_virtual).collect()
    };
    let rule = |edge| {
        Rule::new(
            RuleKind::Inherit,
            Spec {
                dependencies: vec![edge],
                ..Spec::default()
            },
        )
    };
    edges.into_iter().map(rule).collect()
}

impl<'a> Encoder<'a> {
    pub(crate) fn state_requests(&mut self, optional: bool) {
        for spec in self.specs {
            let active = if optional {
                self.formula.boolean(Group::UNWATCHED)
            } else {
                Lit::TRUE
            };
            if optional {
                self.formula.want(&active, Lit::TRUE);
                self.formula.assume(&active);
                self.formula.charge(
                    Criterion::UnsolvedRoots.level(Scope::Graph),
                    Cost::flat(and(&[], !&active), 1),
                );
            }
            let root = self.root_named(spec.name_or_empty());
            let propagating = spec.dependencies.iter().filter(|edge| edge.propagate);
            let inherited = self
                .storage
                .rules
                .alloc_extend(propagating.flat_map(inherited));
            let package = match root {
                Some(Needed::Package(package)) => Some(package),
                _ => None,
            };
            let same_root = self.graph.requests_by_root.entry(package).or_default();
            same_root.push(self.graph.requests.len());
            self.graph.requests.push(Request {
                active,
                root,
                cause: Cause::DEFINITION,
                choices: SmallVec::new(),
                mentions: Vec::new(),
                inherited,
            });
        }
        let active: Vec<_> = self
            .graph
            .requests
            .iter()
            .map(|request| request.active.clone())
            .collect();
        self.formula.require_any(&[], &active, Cause::DEFINITION);
        // Conditions on a root see its `^` dependencies, so all must be known before any is stated.
        for request in 0..self.specs.len() {
            self.list_mentions(request);
        }
        for (request, spec) in self.specs.iter().enumerate() {
            let Request {
                root, ref active, ..
            } = self.graph.requests[request];
            let guard = [active.clone()];
            self.graph.requests[request].cause =
                self.state_parts(request, None, root, &guard, spec);
            for (index, edge) in spec.dependencies.iter().enumerate() {
                if !edge.direct && !names_a_language(edge) {
                    self.state_mention(request, index, edge);
                }
            }
        }
    }

    /// A language as a root stands for its preferred compiler's package.
    fn root_named(&mut self, name: &'a str) -> Option<Needed> {
        match self.needed(name)? {
            Needed::Language(language) => {
                let best = self.graph.compilers.offers[language.0].best()?;
                Some(Needed::Package(self.graph.compilers.entry(best)?.package))
            }
            other => Some(other),
        }
    }

    fn mention_guard(&mut self, request: usize, edge: &'a Edge) -> Conjunction {
        let Request {
            root, ref active, ..
        } = self.graph.requests[request];
        let mut guard = and(&[], active.clone());
        if let (Some(when), Some(Needed::Package(package))) = (&edge.when, root) {
            let mut ways = Conjunction::new();
            for node in self.copies(package) {
                let holds = and(
                    &self.meets(node, when, Role::Trigger),
                    self.chooses(Owner::Request(request), node),
                );
                ways.push(self.formula.all(&holds));
            }
            guard.push(self.formula.any(&ways));
        }
        guard
    }

    fn list_mentions(&mut self, request: usize) {
        for edge in self.specs[request]
            .dependencies
            .iter()
            .filter(|it| !it.direct && !names_a_language(it))
        {
            let guard = self.mention_guard(request, edge);
            for name in edge.spec.name.iter().chain(&edge.virtuals) {
                let mention = self.needed(name).map(|needed| Mention {
                    name,
                    needed,
                    guard: guard.clone(),
                });
                self.graph.requests[request].mentions.extend(mention);
            }
        }
    }

    fn state_mention(&mut self, request: usize, index: usize, edge: &'a Edge) {
        let guard = self.mention_guard(request, edge);
        let needed = self.needed(edge.spec.name_or_empty());
        let whole = self.state_parts(request, Some(index), needed, &guard, &edge.spec);
        for name in &edge.virtuals {
            let provides = self
                .virtual_named(name)
                .map(|id| self.is_provider(id, edge.spec.name_or_empty()));
            self.formula
                .require(&guard, provides.unwrap_or(Lit::FALSE), whole);
        }
    }

    /// States one node of a request, and returns the cause of its being there at all.
    fn state_parts(
        &mut self,
        request: usize,
        edge: Option<usize>,
        needed: Option<Needed>,
        guard: &[Lit],
        spec: &Spec,
    ) -> Cause {
        let first = Cause(self.facts.len() as u32);
        for spec in &*self.storage.specs.alloc_extend(parts(spec)) {
            let cause = self.cause(Fact::Request(RequestPart {
                request,
                edge,
                spec,
            }));
            match needed {
                Some(Needed::Package(package)) => {
                    let want = Want::Spec(spec, Source::Request);
                    self.demand(
                        package,
                        Demand::new(Owner::Request(request), guard, want, cause),
                    );
                }
                Some(Needed::Virtual(id)) => {
                    self.demand_virtual(id, guard, spec, Source::Request, cause)
                }
                _ => self.formula.forbid(guard, cause),
            }
        }
        first
    }

    /// "The node is the root of this request."
    pub(crate) fn is_root_of(&mut self, request: usize, node: NodeId) -> Lit {
        let route = match self.graph.requests[request].root {
            Some(Needed::Package(package)) if package == self.graph.nodes[node.0].package => {
                [Lit::TRUE, self.chooses(Owner::Request(request), node)]
            }
            Some(Needed::Virtual(id)) if !self.is_provider(id, self.name_of(node)).is_false() => [
                self.is_provider(id, self.name_of(node)),
                self.chooses(Owner::Virtual(id), node),
            ],
            _ => return Lit::FALSE,
        };
        self.formula
            .all(&and(&route, self.graph.requests[request].active.clone()))
    }

    pub(crate) fn is_root(&mut self, node: NodeId) -> Lit {
        let package = self.graph.nodes[node.0].package;
        let requests = [self.requests_for(Some(package)), self.requests_for(None)].concat();
        let ways: Conjunction = requests
            .iter()
            .map(|&it| self.is_root_of(it, node))
            .collect();
        self.formula.any(&ways)
    }

    /// The requests whose root is this package, or with `None` is no package.
    pub(crate) fn requests_for(&self, package: Option<PackageId>) -> &[usize] {
        let found = self.graph.requests_by_root.get(&package);
        found.map_or(&[], Vec::as_slice)
    }

    fn mentions_from(
        &self,
        node: NodeId,
        name: &str,
    ) -> impl Iterator<Item = (usize, &Mention<'a>)> {
        let requests = self.requests_for(Some(self.graph.nodes[node.0].package));
        (requests.iter())
            .flat_map(|&index| std::iter::repeat(index).zip(&self.graph.requests[index].mentions))
            .filter(move |it| it.1.name == name)
    }

    /// The values that a request gives a variant of a package, which become its default.
    pub(crate) fn requested_default(&self, package: &str, variant: &str) -> Option<&'a [Name]> {
        let requested: &FxHashMap<(&str, &str), &'a [Name]> = &self.graph.requested;
        requested.get(&(package, variant)).copied()
    }

    /// Whether a request for the node's package has `^name`.
    pub(crate) fn root_mentions(&self, node: NodeId, name: &str) -> bool {
        self.mentions_from(node, name).next().is_some()
    }

    /// For each request with `^name`, "the node is its root, and the `^` applies".
    pub(crate) fn mentions_as_root(&mut self, node: NodeId, name: &str) -> Vec<(usize, Lit)> {
        let found: Vec<_> = self
            .mentions_from(node, name)
            .map(|(request, it)| (request, it.guard.clone()))
            .collect();
        let literal = |(request, guard): (usize, Conjunction)| {
            let is_root = self.is_root_of(request, node);
            (request, self.formula.all(&and(&guard, is_root)))
        };
        found.into_iter().map(literal).collect()
    }
}

/// The values that requests give the variants of their roots and `^` dependencies.
pub(crate) fn requested_defaults(specs: &[Spec]) -> FxHashMap<(&str, &str), &[Name]> {
    let carets = |root| {
        Spec::nodes(root).take(1).chain(
            root.dependencies
                .iter()
                .filter(|it| !it.direct)
                .map(|it| &it.spec),
        )
    };
    let nodes = specs.iter().flat_map(carets);
    let settings = nodes.flat_map(|node| {
        node.variants
            .iter()
            .map(move |it| (node.name_or_empty(), it))
    });
    let open = settings.filter(|(_, it)| {
        !it.value.is_any() && !matches!(it.value, spkg_spec::VariantValue::Exactly(_))
    });
    let mut first = FxHashMap::default();
    for (package, it) in open {
        (first.entry((package, it.name.as_str()))).or_insert(it.value.values());
    }
    first
}
