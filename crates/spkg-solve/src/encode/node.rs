//! One copy of a package, with the variables and edges that have been stated for it.

use smallvec::SmallVec;
use spkg_recipe::Dependency;
use spkg_spec::{DepTypes, Name};

use super::compilers::{LANGUAGES, Language};
use super::flags::{Awaited, Extra};
use super::package::{Candidate, Package, PackageId};
use super::variants::VariantId;
use super::virtuals::VirtualId;
use super::{Encoder, Fact};
use crate::sat::{Conjunction, Group, Lit, Values, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct NodeId(pub(super) usize);

/// What a dependency names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Needed {
    Package(PackageId),
    Virtual(VirtualId),
    Language(Language),
}

/// A dependency that a node has while `guard` holds.
pub(super) struct Link<'a> {
    pub(super) guard: Conjunction,
    pub(super) needed: Needed,
    pub(super) types: DepTypes,
    /// The virtuals on the edge of a concrete spec.
    pub(super) virtuals: &'a [Name],
}

/// A directive that has not been turned into clauses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pending {
    /// An index into [`Encoder::dependencies`].
    Dependency(usize),
    Conflict(usize),
    Rule(usize),
}

pub(super) struct Node<'a> {
    pub(super) package: PackageId,
    /// Which of the package's copies this is.
    pub(super) copy: usize,
    pub(super) var: Var,
    pub(super) group: Group,
    /// By the index of the variant's first definition in the recipe.
    pub(super) variants: Vec<Option<VariantId>>,
    /// 0 unless built, and then one more than an index into [`Encoder::targets`].
    pub(super) target: Option<Var>,
    /// Likewise, into the buildable [`Encoder::systems`].
    pub(super) system: Option<Var>,
    /// For each language, 0 or one more than the index of a compiler.
    pub(super) compilers: [Option<Var>; LANGUAGES.len()],
    /// Which copy each edge to a package with several leads to.
    pub(super) choices: SmallVec<[(PackageId, Var); 2]>,
    pub(super) links: Vec<Link<'a>>,
    pub(super) extras: Vec<Extra<'a>>,
    pub(super) awaited: Vec<Awaited<'a>>,
    /// `None` until the node is first reached.
    pub(super) pending: Option<Vec<Pending>>,
    /// Whether it has been reached as a build.
    pub(super) prepared: bool,
    /// The concrete specs whose edges are stated.
    pub(super) linked: Values,
    pub(super) scanned_at: Option<u64>,
    /// In how many walks the node has run into a directive.
    pub(super) surprises: u32,
    /// One bit for each level at which it is priced.
    pub(super) priced: u64,
}

impl<'a> Encoder<'a> {
    /// The node for a copy of a package.
    pub(super) fn copy(&mut self, package: PackageId, copy: usize) -> NodeId {
        while self.packages[package.0].copies.len() <= copy {
            self.add_node(package);
        }
        self.packages[package.0].copies[copy]
    }

    pub(super) fn copies(&mut self, package: PackageId) -> SmallVec<[NodeId; 2]> {
        self.copy(package, self.packages[package.0].max_copies - 1);
        self.packages[package.0].copies.clone()
    }

    fn add_node(&mut self, id: PackageId) {
        let node = NodeId(self.nodes.len());
        let package = &mut self.packages[id.0];
        let group = self.formula.group();
        let var = self.formula.variable(package.size(), group);
        self.formula.prefer(var, package.order.clone());
        self.nodes.push(Node {
            package: id,
            copy: package.copies.len(),
            var,
            group,
            variants: vec![None; package.recipe.variants.len()],
            target: None,
            system: None,
            compilers: Default::default(),
            choices: SmallVec::new(),
            links: Vec::new(),
            extras: Vec::new(),
            awaited: Vec::new(),
            pending: None,
            prepared: false,
            linked: Values::NONE,
            scanned_at: None,
            surprises: 0,
            priced: 0,
        });
        package.copies.push(node);
        if let Some(origin) = package.unbuildable {
            let name = package.name();
            let candidates = self.concretes_named(name);
            let cause = self.cause(Fact::Unbuildable {
                name,
                origin,
                candidates,
            });
            self.formula.forbid(&[self.is_built(node)], cause);
        }
        self.prefer_external_runtime(node);
        self.keep_to_one_rocm(node);
    }

    pub(super) fn package_of(&self, node: NodeId) -> &Package<'a> {
        &self.packages[self.nodes[node.0].package.0]
    }

    pub(super) fn name_of(&self, node: NodeId) -> &'a str {
        self.package_of(node).name()
    }

    /// What the node is in the working model.
    pub(super) fn candidate(&self, node: NodeId) -> Candidate<'a, '_> {
        self.package_of(node)
            .candidate(self.formula.value(self.nodes[node.0].var))
    }

    pub(super) fn takes(&self, node: NodeId, values: Values) -> Lit {
        self.formula.among(self.nodes[node.0].var, values)
    }

    pub(super) fn is_present(&self, node: NodeId) -> Lit {
        self.formula.nonzero(self.nodes[node.0].var)
    }

    pub(super) fn is_built(&self, node: NodeId) -> Lit {
        self.takes(node, self.package_of(node).built.clone())
    }

    /// The recipe's dependency directives, then those that compilers add to every recipe.
    pub(super) fn dependencies(
        &self,
        node: NodeId,
    ) -> impl Iterator<Item = &'a Dependency> + use<'a> {
        self.package_of(node)
            .recipe
            .dependencies
            .iter()
            .chain(self.runtimes.dependencies)
    }

    pub(super) fn dependency(&self, node: NodeId, index: usize) -> &'a Dependency {
        let own = &self.package_of(node).recipe.dependencies;
        own.get(index)
            .unwrap_or_else(|| &self.runtimes.dependencies[index - own.len()])
    }

    /// The types of a dependency that count in this solve.
    pub(super) fn types_of(&self, node: NodeId, dependency: &Dependency) -> DepTypes {
        if self.problem.tests.include(self.name_of(node)) {
            dependency.types
        } else {
            dependency.types - DepTypes::TEST
        }
    }

    /// What the name of a dependency stands for, if anything.
    pub(super) fn needed(&mut self, name: &'a str) -> Option<Needed> {
        match Language::named(name) {
            Some(language) => Some(Needed::Language(language)),
            None => match self.virtual_named(name) {
                Some(id) => Some(Needed::Virtual(id)),
                None => self.package(name).map(Needed::Package),
            },
        }
    }

    pub(super) fn link_count(&self) -> usize {
        self.nodes.iter().map(|node| node.links.len()).sum()
    }
}
