//! Rules about the graph as a whole. Each adds clauses only where the working model needs them.

mod claims;
mod cycles;
mod edges;
mod marks;
mod mentions;
mod shared;
mod toolchains;
mod unification;

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_spec::Target;

use self::marks::Propagation;
use super::Encoder;
use super::terms::{Fact, Language, NodeId, PackageId, Progress, VariantId};
use crate::sat::{Cause, Group, Lit, Var};

/// Names a helper variable, or a group of clauses that is stated once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    /// The node lies below the source of a tag.
    Marked(Tag, NodeId),
    /// The tag passes along one of the node's links, to this child.
    Passed(Tag, NodeId, usize, NodeId),
    /// What the tag means for the node has been stated.
    Applied(Tag, NodeId),
    /// A `^` of this request needs this package or virtual.
    Needed(usize, &'a str),
    /// The copies of a package that a `^` of this request can mean, with this root.
    Tied(usize, NodeId, PackageId),
    /// The root builds with one copy of a package, and the roots link to or run another.
    OutsideBuild(NodeId, PackageId),
    Sticky(VariantId),
    ClaimsRuledOut(Progress),
    /// A reused compiler, or something it runs, is also used in its own right.
    Library(NodeId),
    /// The copy of a package among the node's link and run dependencies.
    KeptCopy(NodeId, PackageId),
    /// The copy of a package among what the node needs to build.
    BuildCopy(NodeId, PackageId),
    Unified(NodeId, NodeId, PackageId, bool),
    /// The second node has the first one's copy of a package, or if they are one, the roots' copy.
    Shares(NodeId, NodeId, PackageId),
    BuildSet(NodeId),
    /// What a build set, or with none the roots, have of a package or a language.
    Holds(Option<u32>, &'a str),
    SetCompiler(NodeId, Language, u32),
    /// A root or its link and run dependencies use this compiler, by hash, for the language.
    RootCompiler(Language, &'a str),
    /// Some reused spec was built by this compiler, by hash.
    EarlierCompiler(&'a str),
    Mismatch(NodeId, NodeId),
    Symmetry(NodeId, u32),
    AnyBuild,
}

/// Something that spreads along edges.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Tag {
    /// An index into [`Checks::propagations`].
    Variant(usize),
    /// The `%%` of a request.
    Inherited(usize),
    /// A compiler's limit on the compilers below: an index into the runtime rules.
    CompilerLimit(usize),
    RootSet,
    /// The roots link to the node or run it, so that it has their copy of this package.
    Kept(PackageId),
    /// This node depends on the marked one, directly or not.
    Below(NodeId),
}

#[derive(Default)]
pub(crate) struct Checks<'a> {
    variables: FxHashMap<Key<'a>, Var>,
    stated: FxHashSet<Key<'a>>,
    propagations: Vec<Propagation<'a>>,
    causes: FxHashMap<Key<'a>, Cause>,
    /// The packages that have a [`Tag::Kept`].
    shared: Vec<PackageId>,
    /// How many cycles each node has been found on.
    cycles: FxHashMap<NodeId, u32>,
    pub(crate) supported: FxHashMap<(u32, Target), bool>,
    /// The edges whose literals are being built.
    pub(crate) asking: Vec<(NodeId, &'a str)>,
}

impl<'a> Encoder<'a> {
    pub(crate) fn check_graph(&mut self) {
        // These also help a broken guess along, so that the next search has less left to find.
        self.check_cycles();
        self.check_targets();
        self.check_propagation();
        self.check_inheritance();
        self.check_compiler_count();
        self.check_awaited_extras();
        self.check_sticky_root();
        // A second copy offers the search many ways to go wrong, so all are shut at once.
        if self
            .graph
            .working
            .top_down
            .iter()
            .any(|node| self.graph.nodes[node.0].copy > 0)
        {
            self.check_unification();
            self.check_edges();
        }
        let exact: [fn(&mut Self); 8] = [
            Self::check_libraries,
            Self::check_spare_copies,
            Self::check_mentions,
            Self::check_edges,
            Self::check_mixing,
            Self::check_compiler_limits,
            Self::check_unification,
            Self::check_claims,
        ];
        for check in exact {
            if !self.formula.is_broken() {
                check(self);
            }
        }
    }

    /// The helper variable `key`, and whether this call made it.
    pub(crate) fn helper(&mut self, key: Key<'a>, size: usize) -> (Var, bool) {
        let mut is_new = false;
        let var = *self.checks.variables.entry(key).or_insert_with(|| {
            is_new = true;
            self.formula.variable(size, Group::UNWATCHED)
        });
        (var, is_new)
    }

    /// The helper Boolean `key`. If it is new, it starts as `initially`.
    pub(crate) fn flag(&mut self, key: Key<'a>, initially: bool) -> Lit {
        let (var, is_new) = self.helper(key, 2);
        if is_new {
            self.formula.assign(var, u32::from(initially));
        }
        self.formula.equals(var, 1)
    }

    /// The one cause of all clauses about `key`.
    fn cause_once(&mut self, key: Key<'a>, fact: impl FnOnce() -> Fact<'a>) -> Cause {
        let known = self.checks.causes.get(&key).copied();
        let cause = known.unwrap_or_else(|| self.cause(fact()));
        *self.checks.causes.entry(key).or_insert(cause)
    }

    /// True the first time it is asked about `key`.
    pub(crate) fn first_time(&mut self, key: Key<'a>) -> bool {
        self.checks.stated.insert(key)
    }
}
