//! One copy of a package, with the variables and edges that have been stated for it.

use smallvec::SmallVec;
use spkg_recipe::Dependency;
use spkg_spec::{DepTypes, Name};

use super::flags::{Awaited, Extra};
use super::package::Package;
use crate::encode::Encoder;
use crate::encode::terms::{
    Candidate, Fact, LANGUAGES, Language, Needed, NodeId, PackageId, Pending, VariantId,
};
use crate::sat::{Conjunction, Group, Lit, Values, Var};

/// A dependency that a node has while `guard` holds.
pub(crate) struct Link<'a> {
    pub(crate) guard: Conjunction,
    pub(crate) needed: Needed,
    /// The directive that makes it, unless it is an edge of a concrete spec.
    pub(crate) directive: Option<&'a Dependency>,
    pub(crate) types: DepTypes,
    /// The virtuals on the edge of a concrete spec.
    pub(crate) virtuals: &'a [Name],
}

pub(crate) struct Node<'a> {
    pub(crate) package: PackageId,
    /// Which of the package's copies this is.
    pub(crate) copy: usize,
    pub(crate) var: Var,
    /// The variables of its own attributes.
    pub(crate) group: Group,
    /// Those that say where its edges lead.
    pub(crate) edge_group: Group,
    /// By the index of the variant's first definition in the recipe.
    pub(crate) variants: Vec<Option<VariantId>>,
    /// 0 unless built, and then one more than an index into the solve's targets.
    pub(crate) target: Option<Var>,
    /// Likewise, into its buildable systems.
    pub(crate) system: Option<Var>,
    /// For each language, 0 or one more than the index of a compiler.
    pub(crate) compilers: [Option<Var>; LANGUAGES.len()],
    /// Which copy each edge to a package with several leads to.
    pub(crate) choices: SmallVec<[(PackageId, Var); 2]>,
    pub(crate) links: Vec<Link<'a>>,
    pub(crate) extras: Vec<Extra<'a>>,
    pub(crate) awaited: Vec<Awaited<'a>>,
    /// The directives not yet stated, each with whether its condition speaks of another package.
    /// `None` until the node is first reached.
    pub(crate) pending: Option<Vec<(Pending, bool)>>,
    /// Whether it has been reached as a build.
    pub(crate) prepared: bool,
    /// Whether the search is likely to take it, so that it is priced while it is still absent.
    pub(crate) is_offered: bool,
    /// The concrete specs whose edges are stated.
    pub(crate) linked: Values,
    /// When its directives were last tried, and how many edges it had then.
    pub(crate) scanned: Option<(u64, usize)>,
    /// In how many walks the node has run into a directive.
    pub(crate) surprises: u32,
    /// One bit for each level at which it is priced.
    pub(crate) priced: u64,
}

impl<'a> Encoder<'a> {
    /// The node for a copy of a package.
    pub(crate) fn copy(&mut self, package: PackageId, copy: usize) -> NodeId {
        while self.graph.packages[package.0].copies.len() <= copy {
            self.add_node(package);
        }
        self.graph.packages[package.0].copies[copy]
    }

    pub(crate) fn copies(&mut self, package: PackageId) -> SmallVec<[NodeId; 2]> {
        self.copy(package, self.graph.packages[package.0].max_copies - 1);
        self.graph.packages[package.0].copies.clone()
    }

    fn add_node(&mut self, id: PackageId) {
        let node = NodeId(self.graph.nodes.len());
        let package = &mut self.graph.packages[id.0];
        let group = self.formula.group();
        let var = self.formula.variable(package.size(), group);
        self.formula.prefer(var, package.order.clone());
        // Otherwise a second copy would be the search's way out of every clash, and a dear one.
        if !package.copies.is_empty() {
            self.formula.shun(var);
        }
        self.graph.nodes.push(Node {
            package: id,
            copy: package.copies.len(),
            var,
            group,
            edge_group: self.formula.group(),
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
            is_offered: false,
            linked: Values::NONE,
            scanned: None,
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

    pub(crate) fn package_of(&self, node: NodeId) -> &Package<'a> {
        &self.graph.packages[self.graph.nodes[node.0].package.0]
    }

    pub(crate) fn name_of(&self, node: NodeId) -> &'a str {
        self.package_of(node).name()
    }

    /// What the node is in the working model.
    pub(crate) fn candidate(&self, node: NodeId) -> Candidate<'a, '_> {
        self.package_of(node)
            .candidate(self.formula.value(self.graph.nodes[node.0].var))
    }

    pub(crate) fn takes(&self, node: NodeId, values: Values) -> Lit {
        self.formula.among(self.graph.nodes[node.0].var, values)
    }

    pub(crate) fn is_present(&self, node: NodeId) -> Lit {
        self.formula.nonzero(self.graph.nodes[node.0].var)
    }

    pub(crate) fn is_built(&self, node: NodeId) -> Lit {
        self.takes(node, self.package_of(node).built.clone())
    }

    /// The recipe's dependency directives, then those that compilers add to every recipe.
    pub(crate) fn dependencies(
        &self,
        node: NodeId,
    ) -> impl Iterator<Item = &'a Dependency> + use<'a> {
        self.package_of(node)
            .recipe
            .dependencies
            .iter()
            .chain(self.graph.runtimes.dependencies)
    }

    pub(crate) fn dependency(&self, node: NodeId, index: usize) -> &'a Dependency {
        let own = &self.package_of(node).recipe.dependencies;
        own.get(index)
            .unwrap_or_else(|| &self.graph.runtimes.dependencies[index - own.len()])
    }

    /// The types of a dependency that count in this solve.
    pub(crate) fn types_of(&self, node: NodeId, dependency: &Dependency) -> DepTypes {
        if self.problem.tests.include(self.name_of(node)) {
            dependency.types
        } else {
            dependency.types - DepTypes::TEST
        }
    }

    /// What the name of a dependency stands for, if anything.
    pub(crate) fn needed(&mut self, name: &'a str) -> Option<Needed> {
        match Language::named(name) {
            Some(language) => Some(Needed::Language(language)),
            None => match self.virtual_named(name) {
                Some(id) => Some(Needed::Virtual(id)),
                None => self.package(name).map(Needed::Package),
            },
        }
    }

    pub(crate) fn link_count(&self) -> usize {
        self.graph.nodes.iter().map(|node| node.links.len()).sum()
    }
}
