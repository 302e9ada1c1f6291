//! Names for the things that have variables.

use spkg_spec::{ConcreteSpec, Version};

use super::language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(pub(crate) usize);

/// What a dependency names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Needed {
    Package(PackageId),
    Virtual(VirtualId),
    Language(Language),
}

/// A directive that has not been turned into clauses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pending {
    /// An index into the recipe's dependencies, followed by those that compilers add.
    Dependency(usize),
    Conflict(usize),
    Rule(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct PackageId(pub(crate) usize);

/// What a value of a node's variable stands for.
#[derive(Clone, Copy)]
pub(crate) enum Candidate<'a, 'p> {
    Absent,
    Built(&'p Version),
    Concrete(&'a ConcreteSpec),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VariantId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VirtualId(pub(crate) usize);

/// Who chooses a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Node(NodeId),
    Virtual(VirtualId),
    Request(usize),
}
